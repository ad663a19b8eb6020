"""Whether a steady run has converged: plain functions of its histories.

The default rule estimates how far each output has yet to go. docs/verdicts.md gives the method in
words, and benchmarks/stopping.py measures it.
"""

import bisect
import re
import statistics
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from foamwright.model import Floats
from foamwright_service.casekit import dictionary
from foamwright_service.problems.spec import Convergence

# These six were chosen on the development tutorials of the benchmark.
_BLOCKS = 4
_BLOCKS_IN_RUN = 16
_FASTEST_DECAY = 0.5
_SLOWEST_DECAY = 0.9
_HORIZON_BLOCKS = 10
_HORIZON_ITERATIONS = 300

# Shares of the rule's `residual`, below which an equation will no longer wake a still output.
_QUIET = 0.01
_QUIET_AT_END = 0.1
QUIET_RESIDUAL = 1e-4
_OPENING = 8  # Movement in the first eighth of a run is only the shock of its start.
_TINY = 1e-200
_CHECKS_PER_DOUBLING = 30
# A value counts as zero when it is this small beside its own peak, or beside 1, and is still
# uncertain by half. Rounding and the linear solvers leave noise of about this size.
_NOISE_OF_PEAK = 1e-5
_NOISE = 1e-14
_LEAST_CYCLES = 3
_COMPONENT = re.compile(r"[xyz]{1,2}$")


class Judgement(NamedTuple):
    has_settled: bool
    evidence: str  # a clause, such as "drag had about 0.1% to go"


