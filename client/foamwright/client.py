"""The front door to a server."""

import logging
from typing import Any

from foamwright import search
from foamwright._http import route
from foamwright.connection import Connection
from foamwright.designs import to_rows
from foamwright.model import ProblemDescription
from foamwright.problem import Problem
from foamwright.search import Search

log = logging.getLogger("foamwright")


class Client(Connection):
    """What `connect` and `local` give. Threads may share it.

    with foamwright.connect("http://localhost:8000") as client:
        result = client.problem("pitzdaily").evaluate(design)
        print(client.artefact(result, "log").decode())

    Ctrl-C in a wait cancels what this client queued and is waiting for. So does an exception that
    leaves the `with` block. The server stops a solver only when nobody else needs it.
    """

    def problems(self) -> list[Problem]:
        reply = self._http.json("GET", route("problems"))
        for name, mistake in reply["broken"].items():
            log.warning("Problem %s does not load. %s", name, mistake)
        return [Problem(self, ProblemDescription.from_json(each)) for each in reply["problems"]]

    def problem(
        self,
        name: str,
        *,
        fidelity: str = "standard",
        timeout_s: float | None = None,
        tag: str | None = None,
        penalty: float | None = None,
    ) -> Problem:
        """The options are defaults for the problem's calls, so `problem(x)` honours them too."""
        return Problem(self, self.describe(name), fidelity, timeout_s, tag, penalty)

    def search(self, problem: str, budget: int, **settings: Any) -> Search:
        """Has the server run a search, which outlives this client. Returns at once.

        `settings` are those of `POST /v1/searches`, such as `method`, `seed` and `start`.
        """
        if settings.get("start") is not None:
            settings["start"] = to_rows(settings["start"], self.describe(problem).variables)
        return search.start(self._http, {"problem": problem, "budget": budget, **settings})

    def get_search(self, id: str) -> Search:
        return search.fetch(self._http, id)

    def searches(self, problem: str | None = None, *, state: str | None = None) -> list[Search]:
        """Newest first. `refresh` fetches the details of one, such as its front."""
        return search.listed(self._http, {"problem": problem, "state": state})
