"""Verdicts to learn from: those of runs, and those that the service has stored."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from foamwright import Problem
from foamwright_optimisers.runs import Run


class Verdict(NamedTuple):
    design: tuple[float, ...]
    reason: str
    cpu_s: float

    @property
    def feasible(self) -> bool:
        return self.reason == "converged"


def by_class(verdicts: Sequence[Verdict]) -> tuple[list[Verdict], list[Verdict]]:
    """The feasible ones, and those that failed for a reason not known beforehand."""
    return (
        [each for each in verdicts if each.feasible],
        [each for each in verdicts if each.reason not in ("converged", "out_of_region")],
    )


def stored_verdicts(
    problem: Problem, fidelity: str, limit: int, tag: str | None = None
) -> list[Verdict]:
    """Of the latest evaluations, one for each design. Faults have no verdict, and those of an
    earlier version of the problem no longer hold."""
    done = problem.client.evaluations(
        problem.name, state="done", fidelity=fidelity, tag=tag, limit=limit
    )
    current = [each for each in done if each.fingerprint == problem.fingerprint]
    designs = problem.to_array([each.design for each in current]).tolist() if current else []
    return _distinct(
        Verdict(tuple(design), str(each.reason), each.cpu_s or 0.0)
        for design, each in zip(designs, current, strict=True)
    )


def run_verdicts(runs: Iterable[Run]) -> list[Verdict]:
    return _distinct(
        Verdict(tuple(record.design), record.reason, record.cpu_s)
        for run in runs
        for record in run.records
        if record.fidelity == run.settings.fidelity
    )


def _distinct(verdicts: Iterable[Verdict]) -> list[Verdict]:
    """A repeated design would count twice, and could lie on both sides of a held-out split."""
    return list({each.design: each for each in verdicts}.values())
