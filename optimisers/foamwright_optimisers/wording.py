"""What a search has found, in words."""

from collections.abc import Sequence

from foamwright.model import ProblemDescription, Reason, Record, Summary, Variable

#: A value is at an edge if it lies within this share of its range from it.
NEAR = 0.01


def values_text(problem: ProblemDescription, values: Sequence[float], digits: int = 8) -> str:
    pairs = zip(problem.objectives, values, strict=True)
    return ", ".join(f"{objective.expression} = {value:.{digits}g}" for objective, value in pairs)


def why_infeasible(record: Record) -> str:
    if record.reason is not Reason.UNMET_CONSTRAINT:
        return record.reason
    missed = [f"{limit} by {-margin:.3g}" for limit, margin in record.margins.items() if margin < 0]
    return f"it misses {', '.join(missed)}"


def bound_reached(variable: Variable, value: float) -> str:
    near = NEAR * (variable.upper - variable.lower)
    if variable.kind == "categorical":
        return ""
    if value <= variable.lower + near:
        return "lower bound"
    return "upper bound" if value >= variable.upper - near else ""


def verdict(problem: ProblemDescription, fidelity: str, summary: Summary) -> str:
    """A sentence with the leader's value, and what `reference` made of that design."""
    leader = summary.leader
    if leader is None:
        if summary.closest:
            return f"No design was feasible. Of the closest, {why_infeasible(summary.closest)}."
        if Reason.CONVERGED in summary.reasons:
            return f"No design has a value at {fidelity}, only at coarse."
        return "No design was feasible."
    text = values_text(problem, leader.objectives)
    if len(problem.fidelities) > 1:
        text += f" at {fidelity}"
    confirmed = summary.confirmation_of(leader)
    if confirmed is None:
        return f"{text}."
    if not confirmed.feasible:
        return f"{text}, but infeasible at reference: {why_infeasible(confirmed)}."
    at_reference = ", ".join(f"{value:.8g}" for value in confirmed.objectives)
    return f"{text}, and {at_reference} at reference."
