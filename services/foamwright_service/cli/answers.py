"""Evaluations as plain text. Rich's tables would take seconds over ten thousand rows."""

import collections
import math
from typing import Any

from foamwright import Evaluation, Problem, Results
from foamwright.model import State
from foamwright.model.variables import listed

_SHOWN_VALUES = 6


def value(problem: Problem, result: Evaluation) -> str:
    """A fault is NaN, so that it keeps its line and cannot pass for an infeasible design."""
    values = [math.nan] * len(problem.objectives)
    if result.state == State.DONE:
        values = (problem.losses([result]).ravel() * problem.info.signs).tolist()
    return " ".join(repr(each).removesuffix(".0") for each in values)


def row(problem: Problem, number: int, result: Evaluation) -> str:
    """Counted from 1. The first brings the heading."""
    count = len(problem.objectives)
    scores = [f"{each:.8g}" for each in result.objectives] if result.feasible else [""] * count
    cpu_s = "stored" if result.cached else f"{result.cpu_s or 0:.2f}"
    line = _line(str(number), scores, result.reason or result.state, cpu_s, result.id)
    if number > 1:
        return line
    names = [each.expression[:14] for each in problem.objectives] if count > 1 else ["objective"]
    return f"{_line('design', names, 'verdict', 'CPU s', 'evaluation')}\n{line}"


def _line(design: str, scores: list[str], verdict: str, cpu_s: str, identity: str) -> str:
    columns = "  ".join(f"{score:>14}" for score in scores)
    return f"{design:>6}  {columns}  {verdict:<16}  {cpu_s:>7}  {identity}"


def summary(problem: Problem, results: Results) -> str:
    if len(results) == 1:
        return _in_full(problem, results[0])
    counts = collections.Counter(each.reason or each.state for each in results)
    text = f"\n{len(results)} designs: {', '.join(f'{n} {k}' for k, n in counts.most_common())}."
    numbers = {each.id: str(number) for number, each in enumerate(results, 1)}
    if len(problem.objectives) > 1:
        front = [numbers[each.id] for each in problem.front(results)]
        return f"{text} On the front: {listed(front)}." if front else text
    best = problem.best(results)
    if best:
        extreme = "lowest" if problem.sign > 0 else "highest"
        text += f" The {extreme} {problem.objective} is {best.objective:.8g}, "
        text += f"from design {numbers[best.id]}."
    return text


def _in_full(problem: Problem, result: Evaluation) -> str:
    lines = [("problem", f"{problem.name} ({result.fidelity})")]
    lines.append(("design", ",".join(map(str, problem.named(result.design).values()))))
    if result.state != State.DONE:
        lines.append(("state", result.state))
    else:
        verdict = "feasible" if result.feasible else "infeasible"
        lines.append(("verdict", f"{verdict}, {result.reason}. {result.evidence or ''}".strip()))
    if result.feasible:
        for aim, reached in zip(problem.objectives, result.objectives, strict=True):
            lines.append(("objective", f"{reached:.8g} ({aim.sense} {aim.expression})"))
    for limit, margin in result.margins.items():
        lines.append(
            ("limit", f"{limit} {'holds' if margin >= 0 else 'fails'} by {abs(margin):.4g}")
        )
    if problem.info.points and result.outputs:
        lines.append(("points", listed(problem.info.points)))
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
