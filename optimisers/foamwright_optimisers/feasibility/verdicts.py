"""Verdicts to learn from: those of runs, and those that the service has stored."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from foamwright import Problem
from foamwright.model import Reason, Result
from foamwright_optimisers.runs import Run


class Verdict(NamedTuple):
    design: tuple[float, ...]
    reason: Reason
    cpu_s: float

    @classmethod
    def of(cls, design: Iterable[float], result: Result) -> "Verdict":
        return cls(tuple(design), Reason(str(result.reason)), result.cpu_s or 0.0)


def by_class(verdicts: Sequence[Verdict]) -> tuple[list[Verdict], list[Verdict]]:
    """Those that were solved, and those that failed for a reason not known beforehand."""
    solved = [each for each in verdicts if each.reason.is_solved]
    failed = [each for each in verdicts if each.reason.is_failure]
    return solved, failed


def stored_verdicts(
    problem: Problem, fidelity: str, limit: int, tag: str | None = None
) -> list[Verdict]:
    """Of the latest evaluations, one for each design. Faults have no verdict, and those of
    another answer revision no longer hold."""
    done = problem.client.evaluations(
        problem.name, state="done", fidelity=fidelity, tag=tag, limit=limit
    )
    current = [each for each in done if each.revision == problem.info.revision]
    designs = problem.info.variables.canonical([each.design for each in current])
    return _distinct(map(Verdict.of, designs.tolist(), current))


def run_verdicts(runs: Iterable[Run]) -> list[Verdict]:
    return _distinct(
        Verdict.of(record.design, record)
        for run in runs
        for record in run.records
        if record.fidelity == run.settings.fidelity
    )


def _distinct(verdicts: Iterable[Verdict]) -> list[Verdict]:
    """A repeated design would count twice, and could lie on both sides of a held-out split."""
    return list({each.design: each for each in verdicts}.values())
