"""From a problem to its fast recipe, in four stages.

1. `first_look`: the example design is solved as it was written, and carried on to convergence.
2. `race`: recipes race on it.
3. `learning`: the winner solves more designs, which give the start fields and the stopping rule.
4. `checking`: the whole recipe is compared with the case's own on fresh designs. If it fails, a
   safer one goes through 3 and 4.
"""

from foamwright_service.fast.recipe import FastRecipe
from foamwright_service.fast.saved import Measured, Tuning
from foamwright_service.fast.start import StartModel
from foamwright_service.tuning import checking, fit_rule, samples
from foamwright_service.tuning.budget import Budget
from foamwright_service.tuning.endings import NothingHelps, Unsafe
from foamwright_service.tuning.first_look import first_look
from foamwright_service.tuning.learning import Learnt, learn
from foamwright_service.tuning.numerics import Numerics
from foamwright_service.tuning.opening import another_flow
from foamwright_service.tuning.race import Entrant, Race
from foamwright_service.tuning.setting import Setting, Tell
from foamwright_service.tuning.trials import Trials

TOLERANCE = 0.005
WORTH_KEEPING = 1.25  # the least gain


def tune(trials: Trials, tell: Tell, tolerance: float = TOLERANCE) -> tuple[Tuning, StartModel]:
    """Raises NothingHelps, OutOfTime, ProblemError, and Fault for a case that does not run."""
    setting = first_look(trials, tell, tolerance)
    budget = Budget(setting)
    race = Race(setting, another_flow(setting))
    race.open()
    # With few variables, good start fields are cheap, and leave the solver little to do.
    share = min(0.15 + 0.025 * len(samples.features(trials.problem)), 0.4)
    stop_at = trials.spent_cpu_s + share * budget.spare_cpu_s
    race.improve(lambda: trials.spent_cpu_s < stop_at)

    entrant = race.leader
    failed: list[Numerics] = []
    why = "No recipe reached the answer of the case as it is."
    while entrant:
        try:
            learnt = learn(setting, budget, entrant)
            with trials.finishing():
                return _checked(setting, budget, entrant, learnt), learnt.model
        except Unsafe as unsafe:
            why = f"The best recipes did not hold on other designs: {unsafe}."
            tell("Checking", f"{unsafe}, so a safer recipe is tried")
        failed.append(entrant.numerics)
        entrant = race.safer_than(failed)
    raise NothingHelps(why)


def _checked(setting: Setting, budget: Budget, entrant: Entrant, learnt: Learnt) -> Tuning:
    checks = checking.fresh_designs(setting, budget, entrant, learnt)
    bias = checking.typical_bias(setting, entrant, checks)
    fit = fit_rule.fit(
        learnt.replays, learnt.unsettled, learnt.converged.strict, setting.tolerance, bias
    )
    limit = max(3 * fit.longest, entrant.trace.iterations)
    settings = entrant.numerics.settings(setting.survey, limit)
    recipe = FastRecipe(settings, fit.rule, learnt.model.write)
    errors = checking.final_errors(setting, recipe, learnt, checks)

    own_cpu_s = setting.own.cpu_s
    fast_cpu_s = fit.cpu_s + learnt.failing * (own_cpu_s + 3 * fit.cpu_s)
    if own_cpu_s < WORTH_KEEPING * fast_cpu_s:
        raise NothingHelps(
            f"The best recipe takes {fast_cpu_s:.2g} s of CPU, and the case as it is "
            f"{own_cpu_s:.2g} s."
        )
    measured = Measured(
        choices=[
            f"start fields from {len(learnt.model.inputs)} solved designs",
            *entrant.numerics.in_words(setting.survey),
            f"a stop once the outputs stay within {fit.rule.tolerance:.2%} "
            f"for {fit.rule.window} iterations",
        ],
        own_cpu_s=round(budget.points * own_cpu_s, 3),
        fast_cpu_s=round(budget.points * fast_cpu_s, 3),
        worst_error=round(max(errors), 5),
        designs_checked=len(errors),
        iterations_needed=setting.usual.iterations if setting.own.stopped_short else None,
        tuning_cpu_s=round(setting.trials.spent_cpu_s, 1),
    )
    return Tuning(
        made_for=setting.trials.problem.untuned_identity,
        tolerance=setting.tolerance,
        measured=measured,
        settings=settings,
        rule=fit.rule,
    )
