"""The choices that tuning races, and the lines that tell OpenFOAM of them."""

import re
from dataclasses import dataclass, replace
from typing import Any, Self

from foamwright_service.fast.recipe import Settings
from foamwright_service.tuning.survey import Survey

# A fixed and small amount of work often serves, since the next iteration changes the equation.
_FIXED = "tolerance 0; relTol 0; minIter 0;"
_CYCLE = "smoother DIC; nFinestSweeps 2; nPostSweeps 1; nCellsInCoarsestLevel 30;"
PRESSURE_SOLVERS = {
    "one multigrid cycle": f"solver GAMG; {_CYCLE} {_FIXED} maxIter 1;",
    "two steps of PCG with multigrid": (
        f"solver PCG; preconditioner {{ preconditioner GAMG; {_CYCLE} nVcycles 1; }} "
        f"{_FIXED} maxIter 2;"
    ),
    "multigrid to a tenth": (
        "solver GAMG; smoother GaussSeidel; tolerance 0; relTol 0.1; minIter 0; maxIter 20;"
    ),
}
TRANSPORT_SOLVERS = {
    "two DILU sweeps": f"solver smoothSolver; smoother DILU; nSweeps 2; {_FIXED} maxIter 2;",
    "PBiCGStab to a tenth": (
        "solver PBiCGStab; preconditioner DILU; tolerance 0; relTol 0.1; minIter 0; maxIter 10;"
    ),
    "three Gauss-Seidel sweeps": (
        f"solver smoothSolver; smoother symGaussSeidel; nSweeps 3; {_FIXED} maxIter 3;"
    ),
}
# Function objects that only report. Any other may make a field that an output is read from.
_REPORTS = re.compile(
    r"(wallBounded)?[sS]treamLine|sets|surfaces|\w*[pP]robes|(vtk|ensight|area)Write|solverInfo"
    r"|residuals|fieldMinMax|writeObjects|timeInfo|runTimePostProcessing|histogram"
)


@dataclass(frozen=True)
class Numerics:
    """None leaves a choice as the case has it. The numbers are relaxation factors."""

    consistent: bool = False
    velocity: float | None = None
    pressure: float | None = None
    turbulence: float | None = None
    energy: float | None = None
    density: float | None = None
    pressure_solver: str | None = None
    transport_solver: str | None = None
    without_correctors: bool = False
    only_read_functions: bool = False
    renumber: bool = False

    def changed(self, choice: str, value: Any) -> Self:
        return replace(self, **{choice: value})

    def settings(self, survey: Survey, iterations: int) -> Settings:
        return Settings(
            solution=self._solution(survey),
            functions=self._functions(survey),
            renumber=self.renumber,
            iterations=iterations,
        )

    def in_words(self, survey: Survey) -> list[str]:
        equations, fields = self._relaxation(survey)
        factors = ", ".join(f"{name} {factor:g}" for name, factor in (equations | fields).items())
        phrases = {
            "SIMPLEC": self.consistent,
            f"relaxation of {factors}": factors,
            f"{self.pressure_solver} for the pressure": self.pressure_solver and survey.pressures,
            f"{self.transport_solver} for transport": self.transport_solver,
            "no non-orthogonal correctors": self.without_correctors,
            "only the function objects that give outputs": self.only_read_functions,
            "renumbered cells": self.renumber,
        }
        return [phrase for phrase, applies in phrases.items() if applies]

    def _relaxation(self, survey: Survey) -> tuple[dict[str, float], dict[str, float]]:
        """The factors of equations, and those of fields."""

        def factors(*groups: tuple[list[str], float | None]) -> dict[str, float]:
            return {name: factor for names, factor in groups if factor for name in names}

        equations = factors(
            (survey.velocities, self.velocity),
            (survey.others, self.turbulence),
            (survey.energies, self.energy),
        )
        densities = ["rho"] if survey.has_density else []
        return equations, factors((survey.pressures, self.pressure), (densities, self.density))

    def _solution(self, survey: Survey) -> list[str]:
        lines = []
        if self.pressure_solver:
            solver = PRESSURE_SOLVERS[self.pressure_solver]
            lines += [f"solvers {{ {name} {{ {solver} }} }}" for name in survey.pressures]
        if self.transport_solver:
            solver = TRANSPORT_SOLVERS[self.transport_solver]
            names = survey.velocities + survey.energies + survey.others
            lines += [f"solvers {{ {name} {{ {solver} }} }}" for name in names]
            lines += [f"cache {{ grad({name}); }}" for name in survey.velocities]
        if self.consistent:
            lines.append("SIMPLE { consistent yes; }")
        if self.without_correctors:
            lines.append("SIMPLE { nNonOrthogonalCorrectors 0; }")
        for block, factors in zip(("equations", "fields"), self._relaxation(survey), strict=True):
            entries = " ".join(f"{name} {factor:g};" for name, factor in factors.items())
            lines += [f"relaxationFactors {{ {block} {{ {entries} }} }}"] if factors else []
        return lines

    def _functions(self, survey: Survey) -> list[str]:
        lines = []
        for name, kind in survey.functions.items():
            if name in survey.read:
                entries = "log false;"
            elif kind == "runTimeControl":
                entries = "enabled false;"
            elif survey.offers_tables:
                continue
            elif self.only_read_functions or _REPORTS.fullmatch(kind):
                entries = "enabled false;"
            else:
                entries = "writeControl none;"
            lines.append(f"{name} {{ {entries} }}")
        return lines


LIGHT = Numerics(pressure_solver="one multigrid cycle", transport_solver="two DILU sweeps")


def has_optional_functions(survey: Survey) -> bool:
    """Whether `only_read_functions` changes anything."""
    fewest = Numerics(only_read_functions=True)
    return fewest.settings(survey, 1) != Numerics().settings(survey, 1)
