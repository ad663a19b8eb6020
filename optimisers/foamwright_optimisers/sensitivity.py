"""Which variables matter to an output, from designs that are solved already.

The default method's Gaussian process is fitted to each output, tested on designs that it has not
seen, and then stands in for the solver in a variance decomposition.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist
from threadpoolctl import threadpool_limits

from foamwright_optimisers.default.cube import Cube
from foamwright_optimisers.default.process import Process
from foamwright_optimisers.default.warps import TwoSidedWarp
from foamwright_optimisers.errors import SettingError
from foamwright_optimisers.space import Floats, Ints, Space

Trust = Literal["good", "fair", "poor", "none"]

#: The least R² for each word.
_TRUST: dict[Trust, float] = {"good": 0.9, "fair": 0.7, "poor": 0.3}
_LEAST_DESIGNS = 8
#: The most designs that are looked at, and the most of those that a model is fitted to.
_MOST_CHOSEN = 1500
_MOST_FITTED = 250
#: Of designs nearer than this share of the diagonal of all, only one is looked at.
_CROWDED = 0.02
#: Folds are held out in turn, until so many designs have been predicted.
_FOLDS = 5
_ENOUGH_PREDICTED = 80
#: About so many predictions estimate the indices of one output.
_PREDICTIONS = 30_000


@dataclass(frozen=True)
class Sensitivity:
    """What the designs say about one output. `dataclasses.asdict` gives JSON."""

    output: str
    #: How many designs have a value of it.
    designs: int
    #: The share of its variance that the model predicts for designs which it was not fitted to.
    #: None if there are too few designs, or if the output never changes.
    r2: float | None = None
    trust: Trust = "none"
    #: Each variable's total Sobol index: the share of the variance in which it has a part, alone or
    #: with others, so they may add up to more than 1. Empty where there is no trust.
    shares: list[float] = field(default_factory=list)
    #: For each variable, 1 if the output rises with it, −1 if it falls, and 0 if neither holds.
    trends: list[int] = field(default_factory=list)


def sensitivities(
    space: Space, designs: ArrayLike, outputs: Mapping[str, ArrayLike], seed: int = 0
) -> list[Sensitivity]:
    """`designs` is (n, d), and each output has n values, NaN or None where a design has none.

    The variables are taken to vary as they do among these designs, but independently. So the
    result describes the part of the space that was searched.
    """
    table = np.asarray(designs, float)
    if table.size and (table.shape[1:] != (space.dimension,) or not np.isfinite(table).all()):
        raise SettingError(f"Give the designs as rows of {space.dimension} numbers.")
    cube = Cube(space)
    points = cube.points(space.snap(table.reshape(-1, space.dimension)))
    chosen_among: dict[bytes, Ints] = {}
    found = []
    for name, column in outputs.items():
        values = np.asarray(column, float)
        if values.shape != (len(points),):
            raise SettingError(f"{name} needs one number for each of the {len(points)} designs.")
        present = np.flatnonzero(np.isfinite(values))
        key = present.tobytes()
        with threadpool_limits(1):
            if key not in chosen_among:
                chosen_among[key] = present[_spread_sample(points[present], cube, seed)]
            chosen = chosen_among[key]
            found.append(_analyse(name, len(present), points[chosen], values[chosen], cube, seed))
    return found


def _analyse(
    name: str, count: int, points: Floats, values: Floats, cube: Cube, seed: int
) -> Sensitivity:
    if len(values) < _LEAST_DESIGNS or values.min() == values.max():
        return Sensitivity(name, count)
    values = _without_outliers(values / np.abs(values).max())
    r2, process = _cross_validate(points, values, cube)
    for trust, least in _TRUST.items():
        if r2 >= least:
            process.learn(points[:_MOST_FITTED], values[:_MOST_FITTED])
            shares, trends = _total_indices(process, points, cube, seed)
            return Sensitivity(name, count, r2, trust, shares, trends)
    return Sensitivity(name, count, r2)


def _spread_sample(points: Floats, cube: Cube, seed: int) -> Ints:
    """Indices in random order, with one for each crowd of near neighbours. A search ends in such a
    crowd, whose members predict each other so well that any model would seem sound."""
    if not len(points):
        return np.empty(0, np.intp)
    is_option = cube.options > 0
    extents = np.where(is_option, np.ptp(points, axis=0) > 0, np.ptp(points, axis=0))
    radius = _CROWDED * np.linalg.norm(extents)
    chosen: list[int] = []
    kept = np.empty((_MOST_CHOSEN, points.shape[1]))
    for index in np.random.default_rng(seed).permutation(len(points)):
        if np.all(cdist(points[index][None], kept[: len(chosen)]) > radius):
            kept[len(chosen)] = points[index]
            chosen.append(index)
        if len(chosen) == _MOST_CHOSEN:
            break
    return np.array(chosen, np.intp)


def _without_outliers(values: Floats) -> Floats:
    """A few separated flows could otherwise hold nearly all of the variance."""
    low, high = np.quantile(values, [0.1, 0.9])
    fence = 2 * (high - low)
    return values.clip(low - fence, high + fence) if fence else values


def _cross_validate(
    points: Floats, values: Floats, cube: Cube
) -> tuple[float, Process[TwoSidedWarp]]:
    """R², and the last model. Each is fitted afresh, so nothing of its fold leaks into it."""
    folds = np.arange(len(values)) % _FOLDS
    predicted = np.full(len(values), np.nan)
    for fold in range(_FOLDS):
        fitted = np.flatnonzero(folds != fold)[:_MOST_FITTED]
        process = Process(cube.options, TwoSidedWarp(), thorough=True)
        process.learn(points[fitted], values[fitted])
        predicted[folds == fold] = _predict(process, points[folds == fold])
        if np.isfinite(predicted).sum() >= _ENOUGH_PREDICTED:
            break
    tested = np.isfinite(predicted)
    error = np.mean((predicted[tested] - values[tested]) ** 2)
    return float(1 - error / np.mean((values[tested] - values.mean()) ** 2)), process


def _total_indices(
    process: Process[TwoSidedWarp], points: Floats, cube: Cube, seed: int
) -> tuple[list[float], list[int]]:
    """Jansen's estimator (1999): the total index of a variable is half the mean square change
    when it alone is drawn again, over the variance."""
    rng = np.random.default_rng(seed)
    d = points.shape[1]
    size = max(256, _PREDICTIONS // (d + 1))
    repeated = points[np.arange(size) % len(points)]
    first = rng.permuted(repeated, axis=0)
    second = rng.permuted(repeated, axis=0)
    samples = np.tile(first, (d + 1, 1, 1))
    samples[np.arange(d), :, np.arange(d)] = second.T
    predicted = _predict(process, samples.reshape(-1, d)).reshape(d + 1, size)
    changes = predicted[:d] - predicted[d]
    shares = np.minimum(np.mean(changes**2, axis=1) / (2 * predicted.var()), 1)

    # A trend holds if nine tenths of all the change goes its way.
    net_rise = np.sum(changes * np.sign(second - first).T, axis=1)
    has_trend = np.abs(net_rise) > 0.8 * np.abs(changes).sum(axis=1)
    has_trend &= (shares >= 0.005) & (cube.options == 0)
    return shares.tolist(), (np.sign(net_rise) * has_trend).astype(int).tolist()


def _predict(process: Process[TwoSidedWarp], points: Floats) -> Floats:
    posterior = process.posterior(points[:0])
    blocks = np.array_split(points, len(points) // 256 + 1)
    warped = np.concatenate([posterior.mean(block) for block in blocks])
    return process.warp.backward(warped, process.warp_parameters)[0]
