"""A run: its settings, and everything that has happened in it."""

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from foamwright.model import Origin, ProblemDescription, Reason, Record, Summary
from foamwright_optimisers.settings import Settings
from foamwright_optimisers.space import Floats
from foamwright_optimisers.standings import Standings
from foamwright_optimisers.wording import verdict


class Asked(NamedTuple):
    """The method was asked for up to `n` designs. It is noted only where timing decided that."""

    n: int


class Extended(NamedTuple):
    was: int
    budget: int


class Ended(NamedTuple):
    measures: dict[str, Any]


Entry = Record | Asked | Extended | Ended


@dataclass(kw_only=True)
class Run:
    """One method on one problem with one seed. It grows by `add`."""

    problem: ProblemDescription
    settings: Settings
    #: The method's name in tables.
    label: str
    #: The answered designs, in the order in which the method learnt of them.
    records: list[Record] = field(default_factory=list)
    #: Designs that were evaluated again at `reference`. They are not charged.
    confirmations: list[Record] = field(default_factory=list)
    #: What the feasibility framework gathered before the run, such as offline training data.
    prepared: Any = None
    #: `Optimiser.measures()` at the end.
    measures: dict[str, Any] = field(default_factory=dict)
    finished: bool = False
    #: Of the method and of the libraries, when the run began.
    versions: dict[str, str] = field(default_factory=dict)
    #: Its id on the server, if it is listed on one.
    search: str | None = None
    #: All that was added, which is what a journal stores and a replay follows.
    entries: list[Entry] = field(default_factory=list, repr=False, compare=False)
    #: Its latest sensitivities, and how many records it had then. See `insight`.
    analysis: tuple[int, Any] = field(default=(0, None), init=False, repr=False, compare=False)
    _standings: Standings | None = field(default=None, init=False, repr=False, compare=False)

    def add(self, entry: Entry) -> None:
        self.entries.append(entry)
        match entry:
            case Record(origin=Origin.CONFIRMATION):
                self.confirmations.append(entry)
            case Record():
                self.records.append(entry)
            case Extended():
                self.settings = replace(self.settings, budget=entry.budget)
                self.finished = False
            case Ended():
                self.measures = entry.measures
                self.finished = True

    def rewind(self, count: int) -> None:
        """Forget all but the first `count` entries of a run that has never ended."""
        kept = self.entries[:count]
        self.entries = []
        self.records = []
        self.confirmations = []
        self._standings = None
        for entry in kept:
            self.add(entry)

    @property
    def first_budget(self) -> int:
        earlier = (entry.was for entry in self.entries if isinstance(entry, Extended))
        return next(earlier, self.settings.budget)

    @property
    def standings(self) -> Standings:
        if self._standings is None:
            self._standings = Standings(self.problem, self.settings.fidelity)
        for record in self.records[self._standings.count :]:
            self._standings.add(record)
        return self._standings

    @property
    def sign(self) -> int:
        """Multiply the first objective by this to get a value to minimise."""
        return int(self.problem.signs[0])

    @property
    def spent(self) -> float:
        return round(self.standings.spent, 9)

    @property
    def best(self) -> Record | None:
        """The best feasible record at the run's own fidelity; of a front, the most balanced."""
        return self.standings.best

    @property
    def front(self) -> list[Record]:
        """With several objectives, the records that no other beats in all, by the first."""
        if len(self.problem.objectives) == 1:
            return []
        return sorted(self.standings.front, key=lambda record: self.sign * record.objectives[0])

    @property
    def closest(self) -> Record | None:
        return self.standings.closest

    @property
    def baseline(self) -> Record | None:
        return self.standings.baseline

    @property
    def confirmed(self) -> Record | None:
        """The best design at `reference`."""
        best = self.best
        return next((x for x in self.confirmations if best and x.design == best.design), None)

    @property
    def leader(self) -> Record | None:
        """The design to hand on: the best, unless it breaks a limit at `reference` and another
        design is known to hold there."""
        confirmed = self.confirmed
        if confirmed is None or confirmed.reason is not Reason.UNMET_CONSTRAINT:
            return self.best
        holding = [each.design for each in self.confirmations if each.feasible]
        others = Standings(self.problem, self.settings.fidelity)
        for record in self.records:
            if record.design in holding:
                others.add(record)
        return others.best or self.best

    @property
    def gain(self) -> list[float | None] | None:
        """How much better the leader is than the baseline, as a share of each objective's size
        there. It is None for an objective that is 0 at the baseline."""
        leader = self.leader
        baseline = self.baseline
        if not (leader and baseline and baseline.objectives):
            return None
        columns = zip(self.problem.signs, baseline.objectives, leader.objectives, strict=True)
        return [sign * (was - now) / abs(was) + 0.0 if was else None for sign, was, now in columns]

    def summary(self) -> Summary:
        standings = self.standings
        front = self.front
        return Summary(
            notice=self._why_short(),
            spent=self.spent,
            cpu_s=standings.cpu_s + sum(each.cpu_s for each in self.confirmations),
            reasons=dict(standings.reasons.most_common()),
            leader=self.leader,
            closest=self.closest,
            baseline=self.baseline,
            gain=self.gain,
            front_size=len(front),
            front=front,
            confirmations=list(self.confirmations),
        )

    def best_at(self, budgets: ArrayLike) -> Floats:
        """The best first objective once each budget was spent; the worst infinity before any."""
        losses = [np.inf]
        for record in self.records:
            counts = record.feasible and record.fidelity == self.settings.fidelity
            losses.append(self.sign * record.objectives[0] if counts else np.inf)
        lowest = np.minimum.accumulate(losses)
        spent = np.cumsum([record.cost for record in self.records]).round(9)
        return np.asarray(self.sign * lowest[np.searchsorted(spent, np.asarray(budgets), "right")])

    def named(self, record: Record) -> dict[str, float | int | str]:
        """A record's design by variable, with options by name."""
        return self.problem.variables.named(record.design)

    def verdict(self) -> str:
        """A sentence with the leader's value, and what `reference` made of that design."""
        return verdict(self.problem, self.settings.fidelity, self.summary())

    def _why_short(self) -> str | None:
        if self.finished and self.settings.budget - self.spent >= 1:
            return "It ended short of its budget, since the method had no new design to propose."
        return None
