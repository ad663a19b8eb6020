"""A run: its settings, and the record of every evaluation."""

from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from foamwright_optimisers.errors import SettingError
from foamwright_optimisers.registry import METHODS, canonical_name
from foamwright_optimisers.space import Floats


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Everything but the problem that decides a run's result.

    With `count="runs"` the budget counts solver runs, failed ones included; a design that a known
    constraint refuses is free. With `count="calls"` every call counts, the method is not shown
    the constraints, and a failure is scored as `penalty`.
    """

    method: str = "default"
    budget: int
    seed: int = 0
    fidelity: str = "standard"
    count: Literal["runs", "calls"] = "runs"
    penalty: float = 1.0
    #: How many proposals a method without generations of its own makes at once.
    batch: int = 1
    #: The share of one evaluation that a `coarse` one costs; None keeps the method from it.
    coarse_cost: float | None = None
    options: dict[str, Any] = field(default_factory=dict)
    feasibility: Literal["none", "offline", "online"] = "none"
    feasibility_options: dict[str, Any] = field(default_factory=dict)
    #: Whether the winner is evaluated again at `reference`, where the problem has it.
    confirm: bool = True

    def __post_init__(self) -> None:
        object.__setattr__(self, "method", canonical_name(self.method))
        for name, value in vars(self).items():
            object.__setattr__(self, name, _plain(value))
        share = self.coarse_cost
        for name, sound, remedy in [
            (
                "budget",
                isinstance(self.budget, int | float) and self.budget >= 1,
                "a number, 1 or more",
            ),
            ("seed", isinstance(self.seed, int) and self.seed >= 0, "a whole number, 0 or more"),
            ("batch", isinstance(self.batch, int) and self.batch >= 1, "a whole number, 1 or more"),
            ("count", self.count in ("runs", "calls"), "runs or calls"),
            ("penalty", np.isfinite(self.penalty), "a finite number"),
            ("coarse_cost", share is None or 0 < share <= 1, "a share above 0, at most 1"),
            (
                "feasibility",
                self.feasibility in ("none", "offline", "online"),
                "none, offline or online",
            ),
        ]:
            if not sound:
                raise SettingError(f"{name} is {getattr(self, name)!r}. Give {remedy}.")

    @property
    def label(self) -> str:
        return self.label_for(METHODS[self.method][0])

    def label_for(self, method: str) -> str:
        return method if self.feasibility == "none" else f"{method} {self.feasibility}"


def _plain(value: Any) -> Any:
    """NumPy's numbers, such as a seed from `np.arange`, as Python's, which a run file can hold."""
    if isinstance(value, dict):
        return {key: _plain(each) for key, each in value.items()}
    return value.item() if isinstance(value, np.generic) else value


@dataclass(frozen=True, kw_only=True)
class Record:
    """One answered proposal."""

    design: list[float]
    #: The problem's own value, whatever its sense; None if the design is infeasible.
    objective: float | None
    reason: str
    fidelity: str
    #: What the budget was charged.
    cost: float
    #: CPU seconds of the solve that gave the answer.
    cpu_s: float = 0.0
    #: CPU seconds that the method, with any wrapper, spent since the record before.
    own_s: float = 0.0
    #: The service's evaluation; None for a cheap problem or a refused design.
    id: str | None = None
    #: The proposal's notes, as they stood after `tell`.
    notes: dict[str, Any] = field(default_factory=dict)

    @property
    def feasible(self) -> bool:
        return self.objective is not None


@dataclass(kw_only=True)
class Run:
    """One method on one problem with one seed."""

    #: The problem, as `GET /v1/problems/{name}` describes it.
    problem: dict[str, Any]
    settings: Settings
    #: The method's name in tables.
    label: str
    records: list[Record] = field(default_factory=list)
    #: What the feasibility framework gathered before the run, such as offline training data.
    prepared: Any = None
    #: `Optimiser.measures()` at the end.
    measures: dict[str, Any] = field(default_factory=dict)
    #: The best design, evaluated at `reference`. It is not charged.
    confirmed: Record | None = None
    finished: bool = False

    @property
    def sign(self) -> int:
        """Multiply an objective by this to get a value to minimise."""
        return -1 if self.problem["sense"] == "maximise" else 1

    @property
    def spent(self) -> float:
        return round(sum(record.cost for record in self.records), 9)

    @property
    def best(self) -> Record | None:
        """The first of the best feasible records at the run's own fidelity."""
        values = self._values()
        return self.records[values.argmin()] if np.isfinite(values).any() else None

    def best_at(self, budgets: ArrayLike) -> Floats:
        """The best objective once each budget was spent; the worst infinity before any."""
        spent = np.cumsum([record.cost for record in self.records]).round(9)
        lowest = np.minimum.accumulate(np.append(np.inf, self._values()))
        return np.asarray(self.sign * lowest[np.searchsorted(spent, np.asarray(budgets), "right")])

    def named(self, record: Record) -> dict[str, float | int | str]:
        """A record's design by variable, with options by name."""
        named: dict[str, float | int | str] = {}
        for variable, value in zip(self.problem["variables"], record.design, strict=True):
            number = value if variable["kind"] == "continuous" else int(value)
            options = variable.get("options")
            named[variable["name"]] = options[number] if options else number
        return named

    def verdict(self) -> str:
        """A sentence with the best value, and what `reference` made of that design."""
        if (best := self.best) is None:
            if any(record.feasible for record in self.records):
                return f"No design has a value at {self.settings.fidelity}, only at coarse."
            return "No design was feasible."
        text = f"{self.problem['objective']} = {best.objective:.8g}"
        if self.confirmed is None:
            return (
                f"{text} at {best.fidelity}." if len(self.problem["fidelities"]) > 1 else f"{text}."
            )
        if self.confirmed.objective is None:
            return (
                f"{text} at {best.fidelity}, but infeasible at reference: {self.confirmed.reason}."
            )
        return f"{text} at {best.fidelity}, and {self.confirmed.objective:.8g} at reference."

    def _values(self) -> Floats:
        return np.array(
            [
                self.sign * record.objective
                if record.objective is not None and record.fidelity == self.settings.fidelity
                else np.inf
                for record in self.records
            ]
        )
