"""A loaded problem."""

import functools
import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from foamwright_service.errors import DesignError
from foamwright_service.problems.fidelity import Fidelity
from foamwright_service.problems.hooks import Hooks
from foamwright_service.problems.toml_file import TomlFile
from foamwright_service.problems.variables import Floats, Variables


@functools.cache
def code_version() -> str:
    """A hash of the code that decides answers. A worker must match its gateway's."""
    root = Path(__file__).parents[1]
    files = [*root.glob("problems/*.py"), *root.glob("foam/*.*"), root / "worker/attempt.py"]
    return hashlib.sha256(b"\0".join(path.read_bytes() for path in sorted(files))).hexdigest()[:16]


class Problem:
    """One version of a problem, read from its snapshot. It never changes, and threads may share it.

    problem = load_problem(folder)
    designs = problem.canonical([[0.1, "open"]])
    problem.refusals(designs)  # [None]: it needs a solver
    """

    def __init__(self, snapshot: Path, default_name: str = "problem") -> None:
        toml = TomlFile(snapshot, default_name)
        self.snapshot, self.fingerprint = snapshot, snapshot.name
        self.spec, self.name = toml.spec, toml.spec.name
        self.variables = Variables(toml.spec.variables)
        if self.spec.python and not (snapshot / self.spec.python).is_file():
            raise toml.error(["python"], f"there is no file {self.spec.python} beside this one.")
        self._hooks = Hooks(snapshot, self.spec.python)
        self.fidelities = {
            name: Fidelity(name, snapshot, toml, self._hooks) for name in toml.recipes
        }
        middle = [(self.variables.lower + self.variables.upper) / 2]
        self.example: list[Any] = self.spec.example or list(
            self.variables.named(self.canonical(np.array(middle))[0]).values()
        )
        try:
            self.canonical([self.example])
        except DesignError as error:
            raise toml.error(["example"], str(error)) from None

    @property
    def openfoam(self) -> str | None:
        """The OpenFOAM version that the problem names, or None if it needs none."""
        has_steps = any(fidelity.recipe.steps for fidelity in self.fidelities.values())
        return self.spec.openfoam if has_steps and self.spec.openfoam != "none" else None

    def canonical(self, designs: Sequence[Sequence[Any]] | Floats) -> Floats:
        """The designs as an (n, d) array; raises DesignError at the first that is not one."""
        return self.variables.canonical(designs)

    def admissible(self, designs: Floats) -> NDArray[np.bool_]:
        """Which canonical designs meet the known constraints."""
        return functools.reduce(np.logical_and, self._tests(designs), np.ones(len(designs), bool))

    def refusals(self, designs: Floats) -> list[str | None]:
        """For each canonical design, why it is out of region, or None."""
        texts = [*self.spec.constraints, None]
        sentences: list[str | None] = [None] * len(designs)
        for text, passed in zip(texts, self._tests(designs), strict=False):
            for index in np.flatnonzero(~passed):
                if sentences[index] is None and text:
                    sentences[index] = f"The design breaks the constraint {text}."
                elif sentences[index] is None:
                    explained = self._hooks.call("explain", designs[index])
                    sentences[index] = explained or "The design breaks a known constraint."
        return sentences

    def key(self, design: Floats, fidelity: str, timeout_s: float | None = None) -> str:
        """Equal for requests that must get the same answer. The fingerprint covers the version
        of OpenFOAM, which `problem.toml` names."""
        limit = float(timeout_s or self.fidelities[fidelity].recipe.limits.cpu_s)
        head = f"{self.fingerprint} {code_version()} {fidelity} {limit} ".encode()
        return hashlib.sha256(head + design.astype("<f8").tobytes()).hexdigest()

    def describe(self) -> dict[str, Any]:
        """What a client needs to know, ready for JSON."""
        aim = self.spec.objective
        return {
            "name": self.name,
            "description": self.spec.description.strip(),
            "fingerprint": self.fingerprint,
            "openfoam": self.openfoam,
            "variables": [{"name": k, **v.model_dump()} for k, v in self.spec.variables.items()],
            "constraints": self.spec.constraints,
            "objective": aim.minimise or aim.maximise or "relative RMS error",
            "sense": "maximise" if aim.maximise else "minimise",
            "outputs": [
                {"name": name, "unit": output.unit, "description": output.description}
                for name, output in self.fidelities["standard"].recipe.outputs.items()
                if not output.hidden
            ],
            "fidelities": list(self.fidelities),
            "example": self.example,
        }

    def _tests(self, designs: Floats) -> list[NDArray[np.bool_]]:
        """One array for each declared constraint, then one for the `admissible` function."""
        standard, tests = self.fidelities["standard"], []
        if standard.constraints:
            columns = dict(zip(self.spec.variables, designs.T, strict=True))
            settings = [point.settings for point in self.spec.objective.calibrate] or [{}]
            for rule in standard.constraints:
                tests.append(np.all([standard.meets(rule, columns, s) for s in settings], axis=0))
        if self._hooks.has("admissible") and len(designs):
            tests.append(self._hooks.call("admissible", designs))
        return [np.broadcast_to(np.asarray(test, bool), len(designs)) for test in tests]
