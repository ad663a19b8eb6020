"""Evidence against a run, in its log and its outputs. Plain functions, with no effects."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from foamwright.model import Reason
from foamwright_service.errors import Infeasible
from foamwright_service.foam.log import Iteration, is_by
from foamwright_service.problems.spec import Output

# Sound runs have spikes, so growth must be both large and lasting.
_LASTING = 3
_CONTINUITY_GROWTH = 1e6
_CONTINUITY_FLOOR = 1e-2
_WORST_RESIDUAL = 1e3
_LARGEST_OUTPUT = 1e30
# What the conditions of a runTimeControl show when they end a run. Others prove nothing.
_ALARMS = {
    "minTimeStep": "the time step had collapsed",
    "equationMaxIter": "an equation could no longer be solved",
}


def divergence(iterations: Sequence[Iteration], count: int) -> str | None:
    """Evidence that the run had diverged by iteration `count`, judged from the log."""
    last = iterations[count - 1]
    recent = iterations[max(count - _LASTING, 0) : count]
    if math.inf in (last.worst_residual, last.continuity):
        return f"The residuals were no longer numbers at iteration {count}."
    if count <= _LASTING:
        return None
    if all(each.worst_residual > _WORST_RESIDUAL for each in recent):
        return f"A residual had grown to {last.worst_residual:.2g} by iteration {count}."
    first = iterations[0].continuity
    if all(each.continuity > _CONTINUITY_GROWTH * max(first, _CONTINUITY_FLOOR) for each in recent):
        return (
            f"The continuity error grew from {first:.2g} to {last.continuity:.2g} "
            f"by iteration {count}."
        )
    return None


def unsound(known: Mapping[str, Any], outputs: Mapping[str, Output], in_range: bool) -> str | None:
    """Names a value in `known` that no flow can give, or, if asked, that is out of its range."""
    for name, value in known.items():
        declared = outputs[name].range if in_range and name in outputs else None
        low, high = declared or (-_LARGEST_OUTPUT, _LARGEST_OUTPUT)
        for extreme in (value,) if isinstance(value, float) else (np.min(value), np.max(value)):
            if not low <= extreme <= high:
                beyond = f", outside its range of {low:g} to {high:g}" if declared else ""
                return f"{name} was {extreme:.3g}{beyond}"
    return None


def has_reached(end_time: float, iterations: Sequence[Iteration]) -> bool:
    """OpenFOAM takes no further step once it is within half a step of the end."""
    last = iterations[-1].time
    step = last - iterations[-2].time if len(iterations) > 1 else 0.0
    return is_by(end_time, last + 0.75 * step)


def cut_short(conditions: Sequence[str], when: str, unsettled: str) -> Infeasible:
    """The verdict on a run that a runTimeControl ended, `when`, before it had settled."""
    opening = f"The case's own runTimeControl ({', '.join(conditions)}) ended it {when}"
    for kind, meaning in _ALARMS.items():
        if any(condition.startswith(f"{kind}:") for condition in conditions):
            return Infeasible(Reason.DIVERGED, f"{opening}: {meaning}.")
    remedy = "Tighten or remove that control"
    return Infeasible(Reason.NOT_CONVERGED, f"{opening}, when {unsettled}. {remedy}.")


def raised_alarm(conditions: Sequence[str]) -> bool:
    return any(condition.partition(":")[0] in _ALARMS for condition in conditions)
