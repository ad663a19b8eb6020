"""The loop that spends a budget, for `optimise`, for studies and for the server alike."""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from foamwright.model import Activity, Evaluation, Origin, Reason, Record, Result
from foamwright_optimisers.confirming import MOST_RUNNERS_UP, to_confirm
from foamwright_optimisers.conversation import Conversation
from foamwright_optimisers.errors import OptimiserError
from foamwright_optimisers.journal import Follower, Status
from foamwright_optimisers.queues import Queue, Task
from foamwright_optimisers.recording import record_of
from foamwright_optimisers.runs import Asked, Ended, Run
from foamwright_optimisers.space import Floats
from foamwright_optimisers.targets import Target
from foamwright_optimisers.visited import Visited

_MOST_REFUSALS_IN_A_ROW = 20_000
_MOST_REPEATS_IN_A_ROW = 1000
#: A design is proposed in ignorance of those under way, so a run needs several rounds to learn.
_LEAST_ROUNDS = 4


class Loop:
    """Asks the method, has the queue solve its designs, and tells it the answers.

    In step, it asks for a batch or a generation, and tells the answers in the order of asking, so
    the settings decide the run. In parallel, it asks whenever a slot is free, and tells each answer
    as it comes. The followers see every entry before the designs that result from it are queued.
    """

    def __init__(
        self,
        target: Target,
        run: Run,
        conversation: Conversation,
        queue: Queue,
        followers: Sequence[Follower],
        on_evaluation: Callable[[Evaluation], None] | None = None,
    ) -> None:
        self._target = target
        self._run = run
        self._conversation = conversation
        self._optimiser = conversation.optimiser
        self._queue = queue
        self._followers = followers
        self._on_evaluation = on_evaluation
        self._is_in_step = run.settings.parallel == 1 or self._optimiser.generational
        self._activity: Activity = "searching"
        self._under_way: list[Task] = []
        self._is_method_waiting = False
        self._refusals_in_a_row = 0
        self._repeats_in_a_row = 0
        exact = getattr(target, "exact", False)
        self._known: dict[str, Visited[Task]] = defaultdict(
            lambda: Visited(self._optimiser.space, exact=exact)
        )
        for record in run.records:
            self._remember(record)

    def learn(self, stored: Iterable[Record]) -> None:
        """Show the method evaluations that were made before the run, unless it knows them."""
        seen = self._designs()
        for record in stored:
            if tuple(record.design) not in seen:
                self._remember(record)
                self._conversation.tell(record)
                self._run.add(record)

    def search(self, unanswered: list[Task], first: Iterable[tuple[Floats, Origin]]) -> None:
        """Spend the budget, beginning with what a replay left, and with the `first` designs."""
        self._start(self._affordable([*self._first_tasks(first), *unanswered]))
        while True:
            self._start(self._proposals())
            if not self._under_way:
                return
            self._settle_some()

    def confirm(self) -> None:
        for round_number in range(1 + MOST_RUNNERS_UP):
            done = [each.design for each in self._run.confirmations]
            self._under_way = [
                Task(np.array(record.design), "reference", 0.0, Origin.CONFIRMATION)
                for record in to_confirm(self._run, round_number)
                if record.design not in done
            ]
            if self._under_way:
                self._activity = "confirming"
                self._publish()
                self._queue.add(self._under_way)
            while self._under_way:
                self._settle_some()

    def end(self) -> None:
        self._run.add(Ended(self._optimiser.measures()))
        self._publish()

    def _first_tasks(self, first: Iterable[tuple[Floats, Origin]]) -> list[Task]:
        fidelity = self._run.settings.fidelity
        seen = self._designs()
        tasks = []
        for design, origin in first:
            if tuple(design) not in seen:
                seen.add(tuple(design))
                tasks.append(Task(design, fidelity, 1.0, origin))
        return tasks

    def _designs(self) -> set[tuple[float, ...]]:
        """Those that the run has at its own fidelity. A user's design must equal one to be it."""
        fidelity = self._run.settings.fidelity
        return {tuple(each.design) for each in self._run.records if each.fidelity == fidelity}

    def _affordable(self, tasks: list[Task]) -> list[Task]:
        left = self._run.settings.budget - self._run.spent
        totals = np.cumsum([task.cost for task in tasks]).round(9)
        return tasks[: np.searchsorted(totals, round(left, 9), "right")]

    def _proposals(self) -> list[Task]:
        """As many new designs as there is room for."""
        if self._is_method_waiting or self._repeats_in_a_row >= _MOST_REPEATS_IN_A_ROW:
            return []
        if self._is_in_step:
            return [] if self._under_way else self._conversation.ask(self._conversation.batch)
        room = self._slots() - len(self._under_way)
        # The method does not know that some of its budget is promised to the user's designs.
        promised = sum(task.cost for task in self._under_way if task.proposal is None)
        if promised:
            room = min(room, math.floor(self._optimiser.remaining - promised))
        if room < 1 or self._optimiser.remaining <= 0:
            return []
        tasks = self._conversation.ask(room)
        self._run.add(Asked(room))
        self._is_method_waiting = not tasks
        return tasks

    def _slots(self) -> int:
        settings = self._run.settings
        if settings.parallel != "auto":
            return settings.parallel
        return max(1, min(self._queue.slots(), settings.budget // _LEAST_ROUNDS))

    def _start(self, tasks: list[Task]) -> None:
        """Queue those that need a solver: neither refused by a known constraint, nor repeats."""
        if not tasks:
            return
        counts_calls = self._run.settings.count == "calls"
        admitted = self._target.admissible(np.array([task.design for task in tasks]))
        to_solve = []
        for task, is_admitted in zip(tasks, admitted, strict=True):
            known = self._known[task.fidelity]
            twin = known.get(task.design) if task.proposal and not counts_calls else None
            if not is_admitted:
                task.result = Result(reason=Reason.OUT_OF_REGION)
                task.cost = task.cost if counts_calls else 0.0
            elif twin:
                task.twin = twin
                task.cost = 0.0
                task.origin = Origin.REPEAT
            else:
                known.add(task.design, task)
                to_solve.append(task)
        self._under_way += tasks
        if to_solve:
            self._publish()
            self._queue.add(to_solve)

    def _settle_some(self) -> None:
        try:
            if not self._ready():
                self._queue.collect()
        finally:  # A fault must not lose the answers that came with it.
            self._settle_ready()

    def _settle_ready(self) -> None:
        try:
            for task in self._ready():
                self._under_way.remove(task)
                self._settle(task)
        finally:
            self._publish()

    def _ready(self) -> list[Task]:
        """The tasks whose answers may be told now."""
        ready = []
        for task in self._under_way:
            if task.outcome:
                ready.append(task)
            elif self._is_in_step:
                break
        return ready

    def _settle(self, task: Task) -> None:
        result = task.outcome
        assert result is not None
        record = record_of(
            result,
            design=task.design.tolist(),
            fidelity=task.fidelity,
            cost=task.cost,
            origin=task.origin,
        )
        self._run.add(record)
        started = time.thread_time()
        if task.origin is not Origin.CONFIRMATION:
            self._conversation.tell(record, task)
        if task.proposal:
            record.own_s = task.own_s + time.thread_time() - started
            record.notes = dict(task.proposal.notes)
        task.result = record  # It is smaller, and is kept for as long as the run lasts.
        self._is_method_waiting = False
        if self._on_evaluation and isinstance(result, Evaluation) and not task.twin:
            self._on_evaluation(result)
        self._count_free(record)

    def _count_free(self, record: Record) -> None:
        """Designs that cost nothing could otherwise keep a run going for ever."""
        if record.cost:
            self._refusals_in_a_row = 0
            self._repeats_in_a_row = 0
        elif record.origin is Origin.REPEAT:
            self._repeats_in_a_row += 1
        elif record.origin is Origin.METHOD:
            self._refusals_in_a_row += 1
        if self._refusals_in_a_row > _MOST_REFUSALS_IN_A_ROW:
            raise OptimiserError(
                f"The known constraints refused {_MOST_REFUSALS_IN_A_ROW:,} designs in a row from "
                f"{self._run.label}. Narrow the bounds, or try another method."
            )

    def _remember(self, record: Record) -> None:
        if record.origin is not Origin.REPEAT:
            design = np.array(record.design)
            task = Task(design, record.fidelity, record.cost, record.origin, result=record)
            self._known[record.fidelity].add(design, task)

    def _publish(self) -> None:
        status = Status(self._activity, len(self._under_way), self._queue.notice)
        for follower in self._followers:
            follower(self._run, status)
