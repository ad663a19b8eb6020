"""A loaded problem."""

import functools
import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from foamwright.errors import DesignError
from foamwright.model import Floats, Output, ProblemDescription, Variables
from foamwright_service.fast import saved
from foamwright_service.fast.recipe import FastRecipe
from foamwright_service.problems import identity
from foamwright_service.problems.fidelity import Fidelity
from foamwright_service.problems.hooks import Hooks
from foamwright_service.problems.identity import Identity
from foamwright_service.problems.region import Region
from foamwright_service.problems.toml_file import TomlFile


class Problem:
    """One version of a problem, read from its snapshot. It never changes, and threads may share it.

    problem = load_problem(folder)
    designs = problem.canonical([[0.1, "open"]])
    problem.refusals(designs)  # [None]: it needs a solver
    """

    def __init__(
        self, snapshot: Path, default_name: str = "problem", revision: int | None = None
    ) -> None:
        """Only a built-in problem declares its `revision`. A user's goes by its content."""
        toml = TomlFile(snapshot, default_name)
        self.snapshot = snapshot
        self.fingerprint = snapshot.name
        self.spec = toml.spec
        self.name = toml.spec.name
        self._table = toml.table
        self._declared_revision = revision
        self.variables = Variables(toml.spec.variables.values())
        if self.spec.python and not (snapshot / self.spec.python).is_file():
            raise toml.error(["python"], f"there is no file {self.spec.python} beside this one.")
        self._hooks = Hooks(snapshot, self.spec.python)
        self.fidelities = {
            name: Fidelity(name, snapshot, toml, self._hooks) for name in toml.recipes
        }
        self._region = Region(toml, self.variables, self.fidelities["standard"])
        self.was_tuned = saved.was_tuned(snapshot)
        if self.was_tuned:
            self.fidelities.setdefault("reference", self.fidelities["standard"])
        self.example = self._example()
        try:
            self.canonical([self.example])
        except DesignError as error:
            raise toml.error(["example"], error.detail) from None

    @functools.cached_property
    def identity(self) -> Identity:
        return identity.with_tuning(self._untuned, self.snapshot) if self.tuning else self._untuned

    @property
    def untuned_identity(self) -> str:
        """What a tuning must have been made for."""
        return self._untuned.solving

    @functools.cached_property
    def tuning(self) -> saved.Tuning | None:
        """None if it was never tuned, or has been edited since."""
        return saved.read(self.snapshot, self.untuned_identity) if self.was_tuned else None

    @functools.cached_property
    def fast_recipe(self) -> FastRecipe | None:
        """What `standard` tries first."""
        return self.tuning.recipe(self.snapshot) if self.tuning else None

    @functools.cached_property
    def _untuned(self) -> Identity:
        if self._declared_revision is None:
            return identity.of_content(self.snapshot, self._table)
        return identity.declared(self.name, self._declared_revision)

    @property
    def revision(self) -> str:
        return self.identity.revision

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
        return self._region.admissible(designs)

    def refusals(self, designs: Floats) -> list[str | None]:
        """For each canonical design, why it is out of region, or None."""
        return self._region.refusals(designs)

    def key(self, design: Floats, fidelity: str, timeout_s: float | None = None) -> str:
        """Equal for requests that must get the same outputs."""
        limit = float(timeout_s or self.fidelities[fidelity].recipe.limits.cpu_s)
        tuning = self.identity.tuning if fidelity == "standard" else ""
        head = f"{self.identity.solving} {fidelity}{tuning} {limit} ".encode()
        return hashlib.sha256(head + design.astype("<f8").tobytes()).hexdigest()

    @functools.cached_property
    def description(self) -> ProblemDescription:
        outputs = self.fidelities["standard"].recipe.outputs
        return ProblemDescription(
            name=self.name,
            description=self.spec.description.strip(),
            fingerprint=self.fingerprint,
            revision=self.revision,
            openfoam=self.openfoam,
            variables=self.variables,
            shapes=list(self.spec.shapes),
            constraints=self.spec.constraints,
            all_admissible=self._region.is_whole_box,
            objectives=self.spec.objective.objectives,
            subject_to=self.spec.objective.subject_to,
            points=list(self.spec.operating_points),
            outputs=[
                Output(name, output.unit, output.description)
                for name, output in outputs.items()
                if not output.hidden
            ],
            fidelities=list(self.fidelities),
            example=self.example,
        )

    def _example(self) -> list[Any]:
        """A shape's variables are 0 unless they are given, and the others half-way."""
        of_shapes = len(self.fidelities["standard"].shapes.variables)
        own = len(self.spec.variables) - of_shapes
        example: list[Any] = self.spec.example or []
        if not example:
            halves = (self.variables.lower + self.variables.upper) / 2
            # To 15 digits, the middle of 0.05 and 0.35 is 0.2, as its user would write it.
            middle = self.canonical(np.array([[float(f"{half:.15g}") for half in halves]]))
            example = list(self.variables.numbered(middle[0]).values())[:own]
        return example + [0.0] * of_shapes if len(example) == own else example
