"""Evaluations as plain text. Rich's tables would take seconds over ten thousand rows."""

import collections
import math
from typing import Any

from foamwright import Evaluation, Problem, Results

_HEADING = f"{'design':>6}  {'objective':>14}  {'verdict':<13}  {'CPU s':>7}  evaluation"
_SHOWN_VALUES = 6


def value(problem: Problem, result: Evaluation) -> str:
    """A fault is NaN, so that it keeps its line and cannot pass for an infeasible design."""
    if result.state != "done":
        return repr(math.nan)
    return repr(problem.sign * problem.losses([result]).item()).removesuffix(".0")


def row(number: int, result: Evaluation) -> str:
    """Counted from 1. The first brings the heading."""
    objective = "" if result.objective is None else f"{result.objective:.8g}"
    cpu_s = "stored" if result.cached else f"{result.cpu_s or 0:.2f}"
    verdict = result.reason or result.state
    line = f"{number:>6}  {objective:>14}  {verdict:<13}  {cpu_s:>7}  {result.id}"
    return f"{_HEADING}\n{line}" if number == 1 else line


def summary(problem: Problem, results: Results) -> str:
    if len(results) == 1:
        return _in_full(problem, results[0])
    counts = collections.Counter(each.reason or each.state for each in results)
    text = f"\n{len(results)} designs: {', '.join(f'{n} {k}' for k, n in counts.most_common())}."
    if best := problem.best(results):
        extreme = "lowest" if problem.sign > 0 else "highest"
        number = [each.id for each in results].index(best.id) + 1
        text += f" The {extreme} {problem.objective} is {best.objective:.8g}, from design {number}."
    return text


def _in_full(problem: Problem, result: Evaluation) -> str:
    lines = [("problem", f"{problem.name} ({result.fidelity})")]
    lines.append(("design", ",".join(map(str, problem.named(result.design).values()))))
    if result.state != "done":
        lines.append(("state", result.state))
    else:
        verdict = "feasible" if result.feasible else "infeasible"
        lines.append(("verdict", f"{verdict}, {result.reason}. {result.evidence or ''}".strip()))
    if result.feasible:
        lines.append(("objective", f"{result.objective:.8g} ({problem.sense} {problem.objective})"))
    lines += [(f"  {name}", _output(each)) for name, each in result.outputs.items()]
    if result.cpu_s:
        iterations = f", {result.iterations} iterations" if result.iterations else ""
        stored = " (a stored answer)" if result.cached else ""
        lines.append(("cost", f"{result.cpu_s:.2f} CPU s{iterations}{stored}"))
    lines.append(("evaluation", result.id))
    if result.artefacts:
        lines.append(("artefacts", ", ".join(result.artefacts)))
    width = max(len(label) for label, _ in lines)
    return "\n".join(f"{label:<{width}}  {text}" for label, text in lines)


def _output(output: Any) -> str:
    if not isinstance(output, list):
        return f"{output:.8g}" if isinstance(output, float) else str(output)
    if output and isinstance(output[0], list):
        return f"{len(output)} × {len(output[0])} values; see --json"
    if len(output) > _SHOWN_VALUES:
        return f"{len(output)} values; see --json"
    return ", ".join(map(_output, output))
