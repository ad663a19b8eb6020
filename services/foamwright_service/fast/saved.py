"""What tuning has learnt, as files in the problem's folder."""

import functools
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ValidationError

from foamwright_service.fast import start
from foamwright_service.fast.parts import Part
from foamwright_service.fast.recipe import FastRecipe, Settings
from foamwright_service.fast.start import StartModel
from foamwright_service.fast.stopping import Rule

FOLDER = "tuned"
RECIPE = "recipe.json"
FILES = tuple(f"{FOLDER}/{name}" for name in (RECIPE, *start.FILES))


class Measured(BaseModel, frozen=True):
    """For people. Errors are shares of an output's value, and times are CPU seconds."""

    choices: list[str]
    own_cpu_s: float  # of one design
    fast_cpu_s: float
    worst_error: float
    designs_checked: int
    tuning_cpu_s: float
    iterations_needed: int | None = None  # by the case's own settings, if its limit is too low


class Tuning(BaseModel, frozen=True):
    format: Literal[1] = 1
    made_for: str  # the problem as it was then: its identity, without these files
    tolerance: float
    measured: Measured
    settings: Settings
    rule: Rule

    def recipe(self, problem_folder: Path) -> FastRecipe:
        """The start fields are loaded when they are first needed, which a gateway never does."""
        load = functools.cache(functools.partial(StartModel.load, problem_folder / FOLDER))

        def write_start(parts: list[Part], values: Mapping[str, Any]) -> None:
            load().write(parts, values)

        return FastRecipe(self.settings, self.rule, write_start)


def was_tuned(problem_folder: Path) -> bool:
    return (problem_folder / FOLDER / RECIPE).is_file() and any(
        (problem_folder / name).is_file() for name in FILES[1:]
    )


def read(problem_folder: Path, identity: str) -> Tuning | None:
    """None unless the problem was tuned just as it is now, and the files are all there."""
    if not all((problem_folder / name).is_file() for name in FILES):
        return None
    try:
        tuning = Tuning.model_validate_json((problem_folder / FOLDER / RECIPE).read_bytes())
    except ValidationError:
        return None
    return tuning if tuning.made_for == identity else None


def write(problem_folder: Path, tuning: Tuning, model: StartModel) -> None:
    """The recipe comes last, so a server that looks meanwhile sees an untuned problem."""
    folder = problem_folder / FOLDER
    with tempfile.TemporaryDirectory(prefix=".", dir=problem_folder) as holder:
        model.save(Path(holder))
        Path(holder, RECIPE).write_text(tuning.model_dump_json(indent=2) + "\n")
        folder.mkdir(exist_ok=True)
        (folder / RECIPE).unlink(missing_ok=True)
        for name in (*start.FILES, RECIPE):
            Path(holder, name).replace(folder / name)
