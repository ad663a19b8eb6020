"""Runs tuning's solves side by side, within its budget, and remembers them so that it resumes."""

import dataclasses
import hashlib
import math
import pickle
import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Self, TypeVar

import numpy as np

from foamwright.model import Reason
from foamwright.replacing import replacing
from foamwright_service.errors import Cancelled, Fault, Infeasible
from foamwright_service.fast import stopping
from foamwright_service.fast.flow import Flow, read_flow
from foamwright_service.fast.parts import parts_of
from foamwright_service.fast.recipe import FastRecipe
from foamwright_service.foam import installation, solving
from foamwright_service.foam.controls import Controls
from foamwright_service.foam.runner import Run
from foamwright_service.foam.watch import Watch
from foamwright_service.foam.workspace import Workspace
from foamwright_service.problems.problem import Problem
from foamwright_service.tuning.samples import Sample
from foamwright_service.tuning.survey import Survey
from foamwright_service.tuning.trace import Trace
from foamwright_service.worker.point import Point

_NOISE_HEADROOM = 100
_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


class NothingHelps(Exception):
    """The message says why."""


class OutOfTime(Exception):
    """The budget ended before tuning did. What was solved is remembered."""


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
        self.is_limited = bool(cpu_s or wall_s)
        self._installation = installation.require(problem)
        self._journal = journal
        self._cpu_s = cpu_s or math.inf
        self._wall_s = wall_s or math.inf
        self._began = time.monotonic()
        self._own_cpu_start = time.thread_time()
        self._costs: dict[str, float] = {}  # of every trial that this tuning rests on
        self._recalled: dict[str, float] = {}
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
        spent = self.spent_cpu_s - sum(self._recalled.values())
        elapsed = time.monotonic() - self._began
        rate = spent / elapsed if len(self._costs) > len(self._recalled) else 1.0
        return min(self._cpu_s - spent, (self._wall_s - elapsed) * rate)

    @property
    def cpu_s_granted(self) -> float:
        """At most."""
        return min(self._cpu_s, self._wall_s * self.workers)

    def each(self, function: Callable[[_Item], _Result], items: Iterable[_Item]) -> list[_Result]:
        """Calls `function` for several items at once."""
        if self.spent_cpu_s - sum(self._recalled.values()) > self._cpu_s:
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
            values = self.fidelity.values(sample.design, sample.settings)
            folder = workspace.folder / "case"
            runs.append(Run(self.fidelity, values, folder, workspace, self._installation, recipe))
            try:
                runs[-1].solve()
            except Fault as fault:  # The case ran as it was written, so the recipe is at fault.
                workspace.check_disk()
                raise Infeasible(Reason.DIVERGED, str(fault)) from fault

        trace = self._remembered((purpose, sample), solve, like, cpu_s)
        return dataclasses.replace(trace, least_sizes=recipe.stopping.least_sizes)

    def survey(self, sample: Sample, solved: Trace) -> Survey:
        with Workspace(self.fidelity.recipe.limits, self._cancel) as workspace:
            values = self.fidelity.values(sample.design, sample.settings)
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
        failure = None
        has_fields = True
        with Workspace(limits, self._cancel) as workspace:
            try:
                solve(workspace, runs)
            except Infeasible as against:
                failure = f"{against.reason}: {against.evidence}"
                has_fields = against.reason == Reason.NOT_CONVERGED
            solve_cpu_s = workspace.cpu_s
            watch = runs[-1].watch if runs else None
            done = watch.log.iterations if watch else []
            read = [done[number - 1] for number in watch.numbers] if watch else []
            equations = list(read[-1].residuals) if read else []
            history = watch.history if watch else {}
            flow = None
            if has_fields and read:
                parts = parts_of(runs[-1].case, runs[-1].is_decomposed)
                flow = read_flow(parts, equations, like)
            return Trace(
                failure=failure,
                is_meshed=watch is not None,
                is_steady=not (watch and watch.plan.is_transient),
                cpu_s=workspace.cpu_s,
                history={name: np.array(values, float) for name, values in history.items()},
                residuals=np.array([stopping.typical(each.residuals) for each in read]),
                solver_s=np.array([each.execution_s for each in read]),
                overhead_s=solve_cpu_s - max((each.execution_s for each in done), default=0),
                iterations=watch.iterations if watch else 0,
                equations=equations,
                least_sizes=self._least_sizes(watch) if watch and read else {},
                flow=flow,
            )

    def _least_sizes(self, watch: Watch) -> dict[str, float]:
        """An output that is as good as zero, such as the lift of a symmetric body, never settles
        to a share of itself. It is held to the same distance as the default rule allows it."""
        rule = self.fidelity.recipe.convergence
        allowed = watch.allowances()
        sizes = {}
        for name, values in watch.history.items():
            recent = np.array(values[-max(2, len(values) // 10) :], float)
            swing = np.ptp(recent, axis=0).max()
            is_noise = watch.answer is not None and swing >= np.abs(recent[-1]).max() / 2
            noise = _NOISE_HEADROOM * swing if is_noise else 0.0
            sizes[name] = float(max(rule.absolute, allowed.get(name, 0), noise) / rule.tolerance)
        return {name: size for name, size in sizes.items() if size}
