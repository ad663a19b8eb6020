"""One search for the front of several objectives."""

import numpy as np
from scipy.spatial.distance import cdist

from foamwright.model import pareto
from foamwright_optimisers.default.acquisition import Acquisition, HypervolumeImprovement
from foamwright_optimisers.default.boxes import undominated_boxes
from foamwright_optimisers.default.climb import Climb
from foamwright_optimisers.default.region import Region
from foamwright_optimisers.default.warps import TIE
from foamwright_optimisers.space import Floats, Ints

#: A step begins at the best of so many points between, and about, the designs of the front.
_STARTS = 192
#: A design of the front is blended with one of so many, its nearest by their objectives.
_NEIGHBOURS = 4
#: The trust region is this much narrower than for one objective. Wider steps all end on the
#: bounds, where the models learn nothing of the inside.
_NARROWING = 0.2
#: The share of the front's extent by which a roaming step must pass it, to count as a gain.
_ROAMING_GAIN = 0.02


class FrontClimb(Climb):
    """Each step maximises the expected improvement of the hypervolume.

    A local step measures that up to just beyond the ends of the front, so it fills the gaps and
    pushes the front forward. A roaming step measures it up to the worst values seen, so it also
    lengthens the front. Until a design is feasible, it steps as for one objective.
    """

    _ROAMING_PATIENCE = 3

    @property
    def is_slow(self) -> bool:
        """A front can always be filled in further."""
        return not self.findings.feasible.any() and super().is_slow

    def _prepare(
        self, rng: np.random.Generator, pending: Floats, is_roaming: bool
    ) -> tuple[Floats, Acquisition]:
        members = pareto.front(self.findings.scores)
        if not len(members):
            return super()._prepare(rng, pending, is_roaming)
        points = self.findings.points[members]
        values = self.findings.objectives[members]
        # Where there are too many designs to model, each step sees another part of the front.
        self._models.learn(self.findings, points[rng.integers(len(points))], pending)
        feasibility = self._models.feasibility()

        reference = self._reference(values, is_roaming)
        # A model that smooths over a design must not expect a gain from solving it again.
        rivals = [self._models.feasible_points, pending[feasibility.is_likely(pending)]]
        believed, _ = self._models.objectives(np.vstack(rivals))
        boxes = undominated_boxes(np.vstack([values, believed]), self._floor(), reference)
        acquisition = Acquisition(
            HypervolumeImprovement(self._models.objectives, boxes), feasibility
        )

        starts = self._starts(rng, points, values / (reference - values.min(axis=0)), is_roaming)
        return starts[acquisition.improvement(starts).argmax()], acquisition

    def _local_region(self, centre: Floats) -> Region:
        return Region(self._cube, centre, _NARROWING * self._trust.radius)

    def _reference(self, values: Floats, is_roaming: bool) -> Floats:
        reference = pareto.reference_point(values)
        if is_roaming or len(values) <= values.shape[1]:
            worst = self.findings.objectives[self.findings.solved].max(axis=0)
            reference = np.maximum(reference, worst)
        return np.asarray(reference)

    def _floor(self) -> Floats:
        """The least that each objective can be. Where several designs tie for the least value, it
        is taken for a bound, which a model would otherwise hope to pass again and again."""
        values = self.findings.objectives[self.findings.solved]
        least = values.min(axis=0)
        ranges = np.ptp(values, axis=0)
        is_bound = (np.sum(values <= least + TIE * ranges, axis=0) > 1) & (ranges > 0)
        reach = np.where(ranges > 0, ranges, np.abs(least) + 1)
        floor: Floats = np.where(is_bound, least, least - reach)
        return floor

    def _starts(
        self, rng: np.random.Generator, points: Floats, places: Floats, is_roaming: bool
    ) -> Floats:
        """Admissible points, of which half are blends of neighbours on the front, which is where
        its gaps are filled, and half are variations. `places` are the scaled objectives."""
        chosen = rng.integers(len(points), size=_STARTS)
        nearest = cdist(places[chosen], places).argsort(axis=1, kind="stable")
        rank = rng.integers(1, _NEIGHBOURS + 1, size=_STARTS).clip(max=len(points) - 1)
        first = points[chosen]
        second = points[nearest[np.arange(_STARTS), rank]]
        share = rng.uniform(0.2, 0.8, (_STARTS, 1))
        options = np.where(rng.random(first.shape) < share, second, first)
        starts = np.where(self._cube.options > 0, options, first + share * (second - first))

        anywhere = Region(self._cube, points[0], 1.0)
        varied = anywhere.vary(rng, first[::2], None)
        if not is_roaming:
            reach = np.maximum(_NARROWING * self._trust.radius, self._cube.strides)
            near = varied.clip(first[::2] - reach, first[::2] + reach)
            varied = np.where(self._cube.options > 0, varied, near)
        starts[::2] = varied
        if is_roaming:
            starts[1::4] = self._cube.points(self._cube.space.uniform(rng, _STARTS // 4))
        starts = self._cube.snap(starts)
        if self._cube.is_constrained:
            starts = starts[self._cube.admissible(starts)]
        return np.vstack([starts, points[0]])

    def _best_first(self) -> Ints:
        """The front in an order that spreads its first few evenly, and then the rest."""
        members = pareto.front(self.findings.scores)
        members = members[np.argsort(np.arange(len(members)) * 0.618 % 1)]
        order = super()._best_first()
        return np.append(members, order[~np.isin(order, members)])

    def _has_just_gained(self, step: str) -> bool:
        if not self.findings.feasible.any():
            return super()._has_just_gained(step)
        scores = self.findings.scores
        # A roaming step often finds a design that is a hair better in one objective, and no use.
        least_gain = _ROAMING_GAIN * np.ptp(scores[pareto.front(scores)], axis=0)
        newest = scores[-1] + least_gain if step == "roaming" else scores[-1]
        return bool((newest < scores[:-1]).any(axis=1).all())
