"""A connection to a server, and what it can do with evaluations."""

import io
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, Self

from foamwright._http import Http, artefact_route, route, segment
from foamwright._tracker import Tracker, WaitFor
from foamwright.errors import RequestError
from foamwright.evaluation import Evaluation
from foamwright.model import ProblemDescription
from foamwright.picture import Picture, captions, fetch
from foamwright.progress import OnProgress, reporter
from foamwright.replacing import replacing
from foamwright.results import Results

_PAGE = 5000


class Connection:
    """All of a `Client` that a `Problem` needs."""

    def __init__(self, http: Http, stop_server: Callable[[], None] | None = None) -> None:
        self._http = http
        self._stop_server = stop_server
        self._tracker = Tracker(http)

    @property
    def url(self) -> str:
        return self._http.url

    @property
    def token(self) -> str:
        """With `url`, it lets a browser or another program reach a local server."""
        return self._http.token

    def describe(self, name: str) -> ProblemDescription:
        """The problem as it is now."""
        record = self._http.json("GET", route("problems", segment("problem", name)))
        return ProblemDescription.from_json(record)

    def workers(self) -> list[dict[str, Any]]:
        """Each live worker's `name`, its `slots`, and how many of them are `busy`."""
        return list(self._http.json("GET", route("workers"))["workers"])

    def evaluation(self, id: str) -> Evaluation:
        query = {"id": segment("evaluation", id)}
        return self._listed(self._http.json("GET", route("evaluations"), params=query))[0]

    def evaluations(
        self,
        problem: str | None = None,
        *,
        state: str | None = None,
        reason: str | None = None,
        feasible: bool | None = None,
        fidelity: str | None = None,
        tag: str | None = None,
        batch: str | None = None,
        search: str | None = None,
        limit: int | None = None,
    ) -> Results:
        """The stored evaluations that match, oldest first; with `limit`, only the latest."""
        query: dict[str, Any] = {"problem": problem, "state": state, "reason": reason}
        query |= {"search": search}
        query |= {"feasible": feasible, "fidelity": fidelity, "tag": tag, "batch": batch}
        records: list[Evaluation] = []
        while limit is None or len(records) < limit:
            query["limit"] = _PAGE if limit is None else min(_PAGE, limit - len(records))
            given = {name: value for name, value in query.items() if value is not None}
            reply = self._http.json("GET", route("evaluations"), params=given)
            records += self._listed(reply)
            query["cursor"] = reply.get("next_cursor")
            if query["cursor"] is None:
                break
        return Results(reversed(records))

    def wait(
        self,
        evaluations: Iterable[Evaluation],
        *,
        wait_for: WaitFor = "all",
        timeout_s: float | None = None,
        progress: bool | OnProgress | None = None,
    ) -> Results:
        """The evaluations in the same order, once all, or any, have finished or the time is up."""
        if wait_for not in ("all", "any"):
            raise RequestError(f'wait_for is {wait_for!r}. Give "all" or "any".')
        given = list(evaluations)
        latest: dict[str, Evaluation] = {}
        with reporter(progress) as report:
            for news in self._tracker.follow(given, wait_for, report, timeout_s):
                latest |= {each.id: each for each in news}
                if wait_for == "any" and any(each.finished for each in news):
                    break
        return Results(latest.get(each.id, each) for each in given)

    def as_completed(
        self, evaluations: Iterable[Evaluation], *, progress: bool | OnProgress = False
    ) -> Iterator[Evaluation]:
        """Each evaluation as it finishes, whether done, failed or cancelled."""
        with reporter(progress) as report:
            for news in self._tracker.follow(evaluations, "any", report):
                yield from (each for each in news if each.finished)

    def cancel(self, evaluations: Evaluation | Iterable[Evaluation]) -> None:
        """Those that have finished are left as they are."""
        self._tracker.cancel([evaluations] if isinstance(evaluations, Evaluation) else evaluations)

    def artefact(self, evaluation: Evaluation | str, name: str) -> bytes:
        """One of `evaluation.artefacts`, such as "log"."""
        content = io.BytesIO()
        self._http.request("GET", artefact_route(_identity(evaluation), name), into=content)
        return content.getvalue()

    def download(
        self, evaluation: Evaluation | str, name: str, to: str | os.PathLike[str] = "."
    ) -> Path:
        """Writes an artefact to the file or existing folder `to`, and gives the file's path."""
        path = Path(to) / Path(name).name if Path(to).is_dir() else Path(to)
        with replacing(path) as file:
            self._http.request("GET", artefact_route(_identity(evaluation), name), into=file)
        return path

    def pictures(self, evaluation: Evaluation | str) -> dict[str, str]:
        """The caption of each picture that the evaluation has, by name; the main one is first."""
        return captions(self._http, _identity(evaluation))

    def picture(self, evaluation: Evaluation | str, name: str | None = None) -> Picture:
        """The main picture, or a named one. The server draws it now."""
        return fetch(self._http, _identity(evaluation), name)

    def close(self) -> None:
        """A local server ends too, so what it has not finished is cancelled."""
        try:
            if self._stop_server:
                self._tracker.abandon()
        finally:
            self._http.close()
            if self._stop_server:
                self._stop_server()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *details: object) -> None:
        try:
            if kind is not None:
                self._tracker.abandon()
        finally:
            self.close()

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy in another process shares the server, and does not own it."""
        return type(self), (self._http,)

    def __repr__(self) -> str:
        return f"<Client of {self.url}>"

    def _listed(self, reply: Mapping[str, Any]) -> list[Evaluation]:
        """With the names that the variables had then: the problem may have been edited since."""
        names = {fingerprint: tuple(each) for fingerprint, each in reply["variables"].items()}
        records = reply["evaluations"]
        return [Evaluation.received(r, names[r["fingerprint"]], self._http) for r in records]


def _identity(evaluation: Evaluation | str) -> str:
    return evaluation if isinstance(evaluation, str) else evaluation.id
