"""What a search has found, as labelled lines."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from foamwright.model import ProblemDescription, Record, Summary
from foamwright.model.variables import listed
from foamwright_optimisers.wording import bound_reached, values_text, verdict, why_infeasible

Line = tuple[str, str]

_MOST_OF_A_FRONT = 20
_MOST_OUTPUTS = 6
_MOST_VARIABLES = 4
_LEAST_SHARE = 0.05


def as_text(lines: Iterable[Line]) -> str:
    return "\n".join(f"{label:<10}  {text}".rstrip() for label, text in lines)


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def findings(
    problem: ProblemDescription, fidelity: str, budget: int, summary: Summary
) -> Iterator[Line]:
    counts = ", ".join(f"{count} {reason}" for reason, count in summary.reasons.items())
    yield "spent", f"{summary.spent:g} of {budget} solver runs; designs: {counts or 'none'}"
    if summary.notice:
        yield "note", summary.notice
    yield from _labelled("front", _front(problem, summary))
    if summary.reasons:
        yield "best", verdict(problem, fidelity, summary)
    if summary.baseline:
        yield "baseline", _against_baseline(problem, summary.baseline, summary.gain)
    if summary.leader:
        yield from _labelled("limits", _limits(summary.leader, summary))
    shown = summary.leader or summary.closest
    if shown:
        values = problem.variables.named(shown.design).values()
        yield "design" if summary.leader else "closest", ",".join(map(str, values))
        if shown.id:
            yield "evaluation", shown.id
    if summary.leader:
        pairs = zip(problem.variables, summary.leader.design, strict=True)
        held = [variable.name for variable, value in pairs if bound_reached(variable, value)]
        if held:
            yield "bounds", f"A wider range may hold a better design. At a bound: {listed(held)}"
    if summary.sensitivities:
        outputs = summary.sensitivities["outputs"][:_MOST_OUTPUTS]
        yield from _labelled("matters", [_what_matters(x) for x in outputs if x["shares"]])


def _labelled(label: str, texts: Sequence[str]) -> list[Line]:
    return [(label if number == 0 else "", text) for number, text in enumerate(texts)]


def _against_baseline(
    problem: ProblemDescription, baseline: Record, gain: Sequence[float | None] | None
) -> str:
    if not baseline.objectives:
        return f"It is infeasible: {baseline.reason}."
    text = values_text(problem, baseline.objectives)
    text += "." if baseline.feasible else f", but {why_infeasible(baseline)}."
    changes = []
    for objective, share in zip(problem.objectives, gain or [], strict=False):
        if share is not None:
            change = f"{100 * abs(share):.4g}% {'worse' if share < 0 else 'better'}"
            is_only = len(problem.objectives) == 1
            changes.append(change if is_only else f"{change} in {objective.expression}")
    if gain and not any(gain) and changes:
        return f"{text} Nothing better was found."
    return f"{text} The best is {', '.join(changes)}." if changes else text


def _limits(leader: Record, summary: Summary) -> list[str]:
    confirmed = summary.confirmation_of(leader)
    at_reference = confirmed.margins if confirmed else {}
    lines = []
    for limit, margin in leader.margins.items():
        line = f"{limit} holds by {margin:.3g}"
        if limit in at_reference:
            fate = "by" if at_reference[limit] >= 0 else "fails by"
            line += f"; at reference, {fate} {abs(at_reference[limit]):.3g}"
        lines.append(line)
    return lines


def _front(problem: ProblemDescription, summary: Summary) -> list[str]:
    """A table. Of a long front it has the confirmed designs, and others at even steps."""
    front = summary.front
    if not front:
        return []
    step = math.ceil(len(front) / _MOST_OF_A_FRONT)
    expressions = [objective.expression for objective in problem.objectives]
    rows = [["", *expressions, "at reference" if summary.confirmations else "", "evaluation"]]
    for number, record in enumerate(front):
        confirmed = summary.confirmation_of(record)
        is_leader = summary.leader is not None and record.design == summary.leader.design
        if number % step == 0 or number == len(front) - 1 or confirmed or is_leader:
            values = [f"{value:.6g}" for value in record.objectives]
            rows.append(["*" * is_leader, *values, _confirmation(confirmed), record.id or ""])
    if not any(record.id for record in front):
        rows[0][-1] = ""
    shown = "" if len(rows) - 1 == len(front) else f", of which {len(rows) - 1} are shown"
    return [
        f"{len(front)} designs that no other beats{shown}. * is the most balanced.",
        *aligned(rows),
    ]


def _confirmation(confirmed: Record | None) -> str:
    if confirmed is None:
        return ""
    if not confirmed.feasible:
        return why_infeasible(confirmed)
    return ", ".join(f"{value:.6g}" for value in confirmed.objectives)


def _what_matters(output: dict[str, Any]) -> str:
    ranked = sorted(output["shares"].items(), key=lambda pair: -pair[1])[:_MOST_VARIABLES]
    shares = [f"{name} {share:.0%}" for name, share in ranked if share >= _LEAST_SHARE]
    model = f"{output['trust']} model, cross-validated R² {output['r2']:.2f}"
    return f"{output['name']}: {', '.join(shares) or 'no variable stands out'} ({model})"
