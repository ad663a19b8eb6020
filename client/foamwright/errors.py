"""Everything that the client raises. An infeasible design is an answer, so it is not here.

FoamwrightError
    RequestError            the request is wrong, and nothing of it was queued; a ValueError
        DesignError         one of its designs is not a design of the problem
        NotFound            there is no such problem, evaluation or artefact
        Unauthorised        the token is missing or wrong
    FileError               a file cannot be read or written as asked; a ValueError
    EvaluationFailed        an evaluation ended with no verdict: a fault, or cancelled
    ServerError             the server could not do what was asked
    Unreachable             no server answers; a ConnectionError
    MissingExtra            an optional package is needed; an ImportError
"""

from importlib.util import find_spec
from typing import Any


class FoamwrightError(Exception):
    """`kind` is the server's stable name for the error, where the server gave one."""

    kind: str | None = None


class RequestError(FoamwrightError, ValueError):
    pass


class DesignError(RequestError):
    """`index` counts the designs of the call from 0; `detail` is the message without it."""

    def __init__(
        self, detail: str, index: int = 0, variable: str | None = None, value: str | None = None
    ) -> None:
        super().__init__(detail, index, variable, value)
        self.detail = detail
        self.index = index
        self.variable = variable
        self.value = value

    def __str__(self) -> str:
        return f"Design {self.index}: {self.detail}"


class NotFound(RequestError):
    pass


class Unauthorised(RequestError):
    pass


class FileError(FoamwrightError, ValueError):
    pass


class EvaluationFailed(FoamwrightError):
    """`results` is a `Results` with every evaluation of the call, the good ones too."""

    def __init__(self, message: str, results: Any) -> None:
        super().__init__(message, results)
        self.results = results

    def __str__(self) -> str:
        return str(self.args[0])


class ServerError(FoamwrightError):
    pass


class Unreachable(FoamwrightError, ConnectionError):
    pass


class MissingExtra(FoamwrightError, ImportError):
    pass


def require_extra(extra: str, purpose: str, *modules: str) -> None:
    """Raises MissingExtra unless all `modules` are installed. It imports none of them."""
    if not all(map(find_spec, modules)):
        raise MissingExtra(
            f'{purpose} needs the {extra} extra. Install it with: pip install "foamwright[{extra}]"'
        )
