"""A problem on a server, as a function that an optimiser can call."""

import logging
import math
import os
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, Literal, TypedDict, Unpack

import numpy as np
from numpy.typing import NDArray

from foamwright._http import route
from foamwright._tracker import requests_of
from foamwright.errors import RequestError
from foamwright.evaluation import Evaluation
from foamwright.progress import OnProgress
from foamwright.results import Results
from foamwright.variables import Design, Designs, Floats, Variable, to_array, to_rows

if TYPE_CHECKING:
    from foamwright.client import Client

log = logging.getLogger("foamwright")

# `sample` gives up on a region that is smaller than about one part in this many.
_DRAWS_PER_DESIGN = 100_000


class Options(TypedDict, total=False):
    fidelity: str | None
    timeout_s: float | None  # of the solver's CPU time
    tag: str | None
    fresh: bool  # solve again, though the answer is stored


class Problem:
    """A design is a list or array in the order of `variables`, or a dict by their names.

    problem = client.problem("pitzdaily")
    result = problem.evaluate(problem.example)
    results = problem.evaluate_many(problem.sample(20, seed=0))

    `problem(x)` is the objective with its own sign. `problem.loss(x)` is always to be minimised.
    """

    def __init__(
        self,
        client: "Client",
        description: Mapping[str, Any],
        fidelity: str = "standard",
        timeout_s: float | None = None,
        tag: str | None = None,
        penalty: float | None = None,
    ) -> None:
        self.client = client
        self.fidelity, self.timeout_s, self.tag, self.penalty = fidelity, timeout_s, tag, penalty
        self.json = description
        self.name: str = description["name"]
        self.description: str = description["description"]
        self.fingerprint: str = description["fingerprint"]
        self.objective: str = description["objective"]
        self.sense: Literal["minimise", "maximise"] = description["sense"]
        self.sign = -1.0 if self.sense == "maximise" else 1.0  # loss = sign × objective
        self.outputs: list[str] = [output["name"] for output in description["outputs"]]
        self.fidelities: list[str] = description["fidelities"]
        self.example: list[Any] = description["example"]
        self.variables = tuple(map(Variable.from_json, description["variables"]))
        self.names = tuple(variable.name for variable in self.variables)
        self.lower: Floats = np.array([variable.lower for variable in self.variables], float)
        self.upper: Floats = np.array([variable.upper for variable in self.variables], float)
        self._alike = {self.fingerprint}  # versions that read a design as this one does
        self._has_warned = False

    def __call__(self, design: Design, penalty: float | None = None) -> float:
        """The objective. If infeasible, the penalty, or the worst value: inf, or −inf where the
        problem maximises."""
        return self._value(self.evaluate(design), penalty)

    def loss(self, design: Design, penalty: float | None = None) -> float:
        """`problem(x)`, negated where the problem maximises: what to hand to a minimiser."""
        return self.sign * self(design, penalty)

    def losses(self, results: Iterable[Evaluation], penalty: float | None = None) -> Floats:
        """The loss of each finished evaluation."""
        return np.array([self.sign * self._value(each, penalty) for each in results], float)

    def best(self, results: Iterable[Evaluation]) -> Evaluation | None:
        """The best feasible evaluation, if there is one."""
        feasible = (each for each in results if each.feasible)
        worst = self.sign * math.inf
        return min(feasible, key=lambda each: self.sign * self._value(each, worst), default=None)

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
        path, answers = route("problems", self.name, "admissible"), []
        for rows in requests_of(to_rows(designs, self.variables)):
            answers += self.client._http.json("POST", path, json={"designs": rows})["admissible"]
        return np.array(answers, dtype=bool)

    def sample(self, n: int, seed: int | np.random.Generator | None = None) -> Floats:
        """`n` uniform admissible designs, (n, d). For one seed, a larger `n` only adds rows."""
        if not isinstance(n, int | np.integer) or n < 0:
            raise RequestError(f"n is {n!r}. Give a whole number, 0 or more.")
        rng = np.random.default_rng(seed)
        discrete = np.array([variable.kind != "continuous" for variable in self.variables])
        kept, found, drawn = [np.empty((0, len(discrete)))], 0, 0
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
            found, drawn = found + len(kept[-1]), drawn + count
        return np.concatenate(kept)[:n]

    def to_array(self, designs: Designs) -> Floats:
        """The designs as the solver sees them, (n, d): options as numbers, integers rounded."""
        return to_array(to_rows(designs, self.variables), self.variables)

    def named(self, design: Design) -> dict[str, Any]:
        """The design as the solver sees it, by variable, with options by name."""
        named: dict[str, Any] = {}
        for each, value in zip(self.variables, self.to_array([design])[0].tolist(), strict=True):
            number = value if each.kind == "continuous" else int(value)
            named[each.name] = each.options[number] if each.options else number
        return named

    def read_designs(self, path: str | os.PathLike[str]) -> list[list[Any]]:
        """The designs in a CSV, TSV, JSON, JSON Lines, .npy or Parquet file, checked."""
        from foamwright.files.designs import read_designs

        return read_designs(path, self.variables)

    def __repr__(self) -> str:
        return f"<Problem {self.name}: {self.sense} {self.objective}, {len(self.names)} variables>"

    def _submit(self, designs: Designs, options: Options, hold: bool) -> Results:
        if unknown := sorted(options.keys() - Options.__optional_keys__):
            raise TypeError(f"Unknown option {unknown[0]}. Use fidelity, timeout_s, tag or fresh.")
        defaults = {"fidelity": self.fidelity, "timeout_s": self.timeout_s, "tag": self.tag}
        request: dict[str, Any] = {"problem": self.name}
        for name, value in [*defaults.items(), *options.items()]:
            if value is not None:
                request[name] = value.item() if isinstance(value, np.generic) else value
        if not 0 < (limit := request.get("timeout_s", 1)) < math.inf:
            raise RequestError(f"timeout_s is {limit}. Give a positive number of CPU seconds.")
        rows = to_rows(designs, self.variables)
        queued = Results(self.client._tracker.submit(request, rows, self.names, hold))
        if versions := {each.fingerprint for each in queued if each.fingerprint} - self._alike:
            if self.client.problem(self.name)._meaning() != self._meaning():
                self.client.cancel(queued)
                raise RequestError(
                    f"The variables or the sense of {self.name} have been edited. Get the problem "
                    f"again, with client.problem({self.name!r})."
                )
            self._alike |= versions
        return queued

    def _meaning(self) -> object:
        """What decides the place of each value in a design, and the sign of a loss."""
        return self.sense, [(each.name, each.kind, each.options) for each in self.variables]

    def _value(self, result: Evaluation, penalty: float | None) -> float:
        if result.problem != self.name:
            raise RequestError(f"Evaluation {result.id} is of {result.problem}, not {self.name}.")
        if result.state != "done":
            Results([result]).check()
            raise RequestError(
                f"Evaluation {result.id} is still {result.state}. Wait for it first."
            )
        penalty = self.penalty if penalty is None else penalty
        if result.objective is None:
            return self.sign * math.inf if penalty is None else float(penalty)
        is_beaten = penalty is not None and self.sign * penalty < self.sign * result.objective
        if is_beaten and not self._has_warned:
            self._has_warned = True
            log.warning(
                "%s is to %s, so the penalty %g ranks an infeasible design above a feasible one "
                "whose objective is %g.",
                *(self.name, self.sense, penalty, result.objective),
            )
        return float(result.objective)
