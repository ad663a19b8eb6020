"""A search on a server, to follow, stop and extend."""

import math
import time
import uuid
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from foamwright import model
from foamwright._http import Http, route, segment
from foamwright.connection import Connection

_HOLD_S = 30.0


@dataclass(kw_only=True, repr=False)
class Search(model.Search):
    """The search as it stood when it was last fetched. Each method but `history` fetches it anew.

    search = client.search("pitzdaily", budget=125)
    print(search.wait().leader.objective)
    """

    if TYPE_CHECKING:  # It is no field, and so is neither compared nor part of the JSON.
        _http: Http = field(init=False)

    @classmethod
    def received(cls, record: Mapping[str, Any], http: Http) -> Self:
        search = cls.from_json(record)
        search._http = http
        return search

    def refresh(self) -> Self:
        return self._update("GET")

    def wait(self, timeout_s: float | None = None) -> Self:
        """Until it has ended, or the time is up. Ctrl-C ends the wait, and not the search."""
        deadline = time.monotonic() + (math.inf if timeout_s is None else timeout_s)
        while True:
            left_s = max(0.0, deadline - time.monotonic())
            self._update("GET", params={"wait_s": round(min(left_s, _HOLD_S), 3)})
            if self.finished or time.monotonic() >= deadline:
                return self

    def stop(self) -> Self:
        """Cancels its unfinished evaluations, and keeps what it has found."""
        return self._update("DELETE")

    def extend(self, budget: int | None = None) -> Self:
        """Raises the budget to this total. Without one, it resumes a stopped or failed search."""
        return self._update("PATCH", json={} if budget is None else {"budget": int(budget)})

    def history(self, after: int = 0, designs: bool = False) -> dict[str, Any]:
        """Columns with a value for each design. Pass `next` as `after` to get only the newer."""
        path = route("searches", self.id, "history")
        return dict(self._http.json("GET", path, params={"after": after, "designs": designs}))

    def entries(self) -> list[dict[str, Any]]:
        """Its whole journal, which `foamwright_optimisers.fetch_run` turns into a run."""
        return list(self._http.json("GET", route("searches", self.id, "entries"))["entries"])

    def _update(self, method: str, **options: Any) -> Self:
        record = self._http.json(method, route("searches", self.id), **options)
        vars(self).update(vars(self.from_json(record)))
        return self


def start(http: Http, request: Mapping[str, Any]) -> Search:
    headers = {"Idempotency-Key": uuid.uuid4().hex}
    body = {
        name: value.item() if isinstance(value, np.generic) else value
        for name, value in request.items()
        if value is not None
    }
    return Search.received(http.json("POST", route("searches"), json=body, headers=headers), http)


def fetch(http: Http, id: str) -> Search:
    return Search.received(http.json("GET", route("searches", segment("search", id))), http)


def listed(http: Http, filters: Mapping[str, str | None]) -> list[Search]:
    query = {name: value for name, value in filters.items() if value is not None}
    found = []
    while True:
        reply = http.json("GET", route("searches"), params=query)
        found += [Search.received(record, http) for record in reply["searches"]]
        if reply["next_cursor"] is None:
            return found
        query["cursor"] = reply["next_cursor"]


class SearchLease:
    """The right to write a search's journal, which `foamwright_optimisers` holds while it runs."""

    def __init__(self, connection: Connection, search: str, holder: str) -> None:
        self.search = search
        self._http = connection._http
        self._holder = holder

    @classmethod
    def begin(cls, connection: Connection, request: Mapping[str, Any]) -> Self:
        """Lists a search that this client runs."""
        holder = uuid.uuid4().hex
        search = start(connection._http, {**request, "holder": holder})
        return cls(connection, search.id, holder)

    def send(self, news: bytes, patience_s: float | None = None) -> int:
        """Posts new entries and a summary, as JSON. Gives the search's share of the slots."""
        reply = self._http.json(
            "POST",
            route("searches", self.search, "entries"),
            content=news,
            headers={"Foamwright-Holder": self._holder},
            patience_s=patience_s,
        )
        return int(reply["slots"])
