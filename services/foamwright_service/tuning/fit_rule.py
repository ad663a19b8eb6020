"""Fits the stopping rule to solves that were carried on until they had converged."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from foamwright_service.fast import stopping
from foamwright_service.fast.stopping import Rule
from foamwright_service.tuning.trace import Trace

_WINDOWS = (2, 3, 4, 6, 8, 11, 15, 20, 28, 40, 56, 80, 120, 180, 270, 400)
_TOLERANCES = (0.2, 0.3, 0.45, 0.7, 1.0, 1.4, 2.0)  # as multiples of the error that is allowed
_RESIDUAL_LEVELS = 14
_RESIDUAL_HEADROOM = 2.0
# The errors that a rule may have on the traces, as multiples of what a typical design is allowed.
# They leave room for fresh designs, whose worst may be four times that.
_MEDIAN = 0.7
_MEDIAN_WITH_BIAS = 0.95
_WORST = 2.4
ENOUGH_TRACES = 12  # fewer say less about the worst, which is then held tighter


class Replay:
    """Tells at once where any rule would have stopped a trace."""

    def __init__(self, trace: Trace) -> None:
        self.trace = trace
        self.errors = trace.errors()
        count = len(trace.residuals)
        # moved[row, span]: how far the outputs had moved over the `span` iterations up to `row`
        self._moved = np.full((count, max(count, _WINDOWS[-1]) + 1), np.inf, np.float32)
        for row in range(count):
            first = max(0, row - max(_WINDOWS[-1], (row + 1) // 4))
            past = {name: values[first : row + 1] for name, values in trace.history.items()}
            gaps = stopping.distances(past, stopping.last_of(past), trace.least_sizes)
            self._moved[row, : len(gaps)] = np.maximum.accumulate(gaps[::-1])

    def stop(self, rule: Rule) -> int | None:
        rows = np.arange(len(self._moved))
        is_still = self._moved[rows, rule.span(rows + 1)] <= rule.tolerance
        stops = np.flatnonzero(is_still & (self.trace.residuals <= (rule.residual or np.inf)))
        return int(stops[0]) if len(stops) else None

    def error_at_stop(self, rule: Rule) -> float:
        """0 if the rule would not have stopped it."""
        row = self.stop(rule)
        return 0.0 if row is None else float(self.errors[row])


@dataclass(frozen=True)
class Fit:
    rule: Rule
    cpu_s: float  # of a design, on average
    errors: list[float]
    longest: int  # iterations


def fit(
    replays: Sequence[Replay],
    unsettled: Sequence[Replay],
    strictest: Rule,
    tolerance: float,
    bias: float,
) -> Fit:
    """The cheapest rule that is accurate enough, or else `strictest`, which ended the traces.

    Each trace began from a model that had not seen its design. The later ones show the cost and
    the typical error. The earlier ones began from worse models, as an unusual design will, so all
    of them count for the worst error. So do the `unsettled` ones, if a rule would stop them: a
    wing that is about to stall can look still for a while.
    """
    recent = slice(len(replays) // 2, None)
    median_allowed = min(_MEDIAN * tolerance, _MEDIAN_WITH_BIAS * tolerance - bias)
    worst_allowed = _WORST * tolerance * min(1, len(replays) / ENOUGH_TRACES)
    best = _tried(strictest, replays, recent)
    residuals = np.concatenate([replay.trace.residuals for replay in replays]).clip(min=1e-30)
    levels = np.geomspace(residuals.min(), residuals.max(), _RESIDUAL_LEVELS + 1)[1:]
    windows = [window for window in _WINDOWS if window <= strictest.window]
    for window, share, level in itertools.product(windows, _TOLERANCES, levels[::-1]):
        changes = {"window": window, "tolerance": share * tolerance, "residual": float(level)}
        tried = _tried(strictest.model_copy(update=changes), replays, recent)
        false_stops = (replay.error_at_stop(tried.rule) for replay in unsettled)
        is_accurate = (
            np.median(tried.errors[recent]) <= median_allowed
            and max(tried.errors) + bias <= worst_allowed
            and all(error + bias <= worst_allowed for error in false_stops)
        )
        if is_accurate and tried.cpu_s < 0.98 * best.cpu_s:
            best = tried
    # No design may stop with residuals far above any that were seen at a stop.
    at_stops = [replay.trace.residuals[replay.stop(best.rule) or -1] for replay in replays]
    ceiling = min(best.rule.residual or np.inf, _RESIDUAL_HEADROOM * max(*at_stops, 1e-30))
    rule = best.rule.model_copy(update={"residual": float(f"{ceiling:.3g}")})
    return _tried(rule, replays, recent)


def _tried(rule: Rule, replays: Sequence[Replay], recent: slice) -> Fit:
    costs = []
    errors = []
    longest = 0
    for replay in replays:
        row = replay.stop(rule)
        end = len(replay.errors) - 1
        # A rule that had not stopped by the trace's end would have gone on for some while yet.
        costs.append(replay.trace.cpu_s_at(row) if row else 1.5 * replay.trace.cpu_s_at(end))
        errors.append(float(replay.errors[row or end]))
        longest = max(longest, (row or end) + 1)
    return Fit(rule, float(np.mean(costs[recent])), errors, longest)
