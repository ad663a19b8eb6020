"""Everything but the problem that decides a run."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from foamwright_optimisers.errors import SettingError
from foamwright_optimisers.registry import METHODS, canonical_name


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The method, its budget, and how that is spent.

    With `count="runs"` the budget counts solver runs, failed ones included. A design that a known
    constraint refuses is free, and so is one within rounding of a known design. With
    `count="calls"` every call counts, the method is not shown the constraints, and a failure is
    scored as `penalty`.

    While `parallel` is 1, the settings decide every design. Otherwise the designs also depend on
    the order in which solves finish.
    """

    #: A built-in method. A name with a colon stands for an optimiser that the caller supplies.
    method: str = "default"
    budget: int
    seed: int = 0
    fidelity: str = "standard"
    count: Literal["runs", "calls"] = "runs"
    penalty: float | None = None
    #: How many designs a method without generations proposes at once, and then waits for.
    batch: int = 1
    #: How many designs such a method keeps under way, proposing one whenever another finishes.
    #: With "auto", it is the run's share of the server's slots.
    parallel: int | Literal["auto"] = 1
    #: The share of one evaluation that a `coarse` one costs; None keeps the method from it.
    coarse_cost: float | None = None
    options: dict[str, Any] = field(default_factory=dict)
    feasibility: Literal["none", "offline", "online"] = "none"
    feasibility_options: dict[str, Any] = field(default_factory=dict)
    #: Whether the winner or the front is evaluated again at `reference`, where there is one.
    confirm: bool = True
    #: Whether the problem's example is evaluated first. It is charged.
    baseline: bool = False
    #: Whether the method first learns the problem's stored evaluations. They are free.
    from_stored: bool = False
    #: Designs to evaluate first. They are charged.
    start: Sequence[Sequence[float | str]] = ()

    def __post_init__(self) -> None:
        plain = {name: _plain(value) for name, value in vars(self).items()}
        if ":" not in self.method:
            plain["method"] = canonical_name(self.method)
        for name, value in plain.items():
            object.__setattr__(self, name, value)
        self._check()
        if self.count == "runs":  # It has no effect, so it must not tell two runs apart.
            object.__setattr__(self, "penalty", None)

    @property
    def label(self) -> str:
        if self.method in METHODS:
            return self.label_for(METHODS[self.method][0])
        return self.label_for(self.method.rpartition(":")[2])

    def label_for(self, method: str) -> str:
        return method if self.feasibility == "none" else f"{method} {self.feasibility}"

    def _check(self) -> None:
        def require(name: str, is_sound: bool, remedy: str) -> None:
            if not is_sound:
                raise SettingError(f"{name} is {getattr(self, name)!r}. Give {remedy}.")

        is_number = isinstance(self.budget, int | float)
        require("budget", is_number and self.budget >= 1, "a number, 1 or more")
        require("seed", _is_whole(self.seed, 0), "a whole number, 0 or more")
        require("batch", _is_whole(self.batch, 1), "a whole number, 1 or more")
        is_auto = self.parallel == "auto"
        require("parallel", is_auto or _is_whole(self.parallel, 1), "auto, or 1 or more")
        require("batch", self.batch == 1 or self.parallel == 1, "either batch or parallel")
        require("count", self.count in ("runs", "calls"), "runs or calls")
        require("penalty", self.penalty is None or math.isfinite(self.penalty), "a finite number")
        is_share = self.coarse_cost is None or 0 < self.coarse_cost <= 1
        require("coarse_cost", is_share, "a share above 0, at most 1")
        is_known = self.feasibility in ("none", "offline", "online")
        require("feasibility", is_known, "none, offline or online")
        is_table = isinstance(self.start, list) and all(isinstance(x, list) for x in self.start)
        require("start", is_table, "a list of designs, each a list of values")


def _is_whole(value: object, least: int) -> bool:
    return isinstance(value, int) and value >= least


def _plain(value: Any) -> Any:
    """As JSON would give it back, so that a saved run's settings equal those that made it."""
    if isinstance(value, dict):
        return {key: _plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else value
