"""Follows a solver's log, iteration by iteration."""

import math
import re
import statistics
from dataclasses import dataclass, field
from pathlib import Path

LOG_BYTES = 2_000_000  # of a log that are kept, or searched for the cause of a failure
# The OpenFOAM Foundation's releases give a time its unit. Their foamMultiRun starts each line with
# the name of a region, or with spaces.
_LINE = re.compile(
    r"""^(?:
      (?:\ ?Time\ =|Iteration\ =|Iteration:|Crank\ angle\ =|Engine\ time\ =
        |\ +Time\ =(?=\ \S+[sD]$))
      \ (?P<time>[-+.\de]+)(?:\ ?s|\ ?CAD|\ CA-deg)?\s*$
    | (?:(?P<prefix>\S*)\ +)??(?:
        \w+:\ \ ?Solving\ for\ (?P<field>[^,\n]+),
          \ Initial\ residual\ =\ (?P<initial>[^,\s]+),\ Final\ residual\ =\ (?P<final>[^,\s]+)
      | time\ step\ continuity\ errors[^:\n]*:\ sum\ local\ =\ (?P<continuity>[^,\s]+)
      )
    | Solving\ for\ (?:fluid|solid)\ region\ (?P<region>\S+)
    | \ *(?:
        (?P<finished>ExecutionTime)(?:\ =\ (?P<execution>[-+.\de]+))?
      | (?P<converged>[SP]IMPLE\ solution\ converged)
      | (?P<end>End)\s*$
      | (?P<condition>\w+:\ \S+)\ condition\ satisfied
      | (?P<stopping>Stopping\ calculation)
      )
    )""",
    re.MULTILINE | re.VERBOSE,
)


class Tail:
    """The whole lines that a file has gained since the last call."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._offset = 0

    def read(self) -> str:
        if self.path.stat().st_size <= self._offset:
            return ""
        with self.path.open("rb") as file:
            file.seek(self._offset)
            new = file.read()
        new = new[: new.rfind(b"\n") + 1]
        self._offset += len(new)
        return new.decode(errors="replace")


@dataclass
class Iteration:
    time: float
    # Of each equation's first solve. With several regions, a name is such as "solid:h".
    residuals: dict[str, float] = field(default_factory=dict)
    worst_residual: float = 0.0  # of any solve, before or after it
    continuity: float = 0.0
    execution_s: float = 0.0  # the solver's CPU time by the end of it

    @property
    def typical_residual(self) -> float:
        return statistics.median(self.residuals.values() or [math.inf])


@dataclass
class SolverLog:
    iterations: list[Iteration] = field(default_factory=list)
    finished: int = 0  # how many of them are whole
    met_residual_targets: bool = False
    ended: bool = False
    # The conditions of the runTimeControl that ended the run, each such as "minTimeStep: tiny".
    stopped_by: list[str] = field(default_factory=list)
    _satisfied: list[str] = field(default_factory=list)
    _region: str = ""

    def feed(self, lines: str) -> None:
        for line in _LINE.finditer(lines):
            if line["time"]:
                self._begin(_number(line["time"]))
            elif line["field"] and self.iterations:
                self._note_solve(line)
            elif line["continuity"] and self.iterations:
                self.iterations[-1].continuity = _number(line["continuity"])
            elif line["finished"] or line["end"]:
                self.finished = len(self.iterations)
                self.ended = bool(line["end"])
                if line["execution"] and self.iterations:
                    self.iterations[-1].execution_s = _number(line["execution"])
            elif line["region"]:
                self._region = line["region"]
            elif line["converged"]:
                self.met_residual_targets = True
            elif line["condition"]:
                self._satisfied.append(line["condition"])
            elif line["stopping"]:
                self.stopped_by = self._satisfied

    def _begin(self, time: float) -> None:
        self.finished = len(self.iterations)
        self.iterations.append(Iteration(time))
        self.ended = False
        self._satisfied = []

    def _note_solve(self, line: re.Match[str]) -> None:
        current = self.iterations[-1]
        region = line["prefix"] or self._region
        name = f"{region}:{line['field']}" if region else line["field"]
        initial = _number(line["initial"])
        current.residuals.setdefault(name, initial)
        current.worst_residual = max(current.worst_residual, initial, _number(line["final"]))


def is_same_time(time: float, other: float) -> bool:
    """The log and the tables round times differently, to six digits by default."""
    return math.isclose(time, other, rel_tol=6e-6 if time % 1 or other % 1 else 0)


def is_by(time: float, limit: float) -> bool:
    return time <= limit or is_same_time(time, limit)


def _number(text: str) -> float:
    """NaN reads as infinity, so that it compares as the worst. A tensor's residual reads as 0."""
    try:
        value = float(text)
    except ValueError:
        return 0.0
    return math.inf if math.isnan(value) else value


def excerpt(log: Path, length: int) -> str:
    """The log, without its middle if it is longer than `length` bytes."""
    size = log.stat().st_size
    with log.open("rb") as file:
        text = file.read(length if size <= length else length // 4)
        if size > length:
            file.seek(size - 3 * length // 4)
            text += b"\n[... the whole log is in the case archive ...]\n" + file.read()
    return text.decode(errors="replace")
