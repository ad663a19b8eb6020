"""A study file, and the runs that it asks for."""

import difflib
import json
import math
import os
import re
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from foamwright_optimisers.errors import SettingError
from foamwright_optimisers.runs import Settings

MOST_BYTES, MOST_RUNS = 1_000_000, 100_000

_NUMBER = (int, float)
#: key: (its types, how to say them). A list's first entry holds the types of its items.
_KINDS: dict[str, tuple[Any, str]] = {
    "title": ((str,), "text in quotes"),
    "results": ((str,), "a folder's name in quotes"),
    "problems": ([(str,)], 'a list of names, such as ["pitzdaily"]'),
    "methods": ([(str, dict)], 'a list of names or tables, such as ["lsade", "esa"]'),
    "seeds": ([(int,)], "a count, or a list of whole numbers"),
    "checkpoints": ([(int,)], "a list of whole numbers"),
    "targets": ([_NUMBER], "a list of numbers"),
    "budget": ((int,), "a whole number"),
    "fidelity": ((str,), '"standard", "reference" or "coarse"'),
    "count": ((str,), '"runs" or "calls"'),
    "penalty": (_NUMBER, "a number"),
    "confirm": ((bool,), "true or false"),
    "batch": ((int,), "a whole number"),
    "coarse_cost": (_NUMBER, "a number"),
    "feasibility": ((str,), '"none", "offline" or "online"'),
    "method": ((str,), "a name in quotes"),
    "label": ((str,), "text in quotes"),
    "options": ((dict,), "a table"),
    "feasibility_options": ((dict,), "a table"),
}
_OF_A_METHOD = ("method", "label", "options", "feasibility_options")
_OF_EITHER = ("batch", "coarse_cost", "feasibility")
_OF_EVERY_RUN = ("budget", "fidelity", "count", "penalty", "confirm", *_OF_EITHER)


def slug(text: str) -> str:
    """Text as part of a file's name."""
    return re.sub(r"[\W_]+", "-", text.casefold()).strip("-")


@dataclass(frozen=True)
class Job:
    """One run that a study asks for."""

    problem: str
    label: str
    settings: Settings
    path: Path


@dataclass(frozen=True)
class Study:
    title: str
    #: The folder for the runs and the report.
    results: Path
    problems: list[str]
    #: By label; each with seed 0.
    methods: dict[str, Settings]
    seeds: list[int]
    #: The budgets at which the report compares the methods.
    checkpoints: list[int]
    #: Objective values: the report tells how soon each method reached them.
    targets: list[float]

    def jobs(self) -> list[Job]:
        """Seed by seed, so that a study stopped early can still compare all its methods."""
        return [
            Job(
                problem,
                label,
                replace(settings, seed=seed),
                self.results / "runs" / slug(problem) / f"{slug(label)}.{seed}.jsonl",
            )
            for seed in self.seeds
            for problem in self.problems
            for label, settings in self.methods.items()
        ]


def load_study(path: Path | str, results: Path | str | None = None) -> Study:
    """Read a study file. Its results go to `NAME-results` beside it, unless it or `results` says
    otherwise."""
    path = Path(path)
    try:
        with path.open("rb") as file:
            if len(content := file.read(MOST_BYTES + 1)) > MOST_BYTES:
                raise SettingError(f"It is larger than {MOST_BYTES:,} bytes.")
        study = _study(tomllib.loads(content.decode("utf-8-sig")), path)
    except OSError as error:
        raise SettingError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise SettingError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except RecursionError:
        raise SettingError(f"{path} is nested too deeply.") from None
    except tomllib.TOMLDecodeError as error:
        raise SettingError(f"{path} is not TOML: {error}.") from None
    except SettingError as error:
        raise SettingError(f"{path}: {error}") from None
    return study if results is None else replace(study, results=Path(results))


