"""Estimates of how far a steady run has yet to go, from the last blocks of its iterations."""

import statistics
from collections.abc import Mapping

import numpy as np

from foamwright.model import Floats

# These were chosen on the development tutorials of benchmarks/stopping.py.
BLOCKS = 4
_BLOCKS_IN_RUN = 16
_FASTEST_DECAY = 0.5
_SLOWEST_DECAY = 0.9
_HORIZON_BLOCKS = 10
_HORIZON_ITERATIONS = 300
_STEADY_SHARE = 0.7
_CREEP_ITERATIONS = 100_000
_OPENING = 8  # Movement in the first eighth of a run is only the shock of its start.
_TINY = 1e-200


def span_of(count: int, window: int) -> int:
    """The iterations in each block, after `count` of them."""
    return min(max(count // _BLOCKS_IN_RUN, window // BLOCKS, 1), count // BLOCKS)


class Progress:
    """What the residuals say of the whole flow. Those below `quiet` will not wake an output."""

    def __init__(self, residuals: Mapping[str, Floats], span: int, quiet: float) -> None:
        self._span = span
        self._ratio = _residual_ratio(residuals, span)
        is_evolving = evolving_equation(residuals, span, quiet)
        self._share_to_come = _share_to_come(residuals, span) if is_evolving else 0.0
        recent = [each[-span:].mean() for each in residuals.values()]
        self._is_restless = statistics.median(recent or [0.0]) > quiet

    def distance(self, values: Floats) -> float:
        """Of an output's (n, k) values from their limit: the largest of three estimates."""
        if_decaying = _extrapolated(values, self._span, self._ratio)
        if_pausing = movement(values) * self._share_to_come
        drift = _steady_drift(values, self._span) if self._is_restless else 0.0
        return max(if_decaying, if_pausing, drift * _CREEP_ITERATIONS)


def movement(values: Floats) -> float:
    """How far the furthest entry has moved since the run's opening."""
    return float(np.ptp(values[len(values) // _OPENING :], axis=0).max())


def evolving_equation(residuals: Mapping[str, Floats], span: int, quiet: float) -> str | None:
    """One whose residual falls, or rises, by 1% in every block. At its floor, it does not."""
    for name, values in residuals.items():
        means = values[-BLOCKS * span :].reshape(BLOCKS, span).mean(axis=1)
        changes = np.diff(means) / np.maximum(means[:-1], _TINY)
        if means[-1] > quiet and ((changes < -0.01).all() or (changes > 0.01).all()):
            return name
    return None


def _last_blocks(values: Floats, span: int) -> Floats:
    """The end of an output's (n, k) values, as (blocks, span, k)."""
    return values[-BLOCKS * span :].reshape(BLOCKS, span, -1)


def _extrapolated(values: Floats, span: int, residual_ratio: float) -> float:
    """How far the furthest entry of (n, k) values may be from its limit.

    The last iterations are cut into blocks of `span`. If the steps between the blocks' means shrink
    by a ratio r, those still to come sum to the last one times r / (1 − r), as in Aitken's
    extrapolation. Two things make that safe where an output pauses or turns:

    - r is the slowest decay in sight, whether of the output or of the residuals.
    - The last step is taken as no smaller than each earlier one would have shrunk to.
    """
    blocks = _last_blocks(values, span)
    means = blocks.mean(axis=1)  # (blocks, k)
    steps = np.diff(means, axis=0)  # (blocks − 1, k)
    sizes = np.abs(steps).max(axis=1)
    own_ratio = (sizes[1:] / np.maximum(sizes[:-1], _TINY)).max()
    ratio = max(own_ratio, residual_ratio, _FASTEST_DECAY)

    ages = np.arange(len(sizes))[::-1]
    last_step = (sizes * min(ratio, _SLOWEST_DECAY) ** ages).max()

    offsets = (np.arange(span) - (span - 1) / 2) / span
    trend = means[-1] + np.outer(offsets, steps[-1])
    scatter = np.abs(blocks[-1] - trend).max()
    return float(last_step * _steps_to_come(ratio, span) + scatter)


def _steady_drift(values: Floats, span: int) -> float:
    """The fastest change per iteration of any entry that moves one way, and hardly slows down."""
    means = _last_blocks(values, span).mean(axis=1)
    steps = np.diff(means, axis=0)  # (blocks − 1, k)
    onward = steps * np.sign(steps[0])
    is_steady = onward.min(axis=0) > _STEADY_SHARE * onward.max(axis=0)
    return float(onward[-1, is_steady].max(initial=0.0)) / span


def _steps_to_come(ratio: float, span: int) -> float:
    """Their sum, in units of the last. Where nothing decays, it is cut off at a horizon."""
    horizon = max(_HORIZON_BLOCKS, _HORIZON_ITERATIONS / span)
    return min(ratio / (1 - ratio), horizon) if ratio < 1 else horizon


def _share_to_come(residuals: Mapping[str, Floats], span: int) -> float:
    """The change that the flow has yet to make, as a share of that since the run's opening.

    An output can pause for as long as the run has lasted, and then move on. The flow changes in
    each iteration by about its residual, so the residuals' sums tell what is left.
    """
    shares = []
    for values in residuals.values():
        before, last = values[-2 * span : -span].sum(), values[-span:].sum()
        to_come = last * _steps_to_come(last / max(before, _TINY), span)
        shares.append(to_come / max(values[len(values) // _OPENING :].sum(), _TINY))
    return float(np.median(shares))


def _residual_ratio(residuals: Mapping[str, Floats], span: int) -> float:
    """By what factor a typical equation's residual has fallen from one block to the next."""
    ratios = []
    for values in residuals.values():
        before = values[-2 * span : -span].mean()
        ratios.append(values[-span:].mean() / before if before else 0.0)
    return float(np.median(ratios)) if ratios else 0.0
