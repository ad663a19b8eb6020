"""Finds an evaluation's pictures, and draws one. It runs in the drawing process."""

import contextlib
import functools
import io
import sys
import types
from collections.abc import Callable, Iterator
from pathlib import Path

import matplotlib.style
from matplotlib.figure import Figure

from foamwright_service.casekit import Missing, style
from foamwright_service.casekit.pictures import Picture
from foamwright_service.errors import ProblemError
from foamwright_service.pictures import convergence, flow, shapes
from foamwright_service.pictures.request import PictureRequest
from foamwright_service.pictures.subject import StoredSubject
from foamwright_service.problems.hooks import places_of
from foamwright_service.problems.problem import Problem

_load = functools.lru_cache(16)(Problem)


class Renderer:
    def __init__(self, request: PictureRequest, scratch: Path) -> None:
        problem = _load(request.snapshot, request.evaluation["problem"])
        self._subject = StoredSubject(request.evaluation, problem, request.archive, scratch)
        self._file = request.file
        with self._blaming_the_file():
            self._pictures = declared_in(request.file, request.snapshot) if request.file else {}
        if self._subject.has_geometries:
            self._pictures.setdefault("shape", shapes.shape)
        if problem.openfoam and (problem.spec.shapes or not request.file):
            self._pictures.setdefault("flow", flow.flow)
        self._pictures.setdefault("history", convergence.history)

    def captions(self) -> dict[str, str]:
        """Of the pictures that this evaluation has, in the order of their file."""
        pictures = self._pictures.items()
        return {name: each.caption for name, each in pictures if not self._subject.lacks(each)}

    def png(self, name: str) -> bytes:
        picture = self._pictures.get(name)
        if not picture:
            raise Missing(f"It has: {', '.join(self.captions()) or 'none'}.")
        why = self._subject.lacks(picture)
        if why:
            raise Missing(why)
        with self._blaming_the_file():
            heading = _heading(self._subject)
            return png(lambda figure: picture.draw(figure, self._subject), heading, picture.size)

    @contextlib.contextmanager
    def _blaming_the_file(self) -> Iterator[None]:
        try:
            yield
        except Missing:
            raise
        except Exception as error:
            own = [each for each in places_of(error) if each[0] == str(self._file)] or [("", None)]
            raise ProblemError(f"{type(error).__name__}: {error}", *own[-1]) from error


def png(draw: Callable[[Figure], None], heading: str, size: tuple[float, float]) -> bytes:
    # "default" first, so that a picture does not depend on the operator's matplotlibrc.
    with matplotlib.style.context(["default", style.SETTINGS]):
        figure = Figure(size, style.DOTS_PER_INCH, layout="constrained")
        figure.suptitle(style.literal(heading), x=0.012, ha="left", size=10.5, weight="bold")
        draw(figure)
        content = io.BytesIO()
        figure.savefig(content, format="png", pil_kwargs={"compress_level": 3})
    return content.getvalue()


def declared_in(file: Path, snapshot: Path) -> dict[str, Picture]:
    """The file is run as it is now. Its relative imports find the version that was evaluated."""
    package = types.ModuleType(f"foamwright_pictures_{snapshot.name}")
    package.__path__ = [str(snapshot)]
    sys.modules.setdefault(package.__name__, package)
    module = types.ModuleType(f"{package.__name__}.__pictures__")
    module.__file__ = str(file)
    module.__package__ = package.__name__
    sys.modules[module.__name__] = module
    exec(compile(file.read_bytes(), file, "exec"), vars(module))
    return {name: each for name, each in vars(module).items() if isinstance(each, Picture)}


def _heading(subject: StoredSubject) -> str:
    record, problem = subject.evaluation, subject.problem
    text = f"{record['problem']} ({record['fidelity']})"
    if record["objectives"]:
        aims = problem.spec.objective.objectives
        reached = [
            f"{aim.expression if len(aim.expression) < 40 else 'objective'} = {value:.5g}"
            for aim, value in zip(aims, record["objectives"], strict=False)
        ]
        text += f":  {', '.join(reached)}"
    if record["reason"] and not record["feasible"]:
        text += f":  {record['reason'].replace('_', ' ')}"
    if record["fingerprint"] != problem.fingerprint:
        text += "\nDrawn with the problem's present files, which have been edited since."
    return text
