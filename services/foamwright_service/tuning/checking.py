"""Checks a recipe against the case's own settings, on designs that nothing was fitted to."""

import itertools
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from foamwright_service.casekit.foamfile import Reals
from foamwright_service.fast.recipe import FastRecipe
from foamwright_service.tuning import samples
from foamwright_service.tuning.budget import CHECKS, Budget
from foamwright_service.tuning.endings import NothingHelps, Unsafe
from foamwright_service.tuning.learning import Learnt
from foamwright_service.tuning.race import Entrant
from foamwright_service.tuning.samples import Sample
from foamwright_service.tuning.setting import Setting
from foamwright_service.tuning.truth import converged_answer

# As multiples of the tolerance.
_TYPICAL_BIAS = 0.8
_WORST_BIAS = 2.5
_WORST_ERROR = 3


@dataclass(frozen=True)
class Check:
    sample: Sample
    truth: Mapping[str, Reals]
    bias: float  # how far from that the recipe ends when it is left to converge


def fresh_designs(
    setting: Setting, budget: Budget, entrant: Entrant, learnt: Learnt
) -> list[Check]:
    trials = setting.trials

    def check(sample: Sample) -> Check | None:
        purpose = ("check", entrant.numerics)
        fast = trials.by_recipe(purpose, sample, learnt.to_convergence, learnt.model.base)
        if fast.failure:  # such a design is solved on the case's own recipe
            return None
        start = None if budget.checks_from_rest else fast.flow
        try:
            truth = converged_answer(
                trials, setting.survey, sample, start, setting.usual, setting.tolerance
            ).outputs
        except NothingHelps:  # this design has no answer to compare with
            return None
        return Check(sample, truth, float(fast.errors(truth)[-1]))

    wanted = CHECKS if budget.checks_from_rest else 1
    designs = itertools.islice(samples.for_checking(trials.problem), 8 * CHECKS)
    checks: list[Check] = []
    while len(checks) < wanted:
        batch = list(itertools.islice(designs, wanted - len(checks)))
        if not batch:
            raise Unsafe("fresh designs failed")
        setting.tell("Checking", "fresh designs, against the case's own settings")
        checks += filter(None, trials.each(check, batch))
    budget.has_checked = True
    return checks


def typical_bias(setting: Setting, entrant: Entrant, checks: list[Check]) -> float:
    """Beyond the noise. Raises Unsafe if the recipe converges to another answer."""
    biases = [entrant.bias, *(check.bias for check in checks)]
    bias = max(float(np.median(biases)) - setting.noise, 0)
    worst = max(biases) - setting.noise
    if bias > _TYPICAL_BIAS * setting.tolerance or worst > _WORST_BIAS * setting.tolerance:
        raise Unsafe(f"a converged answer was {max(biases):.1%} off")
    return bias


def final_errors(
    setting: Setting, recipe: FastRecipe, learnt: Learnt, checks: list[Check]
) -> list[float]:
    """Solves the fresh designs just as a worker will. Raises Unsafe if one is far off."""
    purpose = ("final", recipe.settings, recipe.stopping, len(learnt.replays))
    designs = [check.sample for check in checks]
    traces = setting.trials.all_by_recipe(purpose, designs, recipe, learnt.model.base)
    errors = [
        float(trace.errors(check.truth)[-1])
        for check, trace in zip(checks, traces, strict=True)
        if not trace.failure
    ]
    if not errors:
        raise Unsafe("fresh designs failed")
    if max(errors) > _WORST_ERROR * setting.tolerance + setting.noise:
        raise Unsafe(f"a fresh design was {max(errors):.1%} off")
    return errors
