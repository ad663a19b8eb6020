"""The front door to a server."""

import logging

from foamwright._http import route
from foamwright.connection import Connection
from foamwright.model import ProblemDescription
from foamwright.problem import Problem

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
