"""What can interrupt the way from a design to its answer.

ProblemError    the problem's own files are wrong; names the file, the line and the remedy
Infeasible      the design has no value; an answer, raised only to cut an attempt short
Fault           our failure; retried, and never cached or reported as infeasible
    Unavailable this machine lacks the OpenFOAM that the problem names
Cancelled       nobody waits for the answer any more
"""

from typing import TYPE_CHECKING

if TYPE_CHECKING:  # The model needs NumPy, which `foamwright --help` should not wait for.
    from foamwright.model import Reason


class ProblemError(Exception):
    def __init__(self, message: str, file: str = "", line: int | None = None) -> None:
        place = f"{file}, line {line}" if line else file
        super().__init__(f"{place}: {message}" if place else message)
        self.message, self.file, self.line = message, file, line


class Infeasible(Exception):
    def __init__(self, reason: "Reason | str", evidence: str) -> None:
        super().__init__(evidence)
        self.reason = reason
        self.evidence = evidence


class Fault(Exception):
    pass


class Unavailable(Fault):
    pass


class Cancelled(Exception):
    pass
