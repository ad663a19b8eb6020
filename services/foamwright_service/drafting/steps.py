"""The steps that run a case: its Allrun, or else what its dictionaries call for."""

from pathlib import Path

from foamwright_service.drafting.draft import Table
from foamwright_service.errors import ProblemError
from foamwright_service.foam import calls
from foamwright_service.problems.programs import is_mesher, is_solver
from foamwright_service.problems.spec import PREPARATIONS

_WHOLE_RUNS = ("Allrun", "Allrun.sh", "Allrun-serial", "Allrun-parallel", "run.sh", "run")
_PREPARING = ("Allrun.pre", "Allmesh", "Allrun.mesh", "Allpre")
_FIELD_PREPARATIONS = ("topoSetDict", "setFieldsDict")


def for_case(case: Path) -> list[str | Table]:
    script = next((name for name in _WHOLE_RUNS if (case / name).is_file()), None)
    if script:
        return [{"run": f"./{script}", "role": "solve"}]
    solver = solver_step(case)
    script = next((name for name in _PREPARING if (case / name).is_file()), None)
    return [f"./{script}", solver] if script else [*_preparations(case), solver]


def solver_step(case: Path) -> str | Table:
    control = case / "system/controlDict"
    solver = calls.application(case)
    if not solver and control.is_file() and "solver" in control.read_text("latin-1").lower():
        solver = "foamMultiRun" if "regionSolvers" in control.read_text("latin-1") else "foamRun"
    if not solver:
        raise ProblemError(
            "no `application` found. Give the folder that holds 0, constant and system, with a "
            "controlDict that names its solver, or a folder with an Allrun.",
            str(control),
        )
    if is_mesher(solver):
        raise ProblemError(
            f"its application is {solver}, so the case makes a mesh and solves nothing. Give a "
            "case that has a solver.",
            str(control),
        )
    return solver if is_solver(solver) else {"run": solver, "role": "solve"}


def _preparations(case: Path) -> list[str]:
    """A mesh that is there is used as it is. A region may have dictionaries of its own."""
    steps = []
    for region in ["", *sorted(path.parent.name for path in case.glob("system/*/fvSchemes"))]:
        has_mesh = any((case / "constant" / region).glob("polyMesh*/owner*"))
        for name, command in PREPARATIONS.items():
            places = [case / "system" / region, case / "constant" / region / "polyMesh"]
            is_wanted = not has_mesh or name in _FIELD_PREPARATIONS
            if is_wanted and any((place / name).is_file() for place in places):
                steps.append(f"{command} -region {region}" if region else command)
    meshes_regions = any("-region" in step and "Mesh" in step for step in steps)
    has_regions = any(case.glob("constant/*/polyMesh/owner*")) or meshes_regions
    if (case / "constant/regionProperties").is_file() and not has_regions:
        steps.append("splitMeshRegions -cellZones -overwrite")
    return steps