def checks(rule: Convergence) -> Iterator[int]:
    """The numbers of readings at which the rule is applied.

    They thin out as a run grows, so that its cost in each iteration does not.
    """
    count = rule.window
    while True:
        yield count
        count += max(1, count // _CHECKS_PER_DOUBLING)


def first_stop(
    history: Mapping[str, ArrayLike], residuals: Mapping[str, ArrayLike], rule: Convergence
) -> int | None:
    """The iteration at which the default rule would end a recorded run, if it would."""
    outputs = {name: np.asarray(values, float) for name, values in history.items()}
    equations = {name: np.asarray(values, float) for name, values in residuals.items()}
    length = min(map(len, [*outputs.values(), *equations.values()]))
    for count in checks(rule):
        if count > length:
            break
        outputs_then = {name: values[:count] for name, values in outputs.items()}
        residuals_then = {name: values[:count] for name, values in equations.items()}
        if count >= rule.min_iterations and judge(outputs_then, residuals_then, rule).has_settled:
            return count
    return None


def judge(
    history: Mapping[str, Floats],
    residuals: Mapping[str, Floats],
    rule: Convergence,
    is_last: bool = False,
    allowances: Mapping[str, float] | None = None,
) -> Judgement:
    """Whether every output is within the tolerance of where it is heading.

    Each history is (n, ...), with a row for each iteration. To stop early, the estimate must be
    `margin` times smaller than that. At a run's own end, `is_last`, it need only be within it.
    `allowances` are distances that are small enough for an output, whatever its value.
    """
    count = min(map(len, [*history.values(), *residuals.values()]), default=0)
    if count < _BLOCKS:
        return Judgement(False, f"it takes readings over {_BLOCKS} iterations to tell")
    span = min(max(count // _BLOCKS_IN_RUN, rule.window // _BLOCKS, 1), count // _BLOCKS)
    residual_ratio = _residual_ratio(residuals, span)
    margin = 1.0 if is_last else rule.margin
    quiet_residual = rule.residual * (_QUIET_AT_END if is_last else _QUIET)
    evolving = _evolving_equation(residuals, span, quiet_residual)
    share_to_come = _share_to_come(residuals, span, rule.residual * _QUIET)
    worst = 0.0
    evidence = "the residuals had fallen"
    for name, rows in history.items():
        values = rows.reshape(len(rows), -1)
        moved = float(np.ptp(values[count // _OPENING :], axis=0).max())
        distance = max(distance_left(values, span, residual_ratio), moved * share_to_come)
        size = float(np.abs(values[-1]).max())
        allowed = max(rule.tolerance * size, rule.absolute, (allowances or {}).get(name, 0.0))
        if size <= 2 * distance:
            allowed = max(allowed, _NOISE_OF_PEAK * float(np.abs(values).max()), _NOISE)
        if not distance * margin <= allowed:
            return Judgement(False, _unsettled(name, values, distance, rule.tolerance))
        # An output that has hardly moved may be waiting for heat or a wake to reach it.
        if evolving and moved <= allowed:
            return Judgement(False, f"{name} stood still, but {evolving} was yet to converge")
        if distance >= worst * allowed:
            worst = distance / allowed
            evidence = f"{name} had about {_share(distance, size)} to go"
    if len(history) > 1 and worst:
        evidence += ", and the other outputs less"
    latest = {name: float(values[-1]) for name, values in residuals.items()}
    return _with_residuals(evidence, latest, rule)


def distance_left(values: Floats, span: int, residual_ratio: float) -> float:
    """How far the furthest entry of (n, k) values may be from its limit.

    The last iterations are cut into blocks of `span`. If the steps between the blocks' means shrink
    by a ratio r, those still to come sum to the last one times r / (1 − r), as in Aitken's
    extrapolation. Two things make that safe where an output pauses or turns:

    - r is the slowest decay in sight, whether of the output or of the residuals.
    - The last step is taken as no smaller than each earlier one would have shrunk to.
    """
    blocks = values[-_BLOCKS * span :].reshape(_BLOCKS, span, -1)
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


def oscillation(values: Floats) -> tuple[float, float] | None:
    """The amplitude and the period of (n, k) values that swing to and fro without dying down."""
    recent = values[len(values) // 2 :]
    swinging = recent[:, np.ptp(recent, axis=0).argmax()]
    deviations = swinging - swinging.mean()
    # A swing counts once it has left a band about the mean, so that noise on a drift does not.
    sides = np.sign(deviations[np.abs(deviations) > deviations.std() / 2])
    cycles = np.count_nonzero(np.diff(sides)) / 2
    if cycles < _LEAST_CYCLES:
        return None
    earlier, later = map(np.ptp, np.array_split(swinging, 2))
    return (float(later / 2), len(swinging) / cycles) if later > 0.7 * earlier else None


def has_stayed_quiet(typical_residuals: Sequence[float]) -> bool:
    """The evidence for outputs that have no history, from each iteration's median residual.

    An output can be some per cent out when the residuals first get this low. That error has
    died away once the run has gone on for as long again.
    """
    return max(typical_residuals[len(typical_residuals) // 2 :]) < QUIET_RESIDUAL


def flat(
    rule: Convergence,
    numbers: Sequence[int],
    history: Mapping[str, Sequence[Any]],
    residuals: Mapping[str, float],
) -> Judgement:
    """The `window` rule: whether the values, read at iterations `numbers`, stay in a band."""
    first = bisect.bisect_right(numbers, numbers[-1] - rule.window + 1) - 1 if numbers else -1
    if first < 0:
        return Judgement(False, f"it takes readings over {rule.window} iterations to tell")
    length = numbers[-1] - numbers[first] + 1
    evidence = ""
    for name, values in history.items():
        window = np.array(values[first:])
        swing = np.ptp(window, axis=0).max()
        size = np.abs(window[-1]).max()
        evidence = f"{name} varied by {_share(swing, size)} over the last {length} iterations"
        if not swing <= max(rule.tolerance * size, rule.absolute):
            return Judgement(False, f"{evidence}, where {rule.tolerance * 100:g}% is allowed")
    return _with_residuals(evidence, residuals, rule)


def meets(targets: Mapping[str, float], residuals: Mapping[str, float]) -> bool:
    """As OpenFOAM tests a residualControl. The log has Ux and Uy where a target has U."""
    tests = [
        residual < target
        for equation, residual in residuals.items()
        for key, target in targets.items()
        if any(dictionary.fits(key, name) for name in (equation, _COMPONENT.sub("", equation)))
    ]
    return bool(tests) and all(tests)


def _steps_to_come(ratio: float, span: int) -> float:
    """Their sum, in units of the last. Where nothing decays, it is cut off at a horizon."""
    horizon = max(_HORIZON_BLOCKS, _HORIZON_ITERATIONS / span)
    return min(ratio / (1 - ratio), horizon) if ratio < 1 else horizon


def _share_to_come(residuals: Mapping[str, Floats], span: int, quiet: float) -> float:
    """The change that the flow has yet to make, as a share of that since the run's opening.

    An output can pause for as long as the run has lasted, and then move on. The flow changes in
    each iteration by about its residual, so the residuals' sums tell what is left.
    """
    if not _evolving_equation(residuals, span, quiet):
        return 0.0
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


def _evolving_equation(residuals: Mapping[str, Floats], span: int, quiet: float) -> str | None:
    """One whose residual falls, or rises, by 1% in every block. At its floor, it does not."""
    for name, values in residuals.items():
        means = values[-_BLOCKS * span :].reshape(_BLOCKS, span).mean(axis=1)
        changes = np.diff(means) / np.maximum(means[:-1], _TINY)
        if means[-1] > quiet and ((changes < -0.01).all() or (changes > 0.01).all()):
            return name
    return None


def _with_residuals(evidence: str, residuals: Mapping[str, float], rule: Convergence) -> Judgement:
    # The median, because the residual of a component that is zero everywhere is only noise.
    typical = statistics.median(residuals.values() or [0.0])
    if typical > rule.residual:
        too_high = f"the residuals were still about {typical:.2g}, above {rule.residual:g}"
        return Judgement(False, too_high)
    return Judgement(True, evidence)


def _unsettled(name: str, values: Floats, distance: float, tolerance: float) -> str:
    size = float(np.abs(values[-1]).max())
    swings = oscillation(values)
    if not swings:
        return (
            f"{name} was still moving, with perhaps {_share(distance, size)} to go, where "
            f"{tolerance * 100:g}% is allowed"
        )
    amplitude, period = swings
    return (
        f"{name} was oscillating by ±{_share(amplitude, size)} about every {period:.0f} "
        "iterations, so more of them will not help. Lower the relaxation factors. If the flow "
        'itself is unsteady, use a transient solver, or give the output over = "mean" and a `start`'
    )


def _share(change: float, size: float) -> str:
    if not size:
        return f"{change:.2g}"
    percent = change / size * 100
    return f"{percent:.2g}%" if percent < 99 else f"{percent:.0f}%"
