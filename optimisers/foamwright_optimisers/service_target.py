"""A problem of the service, as something for a run to evaluate."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from foamwright.errors import NotFound
from foamwright.results import Results, in_order
from foamwright_optimisers.cheap import FUNCTIONS, cheap_problem
from foamwright_optimisers.errors import OptimiserError, SettingError
from foamwright_optimisers.space import Bools, Floats
from foamwright_optimisers.targets import Evaluation, Target

if TYPE_CHECKING:
    from foamwright import Client

_CHEAP = f"The cheap problems are {', '.join(FUNCTIONS)}, as in shifted-ackley-10."


class ServiceTarget:
    """A server's problem. `tag` labels the evaluations that it asks for.

    with foamwright.local() as client:
        run = drive(ServiceTarget(client, "pitzdaily"), Settings(budget=125))
    """

    def __init__(self, client: "Client", name: str, tag: str | None = None) -> None:
        self.client, self.problem = client, client.problem(name, tag=tag)
        self.description = dict(self.problem.json)

    def admissible(self, designs: Floats) -> Bools:
        return self.problem.admissible(designs)

    def evaluate(self, designs: Floats, fidelity: str) -> Iterator[Evaluation]:
        if len(designs) == 1:  # one round trip, not two
            queued = self.problem.evaluate_many(designs, fidelity=fidelity, progress=False)
        else:
            queued = self.problem.submit(designs, fidelity=fidelity)
        for result in in_order(queued, self.client.as_completed(queued)):
            Results([result]).check()
            if result.fingerprint != self.problem.fingerprint:
                raise OptimiserError(
                    f"{self.problem.name} was edited during the run, so its answers no longer "
                    "compare. Undo the edit and resume, or start afresh."
                )
            yield result.to_json()


def find_target(name: str, client: "Client | None", tag: str | None = None) -> Target:
    """The server's problem of that name if it has one, and else the cheap problem."""
    if client is not None:
        try:
            return ServiceTarget(client, name, tag)
        except NotFound as error:
            if cheap_problem(name) is None:
                error.args = (f"{error} {_CHEAP}",)
                raise
    if (target := cheap_problem(name)) is None:
        raise SettingError(
            f"{name!r} is not a cheap problem, so it needs a client of a server. {_CHEAP}"
        )
    return target


def slots(client: "Client") -> int:
    """How many solves the server's workers can run at once; at least 1."""
    return max(1, sum(int(worker["slots"]) for worker in client.workers()))
