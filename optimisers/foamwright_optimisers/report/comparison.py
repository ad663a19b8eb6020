"""One problem's runs, side by side, and the measure by which they are compared."""

import functools
from collections.abc import Sequence
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from foamwright.model import pareto
from foamwright_optimisers.report.blocks import counted
from foamwright_optimisers.runs import Run
from foamwright_optimisers.space import Floats
from foamwright_optimisers.study.traces import Trace, trace_of

#: What a run has used up: its budget, or the solver's and the method's CPU seconds.
Cost = Literal["spent", "cpu_s"]


class Comparison:
    """The tests pair runs by seed, so only seeds that every method has finished are kept.

    With one objective, a run's value is its best feasible one. With several, it is the hypervolume
    of its feasible designs. `sign` turns a value into a loss, which is to be minimised.
    """

    def __init__(self, runs: Sequence[Trace | Run]) -> None:
        traces = [trace_of(each) if isinstance(each, Run) else each for each in runs]
        by_seed: dict[str, dict[int, Trace]] = {}
        for trace in traces:
            by_seed.setdefault(trace.label, {})[trace.settings.seed] = trace
        self.labels = list(by_seed)
        self.seeds = sorted(set.intersection(*map(set, by_seed.values())))
        self.by_label = {
            label: [by_seed[label][seed] for seed in self.seeds] for label in self.labels
        }
        self.traces = [trace for each in self.by_label.values() for trace in each]
        self.problem = traces[0].problem
        self.settings = traces[0].settings
        self.has_fronts = len(self.problem.objectives) > 1
        self.sign = -1.0 if self.has_fronts else self.problem.signs[0]
        self.measure = "Hypervolume" if self.has_fronts else self.problem.objective
        self.unit = "solver run" if self.settings.count == "runs" else "call"
        self._values: dict[tuple[str, int], Floats] = {}

    def spending(self, budget: float) -> str:
        return counted(budget, self.unit)

    @property
    def runs(self) -> list[Run]:
        """Those that were made here, and so have all their records."""
        return [trace.run for trace in self.traces if trace.run]

    @property
    def winner(self) -> Trace:
        return min(self.traces, key=lambda trace: self.sign * float(self.value(trace, np.inf)))

    def value(self, trace: Trace, limits: ArrayLike, cost: Cost = "spent") -> Floats:
        """Once each limit was used up. Before any feasible design, it is the worst infinity, or a
        hypervolume of 0."""
        steps_taken = np.searchsorted(self.costs(trace, cost), np.asarray(limits), "right")
        return np.asarray(self._after_each_step(trace)[steps_taken])

    def best_at(self, limits: ArrayLike, cost: Cost = "spent") -> Floats:
        """(seeds, methods) values, with a last axis if there are several limits."""
        values = np.array([self.value(trace, limits, cost) for trace in self.traces])
        return self._by_seed_and_method(values)

    def places_at(self, budget: float) -> Floats:
        """(seeds, methods) numbers in the order of the runs' merit, the lowest best.

        A run with no feasible design comes after all that have one. Among such runs, the one that
        broke the limits by least comes first (Deb's rule).
        """
        keys = [
            (self.sign * float(self.value(trace, budget)), _violation(trace, budget))
            for trace in self.traces
        ]
        places = {key: place for place, key in enumerate(sorted(set(keys)))}
        return self._by_seed_and_method(np.array([places[key] for key in keys], float))

    def cost_to_reach(self, trace: Trace, target: float, cost: Cost = "spent") -> float:
        """Until the run's value was as good as `target`; inf if it never was."""
        is_reached = self.sign * self._after_each_step(trace)[1:] <= self.sign * target
        return float(self.costs(trace, cost)[is_reached].min(initial=np.inf))

    def costs(self, trace: Trace, cost: Cost) -> Floats:
        return np.array([getattr(step, cost) for step in trace.steps], float)

    def losses(self, trace: Trace) -> Floats:
        """The (steps, objectives) values of the run's steps, each to be minimised."""
        objectives = np.array([step.objectives for step in trace.steps], float)
        return np.asarray(objectives.reshape(-1, len(self.problem.signs)) * self.problem.signs)

    @functools.cached_property
    def box(self) -> tuple[Floats, Floats] | None:
        """The ideal and the reference point of the hypervolume, as losses.

        The reference lies a tenth beyond the worst value on any run's last front, so that a weak
        run still has a volume. It is None if no design was feasible.
        """
        every = [self.losses(trace) for trace in self.traces]
        ends = np.vstack([losses[pareto.front(losses)] for losses in every])
        if not len(ends):
            return None
        extent = np.ptp(ends, axis=0)
        return ends.min(axis=0), ends.max(axis=0) + 0.1 * np.where(extent > 0, extent, 1)

    def _after_each_step(self, trace: Trace) -> Floats:
        """The value before the first step, and after each."""
        key = (trace.label, trace.settings.seed)
        if key not in self._values:
            if not self.has_fronts:
                self._values[key] = self.sign * np.append(np.inf, self.losses(trace))
            elif self.box:
                self._values[key] = np.append(0, growing_volume(self.losses(trace), *self.box))
            else:
                self._values[key] = np.zeros(1)
        return self._values[key]

    def _by_seed_and_method(self, values: Floats) -> Floats:
        """From an array with an entry for each of `traces`."""
        by_method = values.reshape(len(self.labels), len(self.seeds), *values.shape[1:])
        return by_method.swapaxes(0, 1)


def growing_volume(losses: Floats, ideal: Floats, reference: Floats) -> Floats:
    """The hypervolume after each row, as a share of the box between the two points."""
    rows = (losses - ideal) / (reference - ideal)
    corner = np.ones(len(ideal))
    gains = np.zeros(len(rows))
    for index in np.flatnonzero((rows < corner).all(axis=1)):
        # What a row adds is its own box, less the part of that which earlier rows cover.
        covered = pareto.hypervolume(np.maximum(rows[:index], rows[index]), corner)
        gains[index] = np.prod(corner - rows[index]) - covered
    return np.cumsum(gains)


def _violation(trace: Trace, budget: float) -> float:
    if trace.steps and trace.steps[0].spent <= budget:
        return 0.0
    return min((miss.violation for miss in trace.misses if miss.spent <= budget), default=np.inf)
