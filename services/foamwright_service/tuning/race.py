"""Races recipes on the baseline, whose answer is known, from the flow of another design.

It begins with a few whole recipes, and then changes one choice at a time while that pays.
"""

import dataclasses
import math
from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from foamwright_service.fast import stopping
from foamwright_service.fast.flow import Flow
from foamwright_service.fast.recipe import FastRecipe
from foamwright_service.fast.stopping import History, Rule
from foamwright_service.tuning.moves import Move, moves_for
from foamwright_service.tuning.numerics import Numerics
from foamwright_service.tuning.opening import openers
from foamwright_service.tuning.setting import Setting
from foamwright_service.tuning.trace import Trace

_WORTH_HAVING = 0.93  # times are noisy, so a change must beat the leader by this factor
_SHORTEST_WINDOW = 8
_LOOK_EVERY = 8  # iterations


@dataclass(frozen=True)
class Entrant:
    numerics: Numerics
    trace: Trace
    score_s: float  # the CPU that it needs to settle; infinite if it lost or is wrong
    bias: float  # the distance of its own limit from the truth


@dataclass(frozen=True)
class _SettledOrBehind:
    """Stops a recipe once it has converged, cannot win, or only swings about its answer."""

    rule: Rule
    setting: Setting
    behind_after: float  # iterations

    @property
    def least_sizes(self) -> dict[str, float]:
        return self.rule.least_sizes

    def evidence(self, history: History, residuals: Mapping[str, float]) -> str | None:
        count = min(map(len, history.values()))
        if count % _LOOK_EVERY == 0:
            gaps = stopping.distances(history, self.setting.truth, self.rule.least_sizes)
            is_far = gaps > 2 * self.setting.tolerance + self.setting.allowed_bias
            if is_far[-1] and (count > self.behind_after or self._is_wild(count, gaps[-1])):
                return "it had fallen behind"
            if count > 3 * np.flatnonzero(is_far).max(initial=0) + 4 * _SHORTEST_WINDOW:
                return "it had long been as near as it would come"
        return self.rule.evidence(history, residuals)

    def _is_wild(self, count: int, gap: float) -> bool:
        """An unstable run may swing between the solver's limits, and never diverge."""
        from_rest = self.setting.usual.errors(self.setting.truth)[:count][-1]
        return bool(count > 5 * _SHORTEST_WINDOW and gap > max(2 * from_rest, 2))


class Race:
    def __init__(self, setting: Setting, start: Flow) -> None:
        self._setting = setting
        self._start = start
        self._entrants: dict[Numerics, Entrant] = {}
        self.leader: Entrant | None = None

    def open(self) -> None:
        for opener in openers(self._setting.survey):
            if not self.leader:
                self._enter([opener])

    def improve(self, may_go_on: Callable[[], bool]) -> None:
        survey = self._setting.survey
        moves = deque(moves_for(survey))
        while self.leader and moves and may_go_on():
            leader = self.leader
            batch: dict[Numerics, Move] = {}
            while moves and len(batch) < self._setting.trials.workers:
                move = moves.popleft()
                changed = move.applied(leader.numerics, survey)
                if changed not in self._entrants:
                    batch[changed] = move
                elif move.may_turn:
                    moves.appendleft(move.turned())
            for entrant in reversed(self._enter(list(batch))):
                move = batch[entrant.numerics]
                if entrant is self.leader:
                    moves.extendleft([Move(move.name, step=move.step)] if move.step else [])
                elif entrant.score_s < _WORTH_HAVING * leader.score_s:
                    moves.appendleft(move)  # it may help the new leader too
                elif move.may_turn:
                    moves.appendleft(move.turned())

    def safer_than(self, failed: list[Numerics]) -> Entrant | None:
        """The next recipe to try, after some that did not hold on other designs.

        The velocity's relaxation goes back to the case's own first. It enters the interpolation
        of the fluxes, and so is the one choice that moves a converged answer.
        """
        gentler = dataclasses.replace(failed[0], velocity=None)
        for recipe in (gentler, *openers(self._setting.survey)[1:]):
            numerics = recipe.changed("only_read_functions", gentler.only_read_functions)
            if numerics not in failed:
                self.leader = None
                self._enter([numerics], again=True)
                if self.leader:
                    return self.leader
        return None

    def _enter(self, field: list[Numerics], again: bool = False) -> list[Entrant]:
        leader = self.leader
        entrants = self._setting.trials.each(lambda each: self._timed(each, leader, again), field)
        for entrant in entrants:
            self._entrants[entrant.numerics] = entrant
            self._setting.tell("Racing recipes", self._report(entrant))
        best = min(entrants, key=lambda entrant: entrant.score_s, default=None)
        if best and best.score_s < _WORTH_HAVING * (leader.score_s if leader else math.inf):
            self.leader = best
        return entrants

    def _timed(self, numerics: Numerics, leader: Entrant | None, again: bool) -> Entrant:
        setting = self._setting
        tolerance = setting.tolerance
        behind_after = setting.usual.iterations + 20.0
        cpu_s = 2 * setting.usual.cpu_s + 1
        if leader:
            behind_after = 1.2 * leader.trace.settled_at(2 * tolerance) + _SHORTEST_WINDOW / 2
            cpu_s = 1.6 * leader.trace.cpu_s + 0.5
        rule = setting.converged(_SHORTEST_WINDOW).strict
        recipe = FastRecipe(
            numerics.settings(setting.survey, 3 * setting.usual.iterations + 50),
            _SettledOrBehind(rule, setting, behind_after),
            self._start.as_start(),
        )
        purpose = ("race", numerics, again)
        trace = setting.trials.by_recipe(
            purpose, setting.baseline, recipe, setting.usual.flow, cpu_s
        )
        if trace.failure or not trace.flow:
            return Entrant(numerics, trace, math.inf, math.inf)
        bias = float(trace.errors(setting.truth)[-1])
        rows = [trace.settled_at(share * tolerance) for share in (2, 1, 0.5)]
        score_s = float(np.mean([trace.cpu_s_at(row) for row in rows]))
        return Entrant(numerics, trace, score_s if bias <= setting.allowed_bias else math.inf, bias)

    def _report(self, entrant: Entrant) -> str:
        recipe = ", ".join(entrant.numerics.in_words(self._setting.survey)) or "the case's own"
        if entrant.score_s < math.inf:
            return f"{entrant.score_s:.2f} s, {entrant.bias:.2%} off: {recipe}"
        if entrant.bias < math.inf:
            return f"still {entrant.bias:.2%} off: {recipe}"
        return f"{str(entrant.trace.failure).partition(':')[0]}: {recipe}"
