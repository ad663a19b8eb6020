"""Draws in the test's own process, so that a test can look at what is on the axes."""

import io
import tempfile
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from PIL import Image

from foamwright_service.catalogue import load_problem
from foamwright_service.pictures import convergence
from foamwright_service.pictures.rendering import declared_in
from foamwright_service.pictures.subject import StoredSubject
from foamwright_service.worker.attempt import run_attempt
from tests.support import problems


def solved(folder, scratch, design=None, fidelity="standard"):
    problem = load_problem(folder)
    design = problem.example if design is None else design
    outcome = run_attempt(problem, design, fidelity)
    scratch = Path(tempfile.mkdtemp(dir=scratch))
    archive = scratch / "packed" if outcome.archive else None
    if archive:
        archive.write_bytes(outcome.archive.read())
    asked = {"design": design, "fidelity": fidelity, "state": "done", "feasible": outcome.feasible}
    return StoredSubject(vars(outcome) | asked, problem, archive, scratch)


def drawn(subject, name, folder=None):
    own = declared_in(folder / "pictures.py", subject.problem.snapshot) if folder else {}
    picture, figure = own.get(name, convergence.history), Figure()
    assert subject.lacks(picture) is None
    picture.draw(figure, subject)
    return figure


def with_pictures(folder, source):
    toml = folder / "problem.toml"
    toml.write_text(f'pictures = "pictures.py"\n{toml.read_text()}')
    return problems.write(folder, {"pictures.py": source})


def pixels(png):
    return np.asarray(Image.open(io.BytesIO(png)).convert("RGB"))
