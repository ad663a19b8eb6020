"""Solves designs by one recipe, each from a model of those before.

That gives both the start fields and the traces to which the stopping rule is fitted.
"""

import itertools
from dataclasses import dataclass

from foamwright_service.fast.recipe import FastRecipe
from foamwright_service.fast.start import StartModel
from foamwright_service.tuning import samples
from foamwright_service.tuning.budget import Budget
from foamwright_service.tuning.converged import Converged
from foamwright_service.tuning.endings import NothingHelps, Unsafe
from foamwright_service.tuning.fit_rule import ENOUGH_TRACES, Replay
from foamwright_service.tuning.fit_start import Flows
from foamwright_service.tuning.numerics import Numerics
from foamwright_service.tuning.race import Entrant
from foamwright_service.tuning.samples import Sample
from foamwright_service.tuning.setting import Setting
from foamwright_service.tuning.trace import Trace

_FEWEST_DESIGNS = 4
_MOST_DESIGNS = 120
_DESIGNS_PER_FEATURE = 10
_RECENT = 6


@dataclass(frozen=True)
class Learnt:
    model: StartModel
    replays: list[Replay]
    unsettled: list[Replay]  # of designs that had not converged at the limit
    converged: Converged  # the rule that ended them
    to_convergence: FastRecipe  # from the finished model
    failing: float  # the share of designs that the recipe leaves to the case's own


def learn(setting: Setting, budget: Budget, entrant: Entrant) -> Learnt:
    trials = setting.trials
    raced = entrant.trace
    assert raced.flow
    settled = raced.settled_at(setting.tolerance / 2)
    converged = setting.converged(
        max(6, settled // 3), float(raced.residuals[settled]), patience=raced.iterations
    )
    settings = entrant.numerics.settings(setting.survey, int(1.5 * raced.iterations) + 30)

    features = samples.features(trials.problem)
    flows = Flows(raced.flow, features, trials.values(setting.baseline))
    designs = itertools.islice(samples.for_learning(trials.problem), _MOST_DESIGNS)
    most = _DESIGNS_PER_FEATURE * (len(features) + 1)
    replays: list[Replay] = []
    unsettled: list[Replay] = []
    failed: list[Sample] = []
    count = itertools.count(1)
    while len(replays) < most and not (flows.is_full or _is_done(setting, budget, replays)):
        # While the model is young, each design adds too much to it to be solved beside others.
        batch = list(itertools.islice(designs, min(trials.workers, 1 + len(flows))))
        if not batch:
            break
        model = flows.model()
        recipe = FastRecipe(settings, converged, model.write)
        traces = trials.all_by_recipe(("learning", entrant.numerics), batch, recipe, model.base)
        for sample, trace in zip(batch, traces, strict=True):
            if trace.flow:
                flows.add(trace.flow, trials.values(sample))
                replays.append(Replay(trace))
                # The finished model does better than those on the way.
                budget.fast_cpu_s = min(_cost(setting, each.trace) for each in replays[-4:])
            elif trace.is_meshed:
                failed.append(sample)
                unsettled += [Replay(trace)] if trace.stopped_short and trace.history else []
            what = trace.failure or f"{trace.settled_at(setting.tolerance) + 1} iterations"
            setting.tell("Learning start fields", f"design {next(count)}: {what}")
        if len(failed) > max(3, len(replays)):
            if _own_settings_solve(setting, failed[-1]):
                raise Unsafe(f"{len(failed)} of {len(failed) + len(replays)} designs failed")
            failed.clear()
    if not replays:
        raise NothingHelps("No other design could be solved. Narrow the bounds.")
    model = flows.model()
    recipe = FastRecipe(settings, converged, model.write)
    failing = len(failed) / (len(failed) + len(replays))
    return Learnt(model, replays, unsettled, converged, recipe, failing)


def _own_settings_solve(setting: Setting, sample: Sample) -> bool:
    """Some designs, such as a wing that stalls, are beyond any recipe."""
    settings = Numerics().settings(setting.survey, int(1.5 * setting.usual.iterations) + 30)
    recipe = FastRecipe(
        settings, setting.converged(setting.usual.iterations // 10 + 6).lenient, None
    )
    (trace,) = setting.trials.all_by_recipe("own settings", [sample], recipe, setting.usual.flow)
    return not trace.failure


def _is_done(setting: Setting, budget: Budget, replays: list[Replay]) -> bool:
    """Once the budget is spent, or a better start could no longer save much."""
    if len(replays) >= _FEWEST_DESIGNS and budget.spare_cpu_s <= 0:
        return True
    return len(replays) >= ENOUGH_TRACES + _RECENT and all(
        each.trace.cpu_s_at(each.trace.settled_at(setting.tolerance / 2))
        < 1.15 * each.trace.cpu_s_at(0)
        for each in replays[-_RECENT:]
    )


def _cost(setting: Setting, trace: Trace) -> float:
    """A fitted rule stops at about twice the iterations that the outputs take to settle."""
    return trace.cpu_s_at(2 * trace.settled_at(setting.tolerance) + 3)
