"""What a recipe must know of a case: its equations, and its function objects."""

import re
from dataclasses import dataclass
from typing import Self

from foamwright_service.casekit import dictionary
from foamwright_service.fast.flow import ENERGIES, PRESSURES, field_of
from foamwright_service.foam.controls import Controls
from foamwright_service.foam.resolved import Resolved
from foamwright_service.problems.fidelity import Fidelity
from foamwright_service.problems.spec import NUMBER
from foamwright_service.tuning.trace import Trace


@dataclass(frozen=True)
class Survey:
    pressures: list[str]
    velocities: list[str]
    energies: list[str]
    others: list[str]  # mostly of turbulence
    has_density: bool
    has_correctors: bool  # non-orthogonal ones
    functions: dict[str, str]  # the type of each function object
    read: list[str]  # the function objects that outputs come from
    offers_tables: bool  # whether an artefact is some function object's file
    may_renumber: bool
    equation_factors: dict[str, float]  # of relaxation, by a field's name or by a pattern
    field_factors: dict[str, float]

    @classmethod
    def of(cls, fidelity: Fidelity, controls: Controls, solved: Trace) -> Self:
        names = list(dict.fromkeys(map(field_of, solved.equations)))
        velocities = [name for name in names if name.startswith("U")]
        fields = {block.field for block in solved.flow.layout.blocks} if solved.flow else set()
        types = {name: controls.of_function(name, "type") for name in controls.functions}
        read = {controls.function_in(str(each.function)) for each in fidelity.readings.values()}
        solution = controls.read("system/fvSolution")
        correctors = solution.get("SIMPLE/nNonOrthogonalCorrectors")
        return cls(
            pressures=[name for name in names if name in PRESSURES],
            velocities=velocities,
            energies=[name for name in names if name in ENERGIES],
            others=[name for name in names if name not in (*PRESSURES, *ENERGIES, *velocities)],
            has_density="rho" in fields,
            has_correctors=correctors not in (None, "0"),
            functions={name: kind for name, kind in types.items() if kind},
            read=[name for name in types if name in read],
            offers_tables=any("postProcessing" in p for p in fidelity.recipe.artefacts.values()),
            # A hook may count on the order of the cells.
            may_renumber=not fidelity.hooks.writes_files,
            equation_factors=_numbers(solution, "relaxationFactors/equations"),
            field_factors=_numbers(solution, "relaxationFactors/fields"),
        )

    def own_factor(self, choice: str) -> float | None:
        """The case's own value for one of the relaxation factors in `Numerics`, if it has one."""
        names, factors = {
            "velocity": (self.velocities, self.equation_factors),
            "turbulence": (self.others, self.equation_factors),
            "energy": (self.energies, self.equation_factors),
            "pressure": (self.pressures, self.field_factors),
            "density": (["rho"], self.field_factors),
        }[choice]
        fitting = [factors[key] for key in factors if dictionary.fits(key, names[0])]
        return factors.get(names[0], fitting[-1] if fitting else None)


def _numbers(solution: Resolved, block: str) -> dict[str, float]:
    entries = {key: solution.get(f"{block}/{key}") or "" for key in solution.keys(block)}
    return {key: float(text) for key, text in entries.items() if re.fullmatch(NUMBER, text)}
