"""What a recipe must know of a case: its equations, and its function objects."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import PurePosixPath

from foamwright_service.casekit import dictionary
from foamwright_service.fast.flow import ENERGIES, PRESSURES, field_of
from foamwright_service.problems.fidelity import Fidelity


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
    def of(
        cls,
        fidelity: Fidelity,
        equations: Collection[str],
        fields: Collection[str],
        control: str,
        solution: str,
    ) -> "Survey":
        """`control` and `solution` are controlDict and fvSolution, as OpenFOAM resolves them."""
        names = list(dict.fromkeys(map(field_of, equations)))
        velocities = [name for name in names if name.startswith("U")]
        block = dictionary.entries(control).get("functions")
        found = dictionary.entries(control, block) if block and block.is_block else {}
        functions = {
            name: dictionary.lookup(control[entry.start + 1 : entry.end - 1], "type") or ""
            for name, entry in found.items()
            if entry.is_block
        }
        correctors = dictionary.lookup(solution, "SIMPLE/nNonOrthogonalCorrectors")
        folders = [PurePosixPath(str(each.function)) for each in fidelity.readings.values()]
        return cls(
            pressures=[name for name in names if name in PRESSURES],
            velocities=velocities,
            energies=[name for name in names if name in ENERGIES],
            others=[name for name in names if name not in (*PRESSURES, *ENERGIES, *velocities)],
            has_density="rho" in fields,
            has_correctors=correctors not in (None, "0"),
            functions={name: kind for name, kind in functions.items() if kind},
            read=[name for name in functions if any(name in each.parts for each in folders)],
            offers_tables=any("postProcessing" in p for p in fidelity.recipe.artefacts.values()),
            # A hook may count on the order of the cells.
            may_renumber=not fidelity.hooks.writes_files,
        )
