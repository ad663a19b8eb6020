"""Runs tuning's solves side by side, within its budget, and remembers them so that it resumes."""

import contextlib
import dataclasses
import hashlib
import math
import pickle
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Self, TypeVar

from foamwright.model import Reason
from foamwright.replacing import replacing
from foamwright_service.errors import Cancelled, Fault, Infeasible
from foamwright_service.fast.flow import Flow
from foamwright_service.fast.recipe import FastRecipe
from foamwright_service.foam import installation, solving
from foamwright_service.foam.controls import Controls
from foamwright_service.foam.runner import Run
from foamwright_service.foam.workspace import Workspace
from foamwright_service.problems.fidelity import Values
from foamwright_service.problems.problem import Problem
from foamwright_service.tuning.endings import OutOfTime
from foamwright_service.tuning.recording import trace_of
from foamwright_service.tuning.samples import Sample
from foamwright_service.tuning.survey import Survey
from foamwright_service.tuning.trace import Trace
from foamwright_service.worker.point import Point

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


class Trials:
    """`cpu_s` and `wall_s` limit this sitting. What an earlier one solved costs it nothing."""

    def __init__(
        self,
        problem: Problem,
        journal: Path,
        workers: int,
        cpu_s: float | None = None,
        wall_s: float | None = None,
    ) -> None:
        self.problem = problem
        self.fidelity = problem.fidelities["standard"]
        self.workers = workers
        self._installation = installation.require(problem)
        self._journal = journal
        self._cpu_s = cpu_s or math.inf
        self._wall_s = wall_s or math.inf
        self._began = time.monotonic()
        self._own_cpu_start = time.thread_time()
        self._costs: dict[str, float] = {}  # of every trial that this tuning rests on
        self._recalled: dict[str, float] = {}
        self._is_finishing = False
        self._cancel = threading.Event()
        self._deadline = threading.Timer(wall_s or 0, self._cancel.set)
        self._pool = ThreadPoolExecutor(workers)

    def __enter__(self) -> Self:
        self._journal.mkdir(mode=0o700, parents=True, exist_ok=True)
        if self._wall_s < math.inf:
            self._deadline.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._deadline.cancel()
        self._cancel.set()
        self._pool.shutdown(cancel_futures=True)

    @property
    def spent_cpu_s(self) -> float:
        """In all sittings. Only the thread that made this object may ask."""
        return sum(self._costs.values()) + time.thread_time() - self._own_cpu_start

    @property
    def cpu_s_left(self) -> float:
        """Of this sitting. Its time on the clock counts at the rate at which it has had CPU."""
        spent = self._spent_now_cpu_s
        elapsed = time.monotonic() - self._began
        rate = spent / elapsed if len(self._costs) > len(self._recalled) else 1.0
        return min(self._cpu_s - spent, (self._wall_s - elapsed) * rate)

    @property
    def cpu_s_granted(self) -> float:
        """At most."""
        return min(self._cpu_s, self._wall_s * self.workers)

    @property
    def _spent_now_cpu_s(self) -> float:
        return self.spent_cpu_s - sum(self._recalled.values())

    @contextlib.contextmanager
    def finishing(self) -> Iterator[None]:
        """For the last few solves, which may overrun the CPU budget rather than waste it all."""
        self._is_finishing = True
        try:
            yield
        finally:
            self._is_finishing = False

    def each(self, function: Callable[[_Item], _Result], items: Iterable[_Item]) -> list[_Result]:
        """Calls `function` for several items at once."""
        if self._spent_now_cpu_s > self._cpu_s and not self._is_finishing:
            raise OutOfTime
        try:
            return list(self._pool.map(function, items))
        except Cancelled:
            raise OutOfTime from None

    def as_written(self, sample: Sample) -> Trace:
        """Raises Fault if the case itself is broken."""

        def solve(workspace: Workspace, runs: list[Run]) -> None:
            point = Point(
                self.fidelity,
                self._installation,
                sample.design,
                None,
                sample.settings,
                workspace.folder / "case",
                runs=runs,
            )
            point.solve(workspace)

        return self._remembered(("as written", sample), solve, None, None)

    def by_recipe(
        self,
        purpose: object,
        sample: Sample,
        recipe: FastRecipe,
        like: Flow | None = None,
        cpu_s: float | None = None,
    ) -> Trace:
        """`purpose` tells it from other trials of this sample. Its flow takes the layout of
        `like` if it can."""

        def solve(workspace: Workspace, runs: list[Run]) -> None:
            values = self.values(sample)
            folder = workspace.folder / "case"
            runs.append(Run(self.fidelity, values, folder, workspace, self._installation, recipe))
            try:
                runs[-1].solve()
            except Fault as fault:  # The case ran as it was written, so the recipe is at fault.
                workspace.check_disk()
                raise Infeasible(Reason.DIVERGED, str(fault)) from fault

        trace = self._remembered((purpose, sample), solve, like, cpu_s)
        return dataclasses.replace(trace, least_sizes=recipe.stopping.least_sizes)

    def all_by_recipe(
        self, purpose: object, batch: list[Sample], recipe: FastRecipe, like: Flow | None
    ) -> list[Trace]:
        return self.each(lambda sample: self.by_recipe(purpose, sample, recipe, like), batch)

    def values(self, sample: Sample) -> Values:
        return self.fidelity.values(sample.design, sample.settings)

    def survey(self, sample: Sample, solved: Trace) -> Survey:
        with Workspace(self.fidelity.recipe.limits, self._cancel) as workspace:
            values = self.values(sample)
            folder = workspace.folder / "case"
            solver = Run(self.fidelity, values, folder, workspace, self._installation).prepare()
            controls = Controls(solver.case, solving.expander(solver, workspace))
            return Survey.of(self.fidelity, controls, solved)

    def _remembered(
        self,
        key: object,
        solve: Callable[[Workspace, list[Run]], None],
        like: Flow | None,
        cpu_s: float | None,
    ) -> Trace:
        name = hashlib.sha256(repr(key).encode()).hexdigest()[:32]
        path = self._journal / name
        if path.exists():
            trace: Trace = pickle.loads(path.read_bytes())
            if name not in self._costs:
                self._recalled[name] = trace.cpu_s
        else:
            trace = self._traced(solve, like, cpu_s)
            with replacing(path) as file:
                pickle.dump(trace, file)
        self._costs[name] = trace.cpu_s
        return trace

    def _traced(
        self, solve: Callable[[Workspace, list[Run]], None], like: Flow | None, cpu_s: float | None
    ) -> Trace:
        limits = self.fidelity.recipe.limits
        if cpu_s and cpu_s < limits.cpu_s:
            wall_s = limits.wall_s or 10 * limits.cpu_s + 30
            limits = limits.model_copy(update={"cpu_s": cpu_s, "wall_s": wall_s})
        runs: list[Run] = []
        against = None
        with Workspace(limits, self._cancel) as workspace:
            try:
                solve(workspace, runs)
            except Infeasible as verdict:
                against = verdict
            rule = self.fidelity.recipe.convergence
            return trace_of(runs[-1] if runs else None, against, workspace, rule, like)
