"""Saves what a problem's shapes deform, draws their lattices, and tries their ranges."""

import functools
import threading
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from foamwright.replacing import replacing
from foamwright_service.casekit import Case
from foamwright_service.errors import Infeasible, ProblemError
from foamwright_service.foam import installation
from foamwright_service.foam.runner import Run
from foamwright_service.foam.workspace import Workspace
from foamwright_service.pictures import rendering, shapes
from foamwright_service.problems.problem import Problem
from foamwright_service.problems.toml_file import FILE_NAME
from foamwright_service.shapes.drafting import objector
from foamwright_service.shapes.geometries import Geometry


@dataclass(frozen=True)
class Survey:
    """Of the mesh, or of one surface file."""

    geometry: Geometry
    measures: dict[str, float]
    objections: list[str]  # one for each random design that was unsound


def survey(problem: Problem, folder: Path, designs: int, seed: int = 0) -> list[Survey]:
    """Runs the problem's steps up to its solver, and writes the baselines into its `folder`."""
    fidelity = problem.fidelities["standard"]
    if not fidelity.shapes.sources:
        raise ProblemError(
            "has no [shapes]. `foamwright new CASE_DIR --shape PATCH` drafts one.", FILE_NAME
        )
    for source in fidelity.shapes.sources:
        source.saved = None  # it may be out of date
    design = problem.variables.numbered(problem.canonical([problem.example])[0])
    at_rest = dict.fromkeys(fidelity.shapes.variables, 0.0)
    settings = next((point.settings for point in fidelity.points.values()), {})
    values = fidelity.values(design | at_rest, settings)
    with Workspace(fidelity.recipe.limits, threading.Event()) as workspace:
        root = workspace.folder / "case"
        run = Run(fidelity, values, root, workspace, installation.require(problem))
        try:
            solver = run.prepare()
        except Infeasible as against:
            raise ProblemError(f"its own geometry fails. {against.evidence}", FILE_NAME) from None
        assert run.deformation
        run.deformation.finish(solver.case)
        mesh = None
        if not all(source.surface for source in fidelity.shapes.sources):
            mesh = Case(solver.case).mesh

    drawn = np.random.default_rng(seed).uniform(
        problem.variables.lower, problem.variables.upper, (designs, len(problem.variables))
    )
    samples = [dict(zip(problem.spec.variables, row, strict=True)) for row in drawn]
    surveys = []
    for source, geometry in run.deformation.geometries.items():
        # Beside a surface that moves, no one mesh is the baseline.
        if source.surface or not fidelity.shapes.moves_surfaces:
            save(geometry, folder)
        objection = objector(geometry, None if source.surface else mesh)
        objections = list(filter(None, map(objection, samples)))
        surveys.append(Survey(geometry, geometry.measure(at_rest), objections))
    return surveys


def save(geometry: Geometry, folder: Path) -> None:
    path = folder / geometry.shapes[0].spec.baseline_file
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as file:
        file.write(geometry.boundary.to_bytes())


def draw_lattices(geometry: Geometry, folder: Path) -> list[Path]:
    paths = []
    for shape in geometry.shapes:
        heading = f"The lattice of {shape.name}: {len(shape.controls)} variables"
        paths.append(folder / f"{shape.name}-lattice.png")
        draw = functools.partial(shapes.lattice, shape=shape)
        paths[-1].write_bytes(rendering.png(draw, heading, (8, 4.5)))
    return paths
