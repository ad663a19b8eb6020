"""What is done to a case before its steps, and between them and its solver."""

from pathlib import Path

from foamwright_service.casekit.stages import Stage
from foamwright_service.problems.fidelity import Fidelity, Values


def before_steps(fidelity: Fidelity, values: Values, case: Path) -> None:
    """The case's own files are there, with the design's values in them."""
    fidelity.hooks.run_stage(Stage.GEOMETRY, case, values)
    fidelity.hooks.run_stage(Stage.MESH, case, values)


def before_solver(fidelity: Fidelity, values: Values, case: Path) -> None:
    """The steps have made the mesh and the fields."""
    fidelity.hooks.run_stage(Stage.INITIAL_FIELDS, case, values)
    fidelity.hooks.run_stage(Stage.SOLVE, case, values)
