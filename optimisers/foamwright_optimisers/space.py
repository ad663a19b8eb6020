"""Where a method searches."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self, cast, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from foamwright.model import ProblemDescription, Variable, Variables
from foamwright.model.variables import Kind
from foamwright_optimisers.errors import OptimiserError, SettingError

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
Bools = NDArray[np.bool_]

_MOST_DRAWS = 1_000_000


def latin_hypercube(rng: np.random.Generator, n: int, lower: Floats, upper: Floats) -> Floats:
    """An (n, d) sample with one value in each of n strata of every axis."""
    strata = rng.permuted(np.tile(np.arange(n), (len(lower), 1)), axis=1).T
    return np.asarray(lower + (strata + rng.random(strata.shape)) / n * (upper - lower))


class Space:
    """A box, the kind of each variable, and what is known before a solver runs.

        space = Space([0, 0], [1, 7], kinds=["continuous", "categorical"])

    `constraint` maps an (n, d) array to n booleans. `cheaper` maps each cheaper fidelity that a
    proposal may name to its share of the cost of one evaluation. `objectives` and `limits` say
    how many objectives and margins the answer for a solved design has. `variables` are the
    problem's own where there is one, and otherwise x1, x2, ….
    """

    def __init__(
        self,
        lower: ArrayLike,
        upper: ArrayLike,
        kinds: Sequence[str] | None = None,
        constraint: Callable[[Floats], ArrayLike] | None = None,
        cheaper: Mapping[str, float] | None = None,
        *,
        objectives: int = 1,
        limits: int = 0,
    ) -> None:
        for name, count, least in (("objectives", objectives, 1), ("limits", limits, 0)):
            if not isinstance(count, int | np.integer) or count < least:
                raise SettingError(f"{name} is {count!r}. Give their number, {least} or more.")
        self.objectives = int(objectives)
        self.limits = int(limits)
        self.variables = _numbered_variables(lower, upper, kinds)
        self.lower = self.variables.lower
        self.upper = self.variables.upper
        self.span = self.upper - self.lower
        self.dimension = len(self.variables)
        self.kinds = tuple(variable.kind for variable in self.variables)
        self.discrete = self.variables.discrete
        self.categorical: Bools = np.array([kind == "categorical" for kind in self.kinds])
        self.constraint = constraint
        self.cheaper = dict(cheaper or {})

    @classmethod
    def from_description(
        cls,
        description: ProblemDescription | Mapping[str, Any],
        constraint: Callable[[Floats], ArrayLike] | None = None,
        cheaper: Mapping[str, float] | None = None,
    ) -> Self:
        """The space of a problem, from its description or the JSON of that."""
        if not isinstance(description, ProblemDescription):
            description = ProblemDescription.from_json(description)
        variables = description.variables
        space = cls(
            variables.lower,
            variables.upper,
            [variable.kind for variable in variables],
            constraint,
            cheaper,
            objectives=len(description.objectives),
            limits=len(description.subject_to),
        )
        space.variables = variables
        return space

    def clip(self, xs: Floats) -> Floats:
        return np.minimum(np.maximum(xs, self.lower), self.upper)

    def snap(self, xs: Floats) -> Floats:
        """The designs that points stand for: in the box, discrete values rounded, halves up."""
        return self.variables.rounded(self.clip(xs))

    def admissible(self, xs: Floats) -> Bools:
        """Which of the (n, d) points meet the known constraints. It costs no budget, but may
        cost a round trip to the service, so ask about many points at once."""
        if self.constraint is None or not len(xs):
            return np.ones(len(xs), bool)
        met = np.asarray(self.constraint(self.snap(xs)))
        # A g(x) that is meant to be at most 0 would otherwise count as true almost everywhere.
        if met.shape != (len(xs),) or not (met.dtype == bool or np.isin(met, (0, 1)).all()):
            raise SettingError(
                f"For designs of the shape {np.shape(xs)}, the constraint gave {met.dtype} of the "
                f"shape {met.shape}. Give True or False for each row, as `xs[:, 0] <= 1` does."
            )
        return met.astype(bool)

    def uniform(self, rng: np.random.Generator, n: int) -> Floats:
        """n uniform points of the box, admissible or not; every discrete value is as likely."""
        margin = 0.5 * self.discrete
        return self.clip(rng.uniform(self.lower - margin, self.upper + margin, (n, self.dimension)))

    def sample(self, rng: np.random.Generator, n: int, *, latin: bool = True) -> Floats:
        """n admissible points, from Latin hypercubes or uniform. They are not snapped."""
        kept = np.empty((0, self.dimension))
        size = n
        drawn = 0
        while len(kept) < n:
            if drawn >= _MOST_DRAWS:
                raise OptimiserError(
                    f"Only {len(kept)} of {drawn:,} random designs meet the known constraints. "
                    "Narrow the bounds, or choose variables that meet the constraints by design."
                )
            if latin:
                xs = latin_hypercube(rng, size, self.lower, self.upper)
            else:
                xs = self.uniform(rng, size)
            kept = np.vstack([kept, xs[self.admissible(xs)]])
            drawn += size
            size = min(4 * size, 10_000)
        return kept[:n]


def _numbered_variables(
    lower: ArrayLike, upper: ArrayLike, kinds: Sequence[str] | None
) -> Variables:
    """x1, x2, … with these bounds and kinds, if they are sound."""
    lowers = np.array(lower, float, ndmin=1)
    uppers = np.array(upper, float, ndmin=1)
    if lowers.shape != uppers.shape or lowers.ndim != 1 or not lowers.size:
        raise SettingError("Give one lower and one upper bound for each variable.")
    kinds = ["continuous"] * len(lowers) if kinds is None else kinds
    if len(kinds) != len(lowers) or not set(kinds).issubset(get_args(Kind)):
        raise SettingError("Give each variable a kind: continuous, integer or categorical.")
    variables = []
    for index, (low, high) in enumerate(zip(lowers.tolist(), uppers.tolist(), strict=True)):
        if not 0 < high - low < math.inf:
            raise SettingError(
                f"Variable {index} runs from {low:g} to {high:g}. "
                "Give finite bounds, the lower below the upper."
            )
        kind = cast(Kind, kinds[index])
        if kind != "continuous" and (low % 1 or high % 1):
            raise SettingError("An integer or categorical variable needs whole bounds.")
        variables.append(Variable(name=f"x{index + 1}", kind=kind, lower=low, upper=high))
    return Variables(variables)
