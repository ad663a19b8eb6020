"""A trace: what a comparison needs of a finished run, in a few kilobytes."""

import json
import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from foamwright.model import ProblemDescription, Reason, Record, records
from foamwright.replacing import replacing
from foamwright_optimisers.errors import OptimiserError
from foamwright_optimisers.runs import Run
from foamwright_optimisers.settings import Settings
from foamwright_optimisers.standings import Standings

FORMAT = 1


class Step(NamedTuple):
    """A feasible design that no earlier one matched, and what the run had cost by then."""

    spent: float
    cpu_s: float  # the solver's and the method's
    objectives: list[float]


class Miss(NamedTuple):
    """A design that broke the limits by less, in sum, than any before it."""

    spent: float
    violation: float


@dataclass(frozen=True, kw_only=True)
class Trace:
    problem: ProblemDescription
    label: str
    settings: Settings
    versions: dict[str, str]
    steps: list[Step]
    misses: list[Miss]
    spent: float
    #: How many of the run's designs had each verdict.
    reasons: dict[Reason, int]
    solver_s: float
    own_s: float
    best: Record | None
    #: The best design at `reference`.
    confirmed: Record | None
    #: The whole run. A shipped trace has none.
    run: Run | None = field(default=None, compare=False, repr=False)

    @property
    def cpu_s(self) -> float:
        return self.solver_s + self.own_s

    @property
    def is_shipped(self) -> bool:
        return self.run is None

    def count(self, reasons: Iterable[Reason]) -> int:
        return sum(self.reasons.get(reason, 0) for reason in reasons)


def trace_of(run: Run) -> Trace:
    standings = Standings(run.problem, run.settings.fidelity)
    steps: list[Step] = []
    misses: list[Miss] = []
    least_violation = math.inf
    own_s = 0.0
    for record in run.records:
        standings.add(record)
        own_s += record.own_s
        spent = round(standings.spent, 9)
        if standings.front and standings.front[-1] is record:
            steps.append(Step(spent, standings.cpu_s + own_s, record.objectives))
        elif not steps and record.reason is Reason.UNMET_CONSTRAINT:
            violation = -sum(min(margin, 0) for margin in record.margins.values())
            if violation < least_violation and record.fidelity == run.settings.fidelity:
                least_violation = violation
                misses.append(Miss(spent, violation))
    return Trace(
        problem=run.problem,
        label=run.label,
        settings=run.settings,
        versions=run.versions,
        steps=steps,
        misses=misses,
        spent=run.spent,
        reasons={Reason(reason): count for reason, count in standings.reasons.items()},
        solver_s=standings.cpu_s,
        own_s=own_s,
        best=run.best,
        confirmed=run.confirmed,
        run=run,
    )


def save_traces(path: Path, problem: ProblemDescription, traces: Iterable[Trace]) -> None:
    """As JSON lines: the format and the problem, and then a line for each trace."""
    rows = [{"format": FORMAT, "problem": problem.to_json()}, *map(_row, traces)]
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as file:
        for row in rows:
            file.write(json.dumps(row, separators=(",", ":")).encode() + b"\n")


def read_traces(path: Path) -> list[Trace]:
    """The list is empty if there is no such file."""
    if not path.exists():
        return []
    try:
        head, *rows = map(json.loads, path.read_bytes().splitlines())
        if head["format"] != FORMAT:
            raise OptimiserError(f"{path} has format {head['format']}. Use a later Foamwright.")
        problem = ProblemDescription.from_json(head["problem"])
        return [_trace(problem, row) for row in rows]
    except (ValueError, KeyError, TypeError) as error:
        raise OptimiserError(f"{path} is damaged ({error}). Move it away.") from error


def _row(trace: Trace) -> dict[str, Any]:
    row = records.record_of(trace)
    del row["problem"], row["run"]
    return row | {
        "settings": vars(trace.settings),
        "steps": [step._replace(cpu_s=round(step.cpu_s, 2)) for step in trace.steps],
        "solver_s": round(trace.solver_s, 2),
        "own_s": round(trace.own_s, 2),
        "best": _brief(trace.best),
        "confirmed": _brief(trace.confirmed),
    }


def _brief(record: Record | None) -> dict[str, Any] | None:
    """Without its id, which means something only to the server that gave it."""
    kept = ("design", "fidelity", "cost", "reason", "objectives", "margins")
    return {name: getattr(record, name) for name in kept} if record else None


def _trace(problem: ProblemDescription, row: dict[str, Any]) -> Trace:
    typed: dict[str, Any] = {
        "settings": Settings(**row["settings"]),
        "steps": [Step(*each) for each in row["steps"]],
        "misses": [Miss(*each) for each in row["misses"]],
        "reasons": {Reason(reason): count for reason, count in row["reasons"].items()},
        "best": row["best"] and Record.from_json(row["best"]),
        "confirmed": row["confirmed"] and Record.from_json(row["confirmed"]),
    }
    return Trace(problem=problem, **row | typed)
