"""What a recipe must know of a case: its equations, and its function objects."""

from dataclasses import dataclass
from typing import Self

from foamwright_service.fast.flow import ENERGIES, PRESSURES, field_of
from foamwright_service.foam.controls import Controls
from foamwright_service.problems.fidelity import Fidelity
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

    @classmethod
    def of(cls, fidelity: Fidelity, controls: Controls, solved: Trace) -> Self:
        names = list(dict.fromkeys(map(field_of, solved.equations)))
        velocities = [name for name in names if name.startswith("U")]
        fields = {block.field for block in solved.flow.layout.blocks} if solved.flow else set()
        types = {name: controls.of_function(name, "type") for name in controls.functions}
        read = {controls.function_in(str(each.function)) for each in fidelity.readings.values()}
        correctors = controls.read("system/fvSolution").get("SIMPLE/nNonOrthogonalCorrectors")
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
        )
