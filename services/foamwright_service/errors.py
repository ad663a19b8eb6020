"""What can interrupt the way from a design to its answer.

ProblemError    the problem's own files are wrong; names the file, the line and the remedy
DesignError     a request holds something that is not a design of the problem
Infeasible      the design has no value; an answer, raised only to cut an attempt short
Fault           our failure; retried, and never cached or reported as infeasible
    Unavailable this machine lacks the OpenFOAM that the problem names
Cancelled       nobody waits for the answer any more
"""

from typing import Literal

Reason = Literal["converged", "out_of_region", "bad_mesh", "diverged", "not_converged", "timed_out"]


class ProblemError(Exception):
    def __init__(self, message: str, file: str = "", line: int | None = None) -> None:
        place = f"{file}, line {line}" if line else file
        super().__init__(f"{place}: {message}" if place else message)
        self.message, self.file, self.line = message, file, line


class DesignError(ValueError):
    """`index` counts the request's designs from 0, and is left out of the message."""

    def __init__(
        self, message: str, index: int, variable: str | None = None, value: str | None = None
    ) -> None:
        super().__init__(message)
        self.index, self.variable, self.value = index, variable, value


class Infeasible(Exception):
    def __init__(self, reason: Reason, evidence: str) -> None:
        super().__init__(evidence)
        self.reason, self.evidence = reason, evidence


class Fault(Exception):
    pass


class Unavailable(Fault):
    pass


class Cancelled(Exception):
    pass
