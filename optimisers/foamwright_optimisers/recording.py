"""Results as a run keeps them."""

from collections.abc import Iterable
from typing import Any

from foamwright.model import Evaluation, Origin, ProblemDescription, Record, Result, State

#: A longer output, such as a sampled profile, stays with its evaluation alone.
_LONGEST_OUTPUT = 32


def record_of(result: Result, **fields: Any) -> Record:
    """`fields` are the design, the fidelity, the cost and the origin."""
    assert result.reason is not None
    return Record(
        id=(result.id or None) if isinstance(result, Evaluation | Record) else None,
        reason=result.reason,
        evidence=result.evidence,
        objectives=result.objectives,
        margins=result.margins,
        outputs={name: value for name, value in result.outputs.items() if _is_small(value)},
        iterations=result.iterations,
        cpu_s=0.0 if fields["origin"] is Origin.REPEAT else result.cpu_s or 0.0,
        **fields,
    )


def stored_records(problem: ProblemDescription, evaluations: Iterable[Evaluation]) -> list[Record]:
    """One free record for each design that was solved under the problem's present revision.

    Where a design was evaluated more than once, its latest answer stands in its first place.
    """
    records = {}
    for each in evaluations:
        if each.state is State.DONE and each.revision == problem.revision:
            [design] = problem.variables.canonical([each.design]).tolist()
            records[each.fidelity, *design] = record_of(
                each, design=design, fidelity=each.fidelity, cost=0.0, origin=Origin.STORED
            )
    return list(records.values())


def _is_small(value: Any) -> bool:
    if not isinstance(value, list):
        return True
    return len(value) <= _LONGEST_OUTPUT and not any(isinstance(each, list) for each in value)
