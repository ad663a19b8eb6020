"""Races recipes on the baseline, whose answer is known, from the flow of another design.

It begins with a few whole recipes, and then changes one choice at a time while that pays.
"""

import dataclasses
import itertools
import math
from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from foamwright_service.fast import stopping
from foamwright_service.fast.flow import Flow
from foamwright_service.fast.recipe import FastRecipe
from foamwright_service.fast.stopping import History, Rule
from foamwright_service.tuning import numerics as choices
from foamwright_service.tuning import samples
from foamwright_service.tuning.endings import NothingHelps
from foamwright_service.tuning.numerics import LIGHT, Numerics
from foamwright_service.tuning.setting import Setting
from foamwright_service.tuning.trace import Trace

_SIMPLEC = dataclasses.replace(LIGHT, consistent=True, pressure=1.0)
OPENERS = (
    dataclasses.replace(_SIMPLEC, velocity=0.9, turbulence=0.9, energy=0.9, density=0.3),
    _SIMPLEC,
    LIGHT,
    Numerics(),
)
_RUNGS = {
    "velocity": (0.5, 0.7, 0.8, 0.9, 0.95, 0.98),
    "turbulence": (0.5, 0.7, 0.9, 0.97, 0.995),
    "energy": (0.7, 0.9, 0.99, 1.0),
    "pressure": (0.3, 0.7, 1.0),
    "density": (0.05, 0.3, 1.0),
}
_FIRST_RUNGS = {"velocity": 0.7, "turbulence": 0.9, "energy": 0.9, "pressure": 0.7, "density": 0.3}
_WORTH_HAVING = 0.93  # times are noisy, so a change must beat the leader by this factor
_SHORTEST_WINDOW = 8


@dataclass(frozen=True)
class Entrant:
    numerics: Numerics
    trace: Trace
    score_s: float  # the CPU that it needs to settle; infinite if it lost or is wrong
    bias: float  # the distance of its own limit from the truth


@dataclass(frozen=True)
class _Move:
    """Sets a choice to `value`, or takes it one rung up or down."""

    name: str
    value: Any = None
    step: int = 0
    may_turn: bool = False  # if it fails, the other direction is tried


@dataclass(frozen=True)
class _SettledOrBehind:
    """Stops a recipe once it has converged, or cannot win any more."""

    rule: Rule
    setting: Setting
    behind_after: float  # iterations

    @property
    def least_sizes(self) -> dict[str, float]:
        return self.rule.least_sizes

    def evidence(self, history: History, residuals: Mapping[str, float]) -> str | None:
        if min(map(len, history.values())) > self.behind_after:
            latest = {name: values[-1:] for name, values in history.items()}
            gap = stopping.distances(latest, self.setting.truth, self.rule.least_sizes)[0]
            if gap > 2 * self.setting.tolerance + self.setting.allowed_bias:
                return "it had fallen behind"
        return self.rule.evidence(history, residuals)


def another_flow(setting: Setting) -> Flow:
    """For the race to start from. It is solved from rest, and so owes the baseline nothing: if
    the answer depends on where the solver starts, the race will show it."""
    trials = setting.trials
    rough = Rule(window=10, tolerance=4 * setting.tolerance, least_sizes=setting.own.least_sizes)
    for sample in itertools.islice(samples.for_learning(trials.problem), 6):
        for numerics in (OPENERS[0], OPENERS[-1]):
            settings = numerics.settings(setting.survey, 2 * setting.own.iterations + 50)
            recipe = FastRecipe(settings, rough, None)
            purpose = ("from rest", numerics)
            (trace,) = trials.all_by_recipe(purpose, [sample], recipe, setting.own.flow)
            if trace.flow:
                return trace.flow
            if not trace.is_meshed:
                break
    raise NothingHelps("None of six other designs could be solved. Narrow the bounds.")


