"""A study, and the runs that it asks for."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

from foamwright_optimisers.errors import SettingError
from foamwright_optimisers.settings import Settings

Name = TypeVar("Name")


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

    def __str__(self) -> str:
        return f"{self.label} on {self.problem}, seed {self.settings.seed}"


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
    #: Values to reach: the report tells how soon each method did.
    targets: list[float]
    #: Whether shipped runs stand in for those of the same protocol.
    baselines: bool = True
    #: The study file's folder, where the user's own methods are found.
    folder: Path = Path()

    def folder_of(self, problem: str) -> Path:
        return self.results / "runs" / slug(problem)

    def jobs(self) -> list[Job]:
        """Seed by seed, so that a study stopped early can still compare all its methods."""
        return [
            Job(
                problem,
                label,
                replace(settings, seed=seed),
                self.folder_of(problem) / f"{slug(label)}.{seed}.jsonl",
            )
            for seed in self.seeds
            for problem in self.problems
            for label, settings in self.methods.items()
        ]


def refuse_repeats(
    kind: str, names: Iterable[Name], key: Callable[[Name], object], remedy: str = "Name each once."
) -> None:
    """Two names are the same if they have the same `key`."""
    spellings: dict[object, list[Name]] = {}
    for name in names:
        spellings.setdefault(key(name), []).append(name)
    for first, *rest in spellings.values():
        if rest:
            others = [name for name in rest if name != first]
            also = f", also as {others[0]}" if others else ""
            raise SettingError(f"The {kind} {first} is there {len(rest) + 1} times{also}. {remedy}")