def _study(table: dict[str, Any], path: Path) -> Study:
    if type(count := table.setdefault("seeds", 5)) is int:
        if not 1 <= count <= MOST_RUNS:
            raise SettingError(f"seeds is {count}. Give 1 to {MOST_RUNS:,}, or a list of seeds.")
        table["seeds"] = list(range(count))
    table = _checked(table, [key for key in _KINDS if key not in _OF_A_METHOD])
    for key in ("problems", "methods", "budget", "seeds"):
        if table.get(key, []) == []:
            raise SettingError(f"{key} is missing or empty. Give {_KINDS[key][1]}.")
    shared = {key: table[key] for key in _OF_EVERY_RUN if key in table}
    methods = [_method(entry, shared) for entry in table["methods"]]
    problems, seeds, budget = table["problems"], table["seeds"], table["budget"]

    no_repeats("problem", ((slug(name), name) for name in problems), "Name each once.")
    no_repeats("seed", zip(seeds, seeds, strict=True), "Name each once.")
    remedy = "Give each its own label, with other letters or digits: they name its files."
    no_repeats("method", ((slug(label), label) for label, _ in methods), remedy)
    if min(seeds) < 0:
        raise SettingError(f"seeds holds {min(seeds)}. Give whole numbers, 0 or more.")
    if (runs := len(problems) * len(methods) * len(seeds)) > MOST_RUNS:
        raise SettingError(f"It asks for {runs:,} runs. Split it into studies of {MOST_RUNS:,}.")
    checkpoints = sorted({*table.get("checkpoints", []), budget})
    if wrong := [each for each in checkpoints if not 1 <= each <= budget]:
        raise SettingError(f"checkpoints holds {wrong[0]}. Give 1 to the budget, {budget}.")
    if not all(map(math.isfinite, targets := table.get("targets", []))):
        raise SettingError(f"targets is {targets}. Give finite numbers.")
    # Path.expanduser would raise on a folder such as ~draft, which names no user.
    folder = os.path.expanduser(table.get("results", f"{path.stem}-results"))  # noqa: PTH111
    results = path.parent / folder
    title = table.get("title", path.stem)
    return Study(title, results, problems, dict(methods), seeds, checkpoints, targets)


def _method(entry: str | dict[str, Any], shared: dict[str, Any]) -> tuple[str, Settings]:
    entry = {"method": entry} if isinstance(entry, str) else entry
    if misplaced := sorted(entry.keys() & _KINDS.keys() - {*_OF_A_METHOD, *_OF_EITHER}):
        raise SettingError(f"{misplaced[0]} is inside a method. Move it above every [[methods]].")
    given = shared | _checked(entry, _OF_A_METHOD + _OF_EITHER)
    if "method" not in given:
        raise SettingError(f'A table in methods, {entry}, needs method = "NAME".')
    try:
        json.dumps(given, allow_nan=False)
    except (TypeError, ValueError):
        raise SettingError(f"{given['method']} is given a date, nan or inf. Remove it.") from None
    if given.get("feasibility") == "offline":
        # What the store holds depends on which other runs came first, and a result must not.
        given["feasibility_options"] = {"stored": False} | given.get("feasibility_options", {})
    label = given.pop("label", None)
    settings = Settings(**given)
    if label is not None and not (label[:1].isalnum() and label.isprintable() and len(label) <= 60):
        raise SettingError(
            f"label is {label!r}. Give up to 60 characters, the first a letter or a digit."
        )
    return label or settings.label, settings


def _checked(table: Mapping[str, Any], keys: Iterable[str]) -> dict[str, Any]:
    """The table, with a lone value made a list where a list is wanted."""
    keys, checked = list(keys), {}
    for key, value in table.items():
        if key not in keys:
            close = difflib.get_close_matches(key.lower(), keys, n=1)
            remedy = f"Did you mean {close[0]}?" if close else f"Choose from {', '.join(keys)}."
            raise SettingError(f"There is no key {key!r} here. {remedy}")
        types, wanted = _KINDS[key]
        if isinstance(types, list):
            checked[key] = value if isinstance(value, list) else [value]
            is_sound = all(type(item) in types[0] for item in checked[key])
        else:
            checked[key], is_sound = value, type(value) in types
        if not is_sound:
            raise SettingError(f"{key} is {value!r}. Give {wanted}.")
    return checked


def no_repeats(kind: str, named: Iterable[tuple[object, object]], remedy: str) -> None:
    """`named` holds what tells each entry from the others, and the entry as it was written."""
    written: dict[object, list[object]] = {}
    for key, name in named:
        written.setdefault(key, []).append(name)
    for first, *rest in written.values():
        if rest:
            other = next((f", also as {name}" for name in rest if name != first), "")
            raise SettingError(
                f"The {kind} {first} is there {len(rest) + 1} times{other}. {remedy}"
            )