class Race:
    def __init__(self, setting: Setting, start: Flow) -> None:
        self._setting = setting
        self._start = start
        self._entrants: dict[Numerics, Entrant] = {}
        self.leader: Entrant | None = None

    def run(self, may_go_on: Callable[[], bool]) -> None:
        for opener in OPENERS:
            if not self.leader:
                self._enter([opener])
        moves = deque(self._moves())
        while self.leader and moves and may_go_on():
            leader = self.leader
            batch: dict[Numerics, _Move] = {}
            while moves and len(batch) < self._setting.trials.workers:
                move = moves.popleft()
                changed = _moved(leader.numerics, move)
                if changed not in self._entrants:
                    batch[changed] = move
                elif move.may_turn:
                    moves.appendleft(_Move(move.name, step=-move.step))
            for entrant in reversed(self._enter(list(batch))):
                move = batch[entrant.numerics]
                if entrant is self.leader:
                    moves.extendleft([_Move(move.name, step=move.step)] if move.step else [])
                elif entrant.score_s < _WORTH_HAVING * leader.score_s:
                    moves.appendleft(move)  # it may help the new leader too
                elif move.may_turn:
                    moves.appendleft(_Move(move.name, step=-move.step))

    def safer_than(self, failed: list[Numerics]) -> Entrant | None:
        """The next recipe to try, after some that did not hold on other designs.

        The velocity's relaxation goes back to the case's own first. It enters the interpolation
        of the fluxes, and so is the one choice that moves a converged answer.
        """
        gentler = dataclasses.replace(failed[0], velocity=None)
        for numerics in (gentler, *OPENERS[1:]):
            if numerics not in failed:
                self.leader = None
                self._enter([numerics], again=True)
                if self.leader:
                    return self.leader
        return None

    def _moves(self) -> list[_Move]:
        survey = self._setting.survey
        ladders = {
            "velocity": survey.velocities,
            "turbulence": survey.others,
            "energy": survey.energies,
            "density": survey.has_density,
        }
        moves = []
        if choices.has_optional_functions(survey):
            moves.append(_Move("only_read_functions", True))
        moves += [_Move(name, step=1, may_turn=True) for name, has in ladders.items() if has]
        if survey.pressures:
            moves += [_Move("pressure_solver", name) for name in choices.PRESSURE_SOLVERS]
        moves += [_Move("transport_solver", name) for name in choices.TRANSPORT_SOLVERS]
        if survey.has_correctors:
            moves.append(_Move("without_correctors", True))
        if survey.pressures:
            moves.append(_Move("pressure", step=-1))
        # The linear solvers may have changed how long a step the velocity can take.
        moves += [_Move("velocity", step=1)] if survey.velocities else []
        return moves + ([_Move("renumber", True)] if survey.may_renumber else [])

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
        behind_after = math.inf
        cpu_s = 2 * setting.own.cpu_s + 1
        if leader:
            behind_after = 1.2 * leader.trace.settled_at(2 * tolerance) + _SHORTEST_WINDOW / 2
            cpu_s = 1.6 * leader.trace.cpu_s + 0.5
        rule = setting.converged(_SHORTEST_WINDOW).strict
        recipe = FastRecipe(
            numerics.settings(setting.survey, 3 * setting.own.iterations + 50),
            _SettledOrBehind(rule, setting, behind_after),
            self._start.as_start(),
        )
        purpose = ("race", numerics, again)
        trace = setting.trials.by_recipe(purpose, setting.baseline, recipe, setting.own.flow, cpu_s)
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


def _moved(numerics: Numerics, move: _Move) -> Numerics:
    value = move.value
    if move.step:
        rungs = _RUNGS[move.name]
        now = getattr(numerics, move.name)
        # The case's own factor lies somewhere below the first rung that is tried.
        place = rungs.index(now) if now else rungs.index(_FIRST_RUNGS[move.name]) - 1
        place += move.step if now or move.step > 0 else 0
        value = rungs[min(max(place, 0), len(rungs) - 1)]
    return dataclasses.replace(numerics, **{move.name: value})
