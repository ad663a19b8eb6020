"""From what OpenFOAM printed to a verdict or a fault. Plain functions, with no effects."""

import bisect
import math
import re
import signal
import statistics
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from foamwright_service.errors import Fault, Infeasible
from foamwright_service.foam.log import Iteration
from foamwright_service.problems.spec import Convergence, Output

# Sound runs have spikes, so growth must be both large and lasting.
_LASTING = 3
_CONTINUITY_GROWTH = 1e6
_CONTINUITY_FLOOR = 1e-2
_WORST_RESIDUAL = 1e3
_LARGEST_OUTPUT = 1e30

_FATAL = re.compile(
    r"--> FOAM FATAL (?P<io>IO )?ERROR[^\n]*\n(?P<what>.*?)(?:\n[^\n]* From |\Z)", re.S
)
_BROKEN_CASE = re.compile(
    r"(?i)cannot (find|open)|could not (find|load)|not found|unknown \w+ type"
)
_BLOWN_UP = re.compile(r"(?i)\b-?(nan|inf)\b|negative initial temperature|maximum number of iterat")
_BAD_CELLS = re.compile(r"\*\*\*((?:Zero or negative cell volume|Open cells|Boundary openness).*)")


def divergence(iterations: Sequence[Iteration], count: int) -> str | None:
    """Evidence that the run had diverged by iteration `count`, judged from the log."""
    last, recent = iterations[count - 1], iterations[max(count - _LASTING, 0) : count]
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


def steadiness(
    rule: Convergence,
    numbers: Sequence[int],
    history: Mapping[str, Sequence[Any]],
    residuals: Mapping[str, float],
) -> tuple[bool, str]:
    """Whether the watched values, read at iterations `numbers`, have settled; and the evidence."""
    first = bisect.bisect_right(numbers, numbers[-1] - rule.window + 1) - 1 if numbers else -1
    if first < 0 or numbers[-1] < rule.min_iterations:
        needed = max(rule.window, rule.min_iterations)
        return False, f"it takes readings over {needed} iterations to tell"
    sentence = ""
    for name, values in history.items():
        window = np.array(values[first:])
        swing, size = np.ptp(window, axis=0).max(), np.abs(window[-1]).max()
        share = f"{swing / size * 100:.2g}%" if size else f"{swing:.2g}"
        sentence = (
            f"{name} varied by {share} over the last {numbers[-1] - numbers[first] + 1} iterations"
        )
        if not swing <= max(rule.tolerance * size, rule.absolute):
            return False, f"{sentence}, where {rule.tolerance * 100:g}% is allowed"
    # The median, because the residual of a component that is zero everywhere is only noise.
    if (typical := statistics.median(residuals.values() or [0.0])) > rule.residual:
        return False, f"the residuals were still about {typical:.2g}, above {rule.residual:g}"
    return True, sentence


def solver_failure(program: str, status: int, log: str, iterations: int) -> Exception:
    """A solver that fails before it iterates has a broken case, whatever the design."""
    fatal = _FATAL.search(log)
    if iterations and _is_arithmetic_trap(status, log):
        return Infeasible("diverged", f"The arithmetic overflowed in iteration {iterations}.")
    if iterations and fatal and _BLOWN_UP.search(fatal["what"]):
        said = _one_line(fatal["what"])
        return Infeasible("diverged", f"{program} gave up in iteration {iterations}: {said}")
    return step_failure(program, status, log)


def mesher_failure(program: str, status: int, log: str) -> Exception | None:
    if status == 0:  # checkMesh exits with 0 whatever it finds
        cells = _BAD_CELLS.search(log)
        return Infeasible("bad_mesh", f"{program}: {_one_line(cells[1])}") if cells else None
    fatal = _FATAL.search(log)
    broken = (fatal and fatal["io"]) or _BROKEN_CASE.search(fatal["what"] if fatal else log[-500:])
    killed = (-status if status < 0 else status - 128) in (
        signal.SIGKILL,
        signal.SIGTERM,
        signal.SIGHUP,
        signal.SIGINT,
        signal.SIGXFSZ,
    )
    # blockMesh reports a block that a design has folded over as a mistake in its dictionary.
    broken = broken and not (fatal and "inside-out" in fatal["what"])
    fault = step_failure(program, status, log)
    return fault if broken or killed or status in (126, 127) else Infeasible("bad_mesh", str(fault))


def step_failure(program: str, status: int, log: str) -> Fault:
    fatal = _FATAL.search(log)
    how = f"exited with {status}" if status >= 0 else f"was ended by signal {-status}"
    said = _one_line(fatal["what"] if fatal else "\n".join(log.strip().splitlines()[-3:]))
    return Fault(f"{program} {how}: {said}" if said else f"{program} {how} and printed nothing.")


def _is_arithmetic_trap(status: int, log: str) -> bool:
    """Not the words "Floating point exception": every healthy log opens with those."""
    return status in (-signal.SIGFPE, 128 + signal.SIGFPE) or "sigFpe::sigHandler" in log


def _one_line(text: str) -> str:
    words = " ".join(text.split())
    return words if len(words) <= 700 else f"{words[:450]} … {words[-250:]}"
