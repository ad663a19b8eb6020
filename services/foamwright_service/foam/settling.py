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
from foamwright_service.foam import distances
from foamwright_service.foam.distances import BLOCKS
from foamwright_service.problems.spec import Convergence

# Shares of the rule's `residual`, below which an equation will no longer wake a still output.
_QUIET = 0.01
_QUIET_AT_END = 0.1
QUIET_RESIDUAL = 1e-4
_LEVEL = 0.95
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
    if count < BLOCKS:
        return Judgement(False, f"it takes readings over {BLOCKS} iterations to tell")
    span = distances.span_of(count, rule.window)
    progress = distances.Progress(residuals, span, rule.residual * _QUIET)
    margin = 1.0 if is_last else rule.margin
    quiet_residual = rule.residual * (_QUIET_AT_END if is_last else _QUIET)
    evolving = distances.evolving_equation(residuals, span, quiet_residual)
    worst = 0.0
    evidence = "the residuals had fallen"
    for name, rows in history.items():
        values = rows.reshape(len(rows), -1)
        distance = progress.distance(values)
        size = float(np.abs(values[-1]).max())
        allowed = max(rule.tolerance * size, rule.absolute, (allowances or {}).get(name, 0.0))
        if size <= 2 * distance:
            allowed = max(allowed, _NOISE_OF_PEAK * float(np.abs(values).max()), _NOISE)
        if not distance * margin <= allowed:
            return Judgement(False, _unsettled(name, values, distance, rule.tolerance))
        # An output that has hardly moved may be waiting for heat or a wake to reach it.
        if evolving and distances.movement(values) <= allowed:
            return Judgement(False, f"{name} stood still, but {evolving} was yet to converge")
        if distance >= worst * allowed:
            worst = distance / allowed
            evidence = f"{name} had about {_share(distance, size)} to go"
    if len(history) > 1 and worst:
        evidence += ", and the other outputs less"
    latest = {name: float(values[-1]) for name, values in residuals.items()}
    return _with_residuals(evidence, latest, rule)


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

    They must be low, and must have reached their floor: while they still fall, however slowly,
    an output can be some per cent out.
    """
    third, last = np.array_split(np.array(typical_residuals[len(typical_residuals) // 2 :]), 2)
    is_level = len(last) > 1 and last.mean() > _LEVEL * third.mean()
    return bool(is_level and max(third.max(), last.max()) < QUIET_RESIDUAL)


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
