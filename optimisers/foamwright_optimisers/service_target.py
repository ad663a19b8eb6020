"""A problem of the service, as something for a run to evaluate."""

import statistics
import time
from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

import numpy as np

from foamwright.errors import DesignError, NotFound
from foamwright.evaluation import Evaluation
from foamwright.model import Record, State
from foamwright.progress import Notices, Progress
from foamwright.results import Results, in_order
from foamwright_optimisers.cheap import FUNCTIONS, cheap_problem
from foamwright_optimisers.design_problems import DESIGN_PROBLEMS
from foamwright_optimisers.errors import OptimiserError, SettingError
from foamwright_optimisers.queues import Queue, Task
from foamwright_optimisers.recording import stored_records
from foamwright_optimisers.runs import Run
from foamwright_optimisers.space import Bools, Floats
from foamwright_optimisers.targets import Target

if TYPE_CHECKING:
    from foamwright import Client

_CHEAP = (
    f"The cheap problems are {', '.join(FUNCTIONS)}, as in shifted-ackley-10; "
    f"and {', '.join(DESIGN_PROBLEMS)}."
)
_LONGEST_WAIT_S = 5.0
_REMEMBERED_TIMES = 20


class ServiceTarget:
    """A server's problem. `tag` labels the evaluations that it asks for.

    with foamwright.local() as client:
        run = drive(ServiceTarget(client, "pitzdaily"), Settings(budget=125))
    """

    def __init__(self, client: "Client", name: str, tag: str | None = None) -> None:
        self.client = client
        self.problem = client.problem(name, tag=tag)
        self.description = self.problem.info

    def admissible(self, designs: Floats) -> Bools:
        if self.description.all_admissible:  # A method asks about thousands at each step.
            return np.ones(len(designs), bool)
        return self.problem.admissible(designs)

    def evaluate(self, designs: Floats, fidelity: str) -> Iterator[Evaluation]:
        queued = self.problem.submit(designs, fidelity=fidelity)
        for evaluation in in_order(queued, self.client.as_completed(queued)):
            self.check(evaluation)
            yield evaluation

    def stored(self, fidelity: str, but: str | None = None) -> list[Record]:
        """The designs that have an answer under the present revision, oldest first.

        Those of the search `but` are left out.
        After an edit of only the objectives or limits, the server scores earlier outputs anew.
        """
        problem = self.description
        evaluations = self.client.evaluations(problem.name, state="done", fidelity=fidelity)
        evaluations = Results(each for each in evaluations if not but or each.search != but)
        present = {tuple(each.design) for each in evaluations if each.revision == problem.revision}
        earlier = {
            tuple(each.design): each.design
            for each in evaluations
            if tuple(each.design) not in present and self._fits(each)
        }
        if earlier:
            designs = list(earlier.values())
            evaluations += self.problem.submit(designs, fidelity=fidelity, stored_only=True)
        return stored_records(problem, evaluations)

    def _fits(self, evaluation: Evaluation) -> bool:
        """Whether its design, which may be of an earlier version, is one of the problem now."""
        try:
            self.description.variables.canonical([evaluation.design])
        except DesignError:
            return False
        return tuple(evaluation.variables) == self.description.variables.names

    def check(self, evaluation: Evaluation) -> None:
        """Raise unless a finished evaluation has an answer that compares with the others."""
        Results([evaluation]).check()
        if evaluation.revision != self.description.revision:
            raise OptimiserError(
                f"{self.description.name} was edited during the run, or its server was upgraded, "
                "so its answers no longer compare. Undo that and resume, or start afresh."
            )


class ServiceQueue(Queue):
    """The server's queue. The evaluations belong to the run's search.

    A run that resumes takes over the evaluations that it had asked for, finished or not, so that a
    kill neither loses an answer nor pays for one twice.
    """

    def __init__(self, target: ServiceTarget, run: Run, slots: Callable[[], int]) -> None:
        self._target = target
        self._search = run.search
        self._slots = slots
        self._solves_s: deque[float] = deque(maxlen=_REMEMBERED_TIMES)
        self._refills_s: deque[float] = deque(maxlen=_REMEMBERED_TIMES)
        self._collected_at: float | None = None
        self._log_notice = Notices()
        self._waiting: dict[Task, Evaluation] = {}
        self._left_over: dict[tuple[object, ...], Evaluation] = {}
        recorded = {record.id for record in run.records + run.confirmations}
        for each in target.client.evaluations(search=run.search):
            is_lost = each.state in (State.FAILED, State.CANCELLED)
            if each.id not in recorded and not is_lost and each.revision == run.problem.revision:
                self._left_over[each.fidelity, *each.design] = each

    def slots(self) -> int:
        """The search's share, and enough spare designs for the slots that come free meanwhile.

        A slot that comes free waits for the rest of one refill, and then for its own. By Little's
        law, slots × that wait / a solve's time are idle. With long solves that rounds to none.
        """
        share = self._slots()
        if not (self._solves_s and self._refills_s):
            return share
        idle = share * 2 * statistics.fmean(self._refills_s) / statistics.fmean(self._solves_s)
        return share + min(round(idle), share // 3)

    def add(self, tasks: list[Task]) -> None:
        new: dict[str, list[Task]] = defaultdict(list)
        for task in tasks:
            left_over = self._left_over.pop((task.fidelity, *task.design.tolist()), None)
            if left_over:
                self._waiting[task] = left_over
            else:
                new[task.fidelity].append(task)
        for fidelity, alike in new.items():
            designs = [task.design for task in alike]
            queued = self._target.problem.submit(designs, fidelity=fidelity, search=self._search)
            self._waiting.update(zip(alike, queued, strict=True))
        if self._collected_at is not None:
            self._refills_s.append(time.monotonic() - self._collected_at)

    def collect(self) -> None:
        latest = self._target.client.wait(
            self._waiting.values(), wait_for="any", timeout_s=_LONGEST_WAIT_S, progress=self._note
        )
        self._collected_at = time.monotonic()
        finished = [pair for pair in zip(self._waiting, latest, strict=True) if pair[1].finished]
        for task, evaluation in sorted(finished, key=lambda pair: pair[1].state is not State.DONE):
            del self._waiting[task]
            self._target.check(evaluation)
            task.result = evaluation
            self.notice = None
            if evaluation.wall_s and not evaluation.cached:
                self._solves_s.append(evaluation.wall_s)

    def _note(self, progress: Progress) -> None:
        self._log_notice(progress)
        self.notice = progress.notice or self.notice


def find_target(name: str, client: "Client | None", tag: str | None = None) -> Target:
    """The server's problem of that name if it has one, and else the cheap problem."""
    if client is not None:
        try:
            return ServiceTarget(client, name, tag)
        except NotFound as error:
            if cheap_problem(name) is None:
                error.args = (f"{error} {_CHEAP}",)
                raise
    target = cheap_problem(name)
    if target is None:
        raise SettingError(
            f"{name!r} is not a cheap problem, so it needs a client of a server. {_CHEAP}"
        )
    return target


def slots(client: "Client") -> int:
    """How many solves the server's workers can run at once; at least 1."""
    return max(1, sum(int(worker["slots"]) for worker in client.workers()))
