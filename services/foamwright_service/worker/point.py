"""Solves a design at one operating point, with its retries."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from foamwright.model import Reason
from foamwright_service.errors import Fault, Infeasible
from foamwright_service.fast.recipe import FastRecipe
from foamwright_service.foam import verdict
from foamwright_service.foam.installation import Installation
from foamwright_service.foam.runner import Run
from foamwright_service.foam.watch import Answer
from foamwright_service.foam.workspace import Workspace
from foamwright_service.problems.fidelity import Fidelity, Values
from foamwright_service.reuse.spares import Spares


@dataclass
class Point:
    """A problem without operating points has one, with no name. Without steps it has no folder.

    After `solve`, `settings` are those that succeeded. The runs stay readable after it has raised.
    """

    fidelity: Fidelity
    installation: Installation | None
    design: Values
    name: str | None
    settings: Values
    folder: Path | None
    fast_recipe: FastRecipe | None = None
    runs: list[Run] = field(default_factory=list)
    mesh_cpu_s: float = 0.0
    outputs: Values = field(default_factory=dict)
    evidence: str = ""
    has_failed: bool = False
    _spares: Spares | None = None

    @property
    def is_meshed(self) -> bool:
        """Whether its solver has begun, or it has none to wait for."""
        has_solver = any(step.role == "solve" for step in self.fidelity.recipe.steps)
        return not has_solver or any(run.solver_began_cpu_s is not None for run in self.runs)

    def originals(self) -> dict[Path, Path]:
        """Of the large files in its case that are as they came from the cache."""
        return self._spares.originals(self.folder) if self._spares and self.folder else {}

    def solve(self, workspace: Workspace) -> None:
        try:
            answer = self._by_fast_recipe(workspace) or self._with_retries(workspace)
        except Infeasible as against:
            self.has_failed = True
            place = f"At operating point {self.name}: " if self.name else ""
            raise Infeasible(against.reason, place + against.evidence) from None
        self.evidence = answer.evidence
        for name in self.fidelity.recipe.outputs:
            self.outputs[name] = np.array(answer.known[name], float).tolist()

    def _by_fast_recipe(self, workspace: Workspace) -> Answer | None:
        """Only the case's own recipe may give a verdict against a design, or report a fault."""
        if not self.fast_recipe:
            return None
        began_cpu_s = workspace.cpu_s
        began_wall_s = workspace.wall_s
        try:
            return self._solve_once(workspace, self.fast_recipe)
        except (Infeasible, Fault):
            if not self.runs[-1].has_left_own_recipe:
                raise
        self.runs[-1].discard()
        workspace.extend_limits(workspace.cpu_s - began_cpu_s, workspace.wall_s - began_wall_s)
        return None

    def _with_retries(self, workspace: Workspace) -> Answer:
        """Solves the case, and afresh with each of the `retries` while it does not converge."""
        given = self.settings
        for changes in self.fidelity.recipe.retries:
            try:
                return self._solve_once(workspace)
            except Infeasible as against:
                if against.reason not in (Reason.DIVERGED, Reason.NOT_CONVERGED):
                    raise
            if self.runs:
                self.runs[-1].discard()
            self.settings = given | changes
        return self._solve_once(workspace)

    def _solve_once(self, workspace: Workspace, fast: FastRecipe | None = None) -> Answer:
        values = self.fidelity.values(self.design, self.settings)
        if self.folder is None:
            with workspace.limiting_python():
                answer = Answer(self.fidelity.outputs(values, {}), "It needs no solver.")
            return self._checked(answer)
        began_cpu_s = workspace.cpu_s
        run = Run(self.fidelity, values, self.folder, workspace, self.installation, fast)
        self.runs.append(run)
        self._spares = workspace.spares
        try:
            return self._checked(run.solve())
        finally:
            self.mesh_cpu_s += (run.solver_began_cpu_s or workspace.cpu_s) - began_cpu_s

    def _checked(self, answer: Answer) -> Answer:
        declared = self.fidelity.recipe.outputs
        outputs = {name: answer.known[name] for name in declared}
        evidence = verdict.unsound(outputs, declared, in_range=True)
        if evidence:
            raise Infeasible(Reason.DIVERGED, f"In the end, {evidence}.")
        return answer
