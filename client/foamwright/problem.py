"""A problem on a server, as a function that an optimiser can call."""

import logging
import math
import os
from collections.abc import Iterable
from typing import Any, TypedDict, Unpack

import numpy as np
from numpy.typing import NDArray

from foamwright._http import route
from foamwright._tracker import requests_of
from foamwright.connection import Connection
from foamwright.designs import Design, Designs, to_rows
from foamwright.errors import RequestError
from foamwright.evaluation import Evaluation
from foamwright.model import Floats, ProblemDescription, State, pareto
from foamwright.progress import OnProgress
from foamwright.results import Results

log = logging.getLogger("foamwright")

# `sample` gives up on a region that is smaller than about one part in this many.
_DRAWS_PER_DESIGN = 100_000


class Options(TypedDict, total=False):
    fidelity: str | None
    timeout_s: float | None  # of the solver's CPU time
    tag: str | None
    fresh: bool  # solve again, though the answer is stored
    stored_only: bool  # solve nothing, and leave out the designs that have no stored answer
    search: str | None  # for whoever runs a search: its id


class Problem:
    """A design is a list or array in the order of `variables`, or a dict by their names.

    problem = client.problem("pitzdaily")
    result = problem.evaluate(problem.example)
    results = problem.evaluate_many(problem.sample(20, seed=0))

    `problem(x)` is the objective with its own sign. `problem.loss(x)` is always to be minimised.
    """

    def __init__(
        self,
        client: Connection,
        info: ProblemDescription,
        fidelity: str = "standard",
        timeout_s: float | None = None,
        tag: str | None = None,
        penalty: float | None = None,
    ) -> None:
        self.client = client
        self.info = info
        self.fidelity = fidelity
        self.timeout_s = timeout_s
        self.tag = tag
        self.penalty = penalty
        self.name = info.name
        self.description = info.description
        self.fingerprint = info.fingerprint
        self.revision = info.revision
        self.objectives = info.objectives
        self.objective = info.objective
        self.sense = info.sense
        self.sign = info.signs[0]  # loss = sign × objective
        self.subject_to = info.subject_to
        self.outputs = [output.name for output in info.outputs]
        self.fidelities = info.fidelities
        self.example = info.example
        self.variables = info.variables
        self.names = info.variables.names
        self.lower = info.variables.lower
        self.upper = info.variables.upper
        self._alike = {self.fingerprint}  # versions that read a design as this one does
        self._has_warned = False

    @property
    def json(self) -> dict[str, Any]:
        return self.info.to_json()

    def __call__(self, design: Design, penalty: float | None = None) -> float:
        """The objective. If infeasible, the penalty, or the worst value: inf, or −inf where the
        problem maximises."""
        self.require_one_objective()
        return self._value(self.evaluate(design), penalty)

    def loss(self, design: Design, penalty: float | None = None) -> float:
        """`problem(x)`, negated where the problem maximises: what to hand to a minimiser."""
        return self.sign * self(design, penalty)

    def losses(self, results: Iterable[Evaluation], penalty: float | None = None) -> Floats:
        """The loss of each finished evaluation: (n,), or (n, m) with several objectives."""
        if len(self.objectives) > 1:
            rows = [self._values(each, penalty) for each in results]
            values = np.array(rows, float).reshape(-1, len(self.objectives))
            return np.asarray(values * self.info.signs)
        return np.array([self.sign * self._value(each, penalty) for each in results], float)

    def best(self, results: Iterable[Evaluation]) -> Evaluation | None:
        """The best feasible evaluation, if there is one."""
        self.require_one_objective()
        feasible = (each for each in results if each.feasible)
        worst = self.sign * math.inf
        return min(feasible, key=lambda each: self.sign * self._value(each, worst), default=None)

    def front(self, results: Iterable[Evaluation]) -> Results:
        """The feasible evaluations that no other matches in every objective and beats in one."""
        feasible = [each for each in results if each.feasible]
        losses = self.losses(feasible, math.nan).reshape(len(feasible), len(self.objectives))
        return Results(feasible[index] for index in pareto.front(losses))

    def evaluate(self, design: Design, **options: Unpack[Options]) -> Evaluation:
        """Waits for the verdict. Raises EvaluationFailed if there is none."""
        return self.evaluate_many([design], **options)[0]

    def evaluate_many(
        self,
        designs: Designs,
        *,
        progress: bool | OnProgress | None = None,
        check: bool = True,
        **options: Unpack[Options],
    ) -> Results:
        """Evaluates any number of designs in parallel, and gives the results in order.

        If some end with no verdict, it waits for the rest and then raises EvaluationFailed, which
        holds all the results. `check=False` returns them instead.
        """
        queued = self._submit(designs, options, hold=True)
        results = self.client.wait(queued, progress=progress)
        return results.check() if check else results

    def submit(self, designs: Designs, **options: Unpack[Options]) -> Results:
        """Queues the designs and returns at once. See `client.wait` and `client.as_completed`."""
        return self._submit(designs, options, hold=False)

    def admissible(self, designs: Designs) -> NDArray[np.bool_]:
        """Which designs meet the known constraints. It runs no solver and stores nothing."""
        path = route("problems", self.name, "admissible")
        answers = []
        for rows in requests_of(to_rows(designs, self.variables)):
            answers += self.client._http.json("POST", path, json={"designs": rows})["admissible"]
        return np.array(answers, dtype=bool)

    def sample(self, n: int, seed: int | np.random.Generator | None = None) -> Floats:
        """`n` uniform admissible designs, (n, d). For one seed, a larger `n` only adds rows."""
        if not isinstance(n, int | np.integer) or n < 0:
            raise RequestError(f"n is {n!r}. Give a whole number, 0 or more.")
        rng = np.random.default_rng(seed)
        discrete = self.variables.discrete
        kept = [np.empty((0, len(discrete)))]
        found = drawn = 0
        while found < n:
            if drawn >= _DRAWS_PER_DESIGN * (found + 1):
                raise RequestError(
                    f"Only {found} of {drawn} random designs of {self.name} meet its known "
                    "constraints. Narrow the variables' bounds, or choose the designs yourself."
                )
            count = min(int(1.2 * (n - found) * (drawn + 1) / (found + 1)) + 16, 10_000)
            steps = rng.random((count, len(discrete))) * (self.upper - self.lower + discrete)
            draws = np.minimum(self.lower + np.where(discrete, np.floor(steps), steps), self.upper)
            kept.append(draws[self.admissible(draws)])
            found += len(kept[-1])
            drawn += count
        return np.concatenate(kept)[:n]

    def to_array(self, designs: Designs) -> Floats:
        """The designs as the solver sees them, (n, d): options as numbers, integers rounded."""
        return self.variables.canonical(to_rows(designs, self.variables))

    def named(self, design: Design) -> dict[str, Any]:
        """The design as the solver sees it, by variable, with options by name."""
        return self.variables.named(self.to_array([design])[0])

    def read_designs(self, path: str | os.PathLike[str]) -> list[list[Any]]:
        """The designs in a CSV, TSV, .xlsx, JSON, JSON Lines, .npy or Parquet file, checked."""
        from foamwright.files.designs import read_designs

        return read_designs(path, self.variables)

    def __repr__(self) -> str:
        return f"<Problem {self.name}: {self.info.aim}, {len(self.names)} variables>"

    def _submit(self, designs: Designs, options: Options, hold: bool) -> Results:
        unknown = sorted(options.keys() - Options.__optional_keys__)
        if unknown:
            raise TypeError(f"Unknown option {unknown[0]}. Use fidelity, timeout_s, tag or fresh.")
        defaults = {"fidelity": self.fidelity, "timeout_s": self.timeout_s, "tag": self.tag}
        request: dict[str, Any] = {"problem": self.name}
        for name, value in [*defaults.items(), *options.items()]:
            if value is not None:
                request[name] = value.item() if isinstance(value, np.generic) else value
        limit = request.get("timeout_s", 1)
        if not 0 < limit < math.inf:
            raise RequestError(f"timeout_s is {limit}. Give a positive number of CPU seconds.")
        rows = to_rows(designs, self.variables)
        queued = Results(self.client._tracker.submit(request, rows, self.names, hold))
        versions = {each.fingerprint for each in queued} - self._alike
        if versions:
            if _meaning(self.client.describe(self.name)) != _meaning(self.info):
                self.client.cancel(queued)
                raise RequestError(
                    f"The variables or the sense of {self.name} have been edited. Get the problem "
                    f"again, with client.problem({self.name!r})."
                )
            self._alike |= versions
        return queued

    def require_one_objective(self) -> None:
        if len(self.objectives) > 1:
            raise RequestError(
                f"{self.name} has {len(self.objectives)} objectives, so no one number ranks its "
                "designs. Use evaluate(x).objectives, losses(results) or front(results)."
            )

    def _values(self, result: Evaluation, penalty: float | None) -> list[float]:
        """Every objective. If infeasible, the penalty for each, or else the worst values."""
        self._require_verdict(result)
        if result.feasible:
            return result.objectives
        return self.info.penalised(self.penalty if penalty is None else penalty, math.inf)

    def _require_verdict(self, result: Evaluation) -> None:
        if result.problem != self.name:
            raise RequestError(f"Evaluation {result.id} is of {result.problem}, not {self.name}.")
        if result.state != State.DONE:
            Results([result]).check()
            raise RequestError(
                f"Evaluation {result.id} is still {result.state}. Wait for it first."
            )

    def _value(self, result: Evaluation, penalty: float | None) -> float:
        [value] = self._values(result, penalty)
        penalty = self.penalty if penalty is None else penalty
        is_beaten = penalty is not None and self.sign * penalty < self.sign * value
        if is_beaten and not self._has_warned:
            self._has_warned = True
            log.warning(
                "%s is to %s, so the penalty %g ranks an infeasible design above a feasible one "
                "whose objective is %g.",
                *(self.name, self.sense, penalty, value),
            )
        return float(value)


def _meaning(info: ProblemDescription) -> object:
    """What decides the place of each value in a design, and the signs of the losses."""
    return info.signs, [(each.name, each.kind, each.options) for each in info.variables]
