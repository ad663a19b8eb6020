"""Reads a study file."""

import difflib
import json
import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    field_validator,
)

from foamwright_optimisers import suites
from foamwright_optimisers.errors import SettingError
from foamwright_optimisers.settings import Settings
from foamwright_optimisers.study.plan import Study, refuse_repeats, slug

MOST_BYTES = 1_000_000
MOST_RUNS = 100_000
_LONGEST_LABEL = 60

Item = TypeVar("Item")
#: A list, for which a lone value may stand.
Several = Annotated[list[Item], BeforeValidator(lambda v: v if isinstance(v, list) else [v])]


class _Table(BaseModel):
    """The keys that a method may set for itself. A key's description says what to give for it."""

    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)

    batch: int = Field(1, description="a whole number")
    coarse_cost: float | None = Field(None, description="a number")
    feasibility: Literal["none", "offline", "online"] = Field(
        "none", description="none, offline or online, in quotes"
    )


class _Method(_Table):
    method: str = Field(description="a name in quotes")
    label: str | None = Field(None, description="text in quotes")
    options: dict[str, Any] = Field({}, description="a table")
    feasibility_options: dict[str, Any] = Field({}, description="a table")


class _File(_Table):
    problems: Several[str] = Field(
        min_length=1, description='a list of names, such as ["pitzdaily"]'
    )
    methods: list[_Method] = Field(
        min_length=1, description='a list of names or tables, such as ["lsade", "esa"]'
    )
    budget: int = Field(description="a whole number")
    seeds: list[Annotated[int, Field(ge=0)]] = Field(
        list(range(5)),
        min_length=1,
        description=f"a count from 1 to {MOST_RUNS:,}, or a list of whole numbers, 0 or more",
    )
    checkpoints: Several[int] = Field([], description="a list of whole numbers")
    targets: Several[float] = Field([], description="a list of finite numbers")
    fidelity: str = Field("standard", description='"standard", "reference" or "coarse"')
    count: Literal["runs", "calls"] = Field("runs", description="runs or calls, in quotes")
    penalty: float | None = Field(None, description="a finite number")
    confirm: bool = Field(True, description="true or false")
    baselines: bool = Field(True, description="true or false")
    title: str | None = Field(None, description="text in quotes")
    results: str | None = Field(None, description="a folder's name in quotes")

    @field_validator("methods", mode="before")
    @classmethod
    def _a_name_stands_for_a_table(cls, given: Any) -> Any:
        entries = given if isinstance(given, list) else [given]
        return [{"method": entry} if isinstance(entry, str) else entry for entry in entries]

    @field_validator("seeds", mode="before")
    @classmethod
    def _a_count_stands_for_a_list(cls, given: Any) -> Any:
        is_count = type(given) is int and 1 <= given <= MOST_RUNS
        return list(range(given)) if is_count else given


def load_study(path: Path | str, results: Path | str | None = None) -> Study:
    """Read a study file. Its results go to `NAME-results` beside it, unless it or `results` says
    otherwise."""
    path = Path(path)
    table = _read(path)
    try:
        return _study(_File.model_validate(table), path, results)
    except ValidationError as failure:
        # A misspelt key also shows as a missing one, and is the better clue.
        first = min(failure.errors(), key=lambda error: error["type"] != "extra_forbidden")
        raise SettingError(f"{path}: {_explained(first)}") from None
    except SettingError as error:
        raise SettingError(f"{path}: {error}") from None


def _read(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            content = file.read(MOST_BYTES + 1)
        if len(content) > MOST_BYTES:
            raise SettingError(f"{path} is larger than {MOST_BYTES:,} bytes.")
        return tomllib.loads(content.decode("utf-8-sig"))
    except OSError as error:
        raise SettingError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise SettingError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except RecursionError:
        raise SettingError(f"{path} is nested too deeply.") from None
    except tomllib.TOMLDecodeError as error:
        raise SettingError(f"{path} is not TOML: {error}.") from None


def _explained(error: Mapping[str, Any]) -> str:
    """One of pydantic's errors, in the file's own terms."""
    *outer, key = [part for part in error["loc"] if isinstance(part, str)]
    fields = _Method.model_fields if outer else _File.model_fields
    if key not in fields:
        if key in _File.model_fields:
            return f"{key} is inside a method. Move it above every [[methods]]."
        close = difflib.get_close_matches(key.lower(), fields, n=1)
        remedy = f"Did you mean {close[0]}?" if close else f"Choose from {', '.join(fields)}."
        return f"There is no key {key!r} here. {remedy}"
    remedy = f"Give {fields[key].description}."
    if error["type"] == "missing" and outer:
        return f'A table in methods, {error["input"]}, needs method = "NAME".'
    if error["type"] in ("missing", "too_short"):
        return f"{key} is missing or empty. {remedy}"
    verb = "holds" if isinstance(error["loc"][-1], int) else "is"
    return f"{key} {verb} {error['input']!r}. {remedy}"


def _study(file: _File, path: Path, results: Path | str | None) -> Study:
    problems = [member for name in file.problems for member in suites.members(name)]
    methods = [_settings(method, file) for method in file.methods]
    labels = [_label(method, each) for method, each in zip(file.methods, methods, strict=True)]
    refuse_repeats("problem", problems, slug)
    refuse_repeats("seed", file.seeds, int)
    remedy = "Give each its own label, with other letters or digits: they name its files."
    refuse_repeats("method", labels, slug, remedy)
    runs = len(problems) * len(methods) * len(file.seeds)
    if runs > MOST_RUNS:
        raise SettingError(f"It asks for {runs:,} runs. Split it into studies of {MOST_RUNS:,}.")
    for each in file.checkpoints:
        if not 1 <= each <= file.budget:
            raise SettingError(f"checkpoints holds {each}. Give 1 to the budget, {file.budget}.")
    if results is None:
        # Path.expanduser would raise on a folder such as ~draft, which names no user.
        folder = os.path.expanduser(file.results or f"{path.stem}-results")  # noqa: PTH111
        results = path.parent / folder
    return Study(
        title=file.title or path.stem,
        results=Path(results),
        problems=problems,
        methods=dict(zip(labels, methods, strict=True)),
        seeds=file.seeds,
        checkpoints=sorted({*file.checkpoints, file.budget}),
        targets=file.targets,
        baselines=file.baselines,
        folder=path.parent,
    )


def _settings(method: _Method, file: _File) -> Settings:
    given = file.model_dump(include=set(Settings.__dataclass_fields__))
    given |= method.model_dump(exclude={"label"}, exclude_unset=True)
    try:
        json.dumps(given, allow_nan=False)
    except (TypeError, ValueError):
        raise SettingError(f"{method.method} is given a date, nan or inf. Remove it.") from None
    if given["feasibility"] == "offline":
        # What the store holds depends on which other runs came first, and a result must not.
        given["feasibility_options"] = {"stored": False} | method.feasibility_options
    if method.method.endswith(".py"):
        raise SettingError(
            f"{method.method} is a file. Add the class or function, as in {method.method}:Mine."
        )
    return Settings(**given)


def _label(method: _Method, settings: Settings) -> str:
    label = method.label
    if label is None:
        return settings.label
    if not (label[:1].isalnum() and label.isprintable() and len(label) <= _LONGEST_LABEL):
        raise SettingError(
            f"label is {label!r}. Give up to {_LONGEST_LABEL} characters, the first a letter or a "
            "digit."
        )
    return label
