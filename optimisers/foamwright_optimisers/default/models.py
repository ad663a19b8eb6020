"""One climb's Gaussian processes: of each objective, of each margin, and of the verdict."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from foamwright_optimisers.default.acquisition import Feasibility
from foamwright_optimisers.default.cube import Cube
from foamwright_optimisers.default.findings import Findings
from foamwright_optimisers.default.parts import Parts
from foamwright_optimisers.default.posterior import Posterior
from foamwright_optimisers.default.process import Process, View
from foamwright_optimisers.default.warps import TailWarp, TwoSidedWarp, Warp
from foamwright_optimisers.space import Floats, Ints

#: The models see this many points, the nearest to the centre, which bounds the cost of a step.
_MOST_MODELLED = 200


class Models:
    """Call `learn` before the rest. What they give holds until the next call of it."""

    def __init__(self, cube: Cube) -> None:
        self._space = cube.space
        self._verdicts = Process(cube.options, Warp())
        self._begin(cube.options, np.asarray)

    @property
    def lengths(self) -> Floats:
        """Each variable's length scale. Of several outputs, it is the shortest, relative to that
        output's other length scales."""
        if len(self._outputs) == 1:
            return self._outputs[0].lengths
        logs = np.log([process.lengths for process in self._outputs])
        return np.asarray(np.exp((logs - logs.mean(axis=1, keepdims=True)).min(axis=0)))

    def see_as(self, parts: Parts) -> None:
        """From now on, see a design as a set of parts."""
        self._begin(np.zeros(parts.view_size, np.intp), parts.view)

    def learn(self, findings: Findings, centre: Floats, pending: Floats) -> None:
        points = findings.points
        is_solved = findings.solved
        order = self._nearest_first(points, centre)
        near = order[:_MOST_MODELLED]
        solved = order[is_solved[order]][:_MOST_MODELLED]
        failed = near[~is_solved[near]]
        unknown = np.vstack([pending, points[failed]])

        #: The feasible ones of the points that are modelled.
        self.feasible_points = points[solved[findings.feasible[solved]]]
        self._posteriors = []
        for process, values in zip(self._outputs, findings.outputs[solved].T, strict=True):
            process.learn(points[solved], values)
            self._posteriors.append(process.posterior(unknown))

        self._verdict_posterior = None
        if len(failed):
            self._verdicts.learn(points[near], np.where(is_solved[near], 1.0, -1.0))
            self._verdict_posterior = self._verdicts.posterior(pending[:0])

    def objective(self) -> Posterior:
        """The first objective, warped."""
        return self._posteriors[0]

    def objectives(self, points: Floats) -> tuple[Floats, Floats]:
        """The means and deviations of several objectives, (q, m), in their own units. The warp is
        taken to be straight about each mean, which is the delta method."""
        means = np.empty((len(points), self._space.objectives))
        deviations = np.empty_like(means)
        for index in range(self._space.objectives):
            process = self._two_sided[index]
            mean, variance = self._posteriors[index](points)
            means[:, index], slopes = process.warp.backward(mean, process.warp_parameters)
            deviations[:, index] = slopes * np.sqrt(variance)
        return means, deviations

    def feasibility(self) -> Feasibility:
        first = self._space.objectives
        zeros = [each.warp.forward(0.0, each.warp_parameters) for each in self._two_sided[first:]]
        limits = list(zip(self._posteriors[first:], zeros, strict=True))
        return Feasibility(limits, self._verdict_posterior)

    def _begin(self, options: Ints, view: View) -> None:
        count = self._space.objectives + self._space.limits
        self._two_sided = [
            Process(options, TwoSidedWarp(), view=view, thorough=True) for _ in range(count)
        ]
        self._outputs: Sequence[Process[Any]] = self._two_sided
        if count == 1:
            self._outputs = [Process(options, TailWarp(), view=view)]

    def _nearest_first(self, points: Floats, centre: Floats) -> Ints:
        squares = np.zeros(len(points))
        for process in self._outputs:
            places = process.coordinates(np.vstack([centre, points]))
            squares += np.square(places[1:] - places[0]).sum(1)
        return squares.argsort(kind="stable")
