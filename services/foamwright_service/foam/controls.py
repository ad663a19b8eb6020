"""What a case's dictionaries say about how its solver will run."""

import functools
import re
from pathlib import Path

from foamwright_service.foam.resolved import Expand, Resolved
from foamwright_service.problems.spec import NUMBER

_STEADY_SOLVER = re.compile(
    r"\w*[sS]imple\w*Foam|boundaryFoam|adjoint\w+Foam|solidEquilibriumDisplacementFoam"
    r"|(overP|p)otentialFoam|magneticFoam"
)
# With a local time step, a transient solver marches to a steady state.
_STEADY_SCHEMES = {"steadyState", "localEuler", "CoEuler", "SLTS"}
_TRANSIENT_SCHEMES = {"Euler", "backward", "CrankNicolson", "CrankNicholson"}


class Controls:
    def __init__(self, case: Path, expand: Expand) -> None:
        self.case = case
        self.expanded = expand

    def read(self, name: str | Path) -> Resolved:
        return Resolved(self.case / name, self.expanded)

    def read_again(self) -> "Controls":
        return Controls(self.case, self.expanded)

    @functools.cached_property
    def control(self) -> Resolved:
        return self.read("system/controlDict")

    @functools.cached_property
    def functions(self) -> list[str]:
        return self.control.keys("functions")

    def function_in(self, folder: str) -> str | None:
        """The function object that writes to this folder, which may also name a region."""
        return next((part for part in folder.split("/") if part in self.functions), None)

    def of_function(self, function: str, key: str) -> str | None:
        return self.control.get(f"functions/{function}/{key}")

    def is_transient(self, program: str) -> bool | None:
        """Whether the solver follows the flow through time. None if the case has no schemes."""
        if _STEADY_SOLVER.fullmatch(program):
            return False
        # Beside the schemes of its regions, a case often has a set that nothing reads.
        has_regions = (self.case / "constant/regionProperties").exists() or "Multi" in program
        files = list(self.case.glob("system/*/fvSchemes")) if has_regions else []
        files = files or list(self.case.glob("system/fvSchemes"))
        if not files:
            return None
        words = set()
        for file in files:
            schemes = self.read(file)
            for kind in ("ddtSchemes", "d2dt2Schemes"):
                words |= set(re.findall(r"\w+", schemes.get(kind) or ""))
        # A solver with no scheme in time, such as one for particles, takes its own steps.
        return bool(words & _TRANSIENT_SCHEMES) or not words & _STEADY_SCHEMES

    def end_time(self) -> float | None:
        return self.number("endTime")

    def number(self, path: str) -> float | None:
        """An entry of the controlDict."""
        return _number(self.control.get(path))

    def residual_targets(self, algorithm: str) -> dict[str, float]:
        """The `residualControl` that ends a steady run, by each field's name or pattern."""
        solution = self.read("system/fvSolution")
        block = f"{algorithm}/residualControl"
        targets = {key: _number(solution.get(f"{block}/{key}")) for key in solution.keys(block)}
        return {key: target for key, target in targets.items() if target is not None}


def _number(text: str | None) -> float | None:
    return float(text) if text and re.fullmatch(NUMBER, text) else None
