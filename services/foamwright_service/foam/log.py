"""Follows a solver's log, iteration by iteration."""

import math
import re
from dataclasses import dataclass, field
from pathlib import Path

_LINE = re.compile(
    r"^(?:(?:Time =|Iteration =|Iteration:) (?P<time>[-+.\de]+)s?\s*$"
    r"|\w+:  ?Solving for (?P<field>[^,\n]+), Initial residual = (?P<initial>[^,\s]+), "
    r"Final residual = (?P<final>[^,\s]+)"
    r"|time step continuity errors[^:\n]*: sum local = (?P<continuity>[^,\s]+)"
    r"|(?P<finished>ExecutionTime)"
    r"|(?P<converged>(?:SIMPLE|PIMPLE) solution converged)"
    r"|(?P<end>End)\s*$)",
    re.MULTILINE,
)


class Tail:
    """The whole lines that a file has gained since the last call."""

    def __init__(self, path: Path) -> None:
        self.path, self._offset = path, 0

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
    residuals: dict[str, float] = field(default_factory=dict)  # each equation's first solve
    worst_residual: float = 0.0  # of any solve, before or after it
    continuity: float = 0.0


@dataclass
class SolverLog:
    iterations: list[Iteration] = field(default_factory=list)
    finished: int = 0  # how many of them are whole
    met_residual_targets: bool = False
    ended: bool = False

    def feed(self, lines: str) -> None:
        for line in _LINE.finditer(lines):
            if line["time"]:
                self.finished = len(self.iterations)
                self.iterations.append(Iteration(_number(line["time"])))
                self.ended = False
            elif line["converged"]:
                self.met_residual_targets = True
            elif line["finished"] or line["end"]:
                self.finished, self.ended = len(self.iterations), bool(line["end"])
            elif self.iterations and line["continuity"]:
                self.iterations[-1].continuity = _number(line["continuity"])
            elif self.iterations:
                current, initial = self.iterations[-1], _number(line["initial"])
                current.residuals.setdefault(line["field"], initial)
                current.worst_residual = max(
                    current.worst_residual, initial, _number(line["final"])
                )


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
