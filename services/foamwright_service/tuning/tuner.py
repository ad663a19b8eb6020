"""From a problem to its fast recipe, in four stages.

1. The baseline is solved as it was written, and then carried on until it has converged.
2. Recipes race on it.
3. The winner solves more designs, each from a model of those before. That gives both the start
   fields and the traces to which the stopping rule is fitted.
4. The whole recipe is checked against the case's own on designs that nothing was fitted to. If it
   fails, a safer one goes through 3 and 4.
"""

import itertools
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from foamwright_service.casekit.foamfile import Reals
from foamwright_service.errors import ProblemError
from foamwright_service.fast.flow import Flow
from foamwright_service.fast.recipe import FastRecipe, Settings
from foamwright_service.fast.saved import Measured, Tuning
from foamwright_service.fast.start import StartModel
from foamwright_service.fast.stopping import Rule
from foamwright_service.tuning import fit_rule, samples
from foamwright_service.tuning.fit_rule import Fit, Replay
from foamwright_service.tuning.fit_start import Flows
from foamwright_service.tuning.numerics import Numerics
from foamwright_service.tuning.race import OPENERS, Entrant, Race
from foamwright_service.tuning.samples import Sample
from foamwright_service.tuning.setting import Setting
from foamwright_service.tuning.trace import Trace
from foamwright_service.tuning.trials import NothingHelps, Trials
from foamwright_service.tuning.truth import converged_answer

TOLERANCE = 0.005
PAYS_AFTER = 26  # designs: tuning spends no more than it expects to have saved by then
WORTH_KEEPING = 1.25  # the least gain
_CHECKS = 2
_FEWEST_DESIGNS = 4
_MOST_DESIGNS = 120
_TRAINING_SEED = 1
_CHECKING_SEED = 2


class _Unsafe(Exception):
    """A recipe does not hold on other designs."""


@dataclass(frozen=True)
class _Check:
    """A design that nothing is fitted to."""

    sample: Sample
    own: Trace | None  # as it was written, if the budget allowed that
    truth: Mapping[str, Reals]


def tune(
    trials: Trials, tell: Callable[[str, str], None], tolerance: float = TOLERANCE
) -> tuple[Tuning, StartModel]:
    """Raises NothingHelps, OutOfTime, ProblemError, and Fault for a case that does not run."""
    return _Tuner(_first_look(trials, tell, tolerance)).run()


def _first_look(trials: Trials, tell: Callable[[str, str], None], tolerance: float) -> Setting:
    problem = trials.problem
    fidelity = trials.fidelity
    if not any(step.role == "solve" for step in fidelity.recipe.steps):
        raise NothingHelps("It runs no solver.")
    if fidelity.recipe.convergence.transient:
        raise NothingHelps("It is transient, and only a steady case can start near its answer.")
    if not fidelity.readings or any(each.over != "last" for each in fidelity.readings.values()):
        raise NothingHelps("Its outputs are not the last values of function objects.")

    baseline = samples.baseline(problem)
    # Without a limit on the time, the designs for the check will be needed, and can start now.
    early = 0 if trials.is_limited else min(_CHECKS, trials.workers - 1)
    others = itertools.islice(samples.spread(problem, _CHECKING_SEED), early)
    tell("Solving the case as it is", "the example design")
    own = trials.each(trials.as_written, [baseline, *others])[0]
    if own.failure:
        raise ProblemError(
            f"Tuning starts from the example design, which is {own.failure} Make "
            "`foamwright check` pass first."
        )
    if not own.is_steady:
        raise NothingHelps("It is transient, and only a steady case can start near its answer.")
    tell("Solving the case as it is", f"{own.iterations} iterations, {own.cpu_s:.1f} s of CPU")

    survey = trials.survey(baseline, own)
    ((truth, noise),) = trials.each(
        lambda sample: converged_answer(trials, survey, sample, own, own.iterations, tolerance),
        [baseline],
    )
    gap = own.errors(truth)[-1]
    tell("Solving the case as it is", f"its answer is {gap:.2%} from the converged one")
    return Setting(trials, tell, survey, tolerance, baseline, own, truth, noise)


class _Tuner:
    def __init__(self, setting: Setting) -> None:
        self._setting = setting
        self._trials = setting.trials
        self._problem = setting.trials.problem
        self._points = max(1, len(setting.trials.fidelity.points))
        self._fast_cpu_s = setting.own.cpu_s / 6  # until more is known
        self._checks: list[_Check] = []
        self._failing = 0.0  # the share of designs that the recipe leaves to the case's own

    def run(self) -> tuple[Tuning, StartModel]:
        race = Race(self._setting, self._another_flow())
        # With few variables, good start fields are cheap, and leave the solver little to do.
        share = min(0.15 + 0.025 * len(samples.features(self._problem)), 0.4)
        stop_at = self._trials.spent_cpu_s + share * self._spare_cpu_s()
        race.run(lambda: self._trials.spent_cpu_s < stop_at)
        entrant = race.leader
        failed: list[Numerics] = []
        why = "No recipe reached the answer of the case as it is."
        while entrant:
            try:
                return self._finished(entrant)
            except _Unsafe as unsafe:
                why = f"The best recipes did not hold on other designs: {unsafe}."
                self._setting.tell("Checking", f"{unsafe}, so a safer recipe is tried")
            failed.append(entrant.numerics)
            entrant = race.safer_than(failed)
        raise NothingHelps(why)

    def _spare_cpu_s(self) -> float:
        """What the race and the training may still spend, with the checks' share set aside."""
        own_cpu_s = self._setting.own.cpu_s
        saved = PAYS_AFTER * self._points * (own_cpu_s - self._fast_cpu_s)
        if self._checks:
            return min(saved - self._trials.spent_cpu_s, self._trials.cpu_s_left - own_cpu_s / 4)
        return min(
            saved - self._trials.spent_cpu_s - 1.7 * _CHECKS * own_cpu_s,
            self._trials.cpu_s_left - self._checks_cpu_s(),
        )

    def _checks_cpu_s(self) -> float:
        own_cpu_s = self._setting.own.cpu_s
        return 1.7 * _CHECKS * own_cpu_s if self._checks_from_rest else 0.45 * own_cpu_s

    @property
    def _checks_from_rest(self) -> bool:
        """On a short budget, the case's own settings only carry the fast recipe's solve on."""
        return self._trials.cpu_s_granted > 8 * self._setting.own.cpu_s

    def _another_flow(self) -> Flow | None:
        """For the race to start from. It is solved from rest, and so owes the baseline nothing:
        if the answer depends on where the solver starts, the race will show it."""
        setting = self._setting
        rough = Rule(
            window=10, tolerance=4 * setting.tolerance, least_sizes=setting.own.least_sizes
        )
        designs = samples.spread(self._problem, _TRAINING_SEED)
        for sample in itertools.islice(designs, 6):
            for numerics in (OPENERS[0], OPENERS[-1]):
                settings = numerics.settings(setting.survey, 2 * setting.own.iterations + 50)
                recipe = FastRecipe(settings, rough, None)
                trace = self._solve(("from rest", numerics), [sample], recipe, setting.own.flow)[0]
                if trace.flow:
                    return trace.flow
                if not trace.is_meshed:
                    break
        raise NothingHelps("None of six other designs could be solved. Narrow the bounds.")

    def _finished(self, entrant: Entrant) -> tuple[Tuning, StartModel]:
        setting = self._setting
        trace = entrant.trace
        settled = trace.settled_at(setting.tolerance / 2)
        strictest = setting.converged(max(6, settled // 3), float(trace.residuals[settled]))
        longest = entrant.numerics.settings(setting.survey, int(1.3 * trace.iterations) + 30)
        model, replays = self._trained(entrant, FastRecipe(longest, strictest, None))

        recipe = FastRecipe(longest, strictest, model.write)
        held_out = self._held_out(entrant, recipe, model.base)
        biases = [entrant.bias, *(each.errors(check.truth)[-1] for check, each in held_out)]
        bias = float(np.median(biases))
        if bias > setting.allowed_bias or max(biases) > 2.5 * setting.tolerance + setting.noise:
            raise _Unsafe(f"a converged answer was {max(biases):.1%} off")
        fit = fit_rule.fit(replays, strictest, setting.tolerance, max(bias - setting.noise, 0))
        settings = entrant.numerics.settings(setting.survey, max(3 * fit.longest, trace.iterations))
        checks = [check for check, _ in held_out]
        measured = self._measured(entrant, checks, settings, fit, model)
        tuning = Tuning(
            made_for=self._problem.untuned_identity,
            tolerance=setting.tolerance,
            measured=measured,
            settings=settings,
            rule=fit.rule,
        )
        return tuning, model

    def _trained(self, entrant: Entrant, recipe: FastRecipe) -> tuple[StartModel, list[Replay]]:
        setting = self._setting
        assert entrant.trace.flow
        features = samples.features(self._problem)
        flows = Flows(entrant.trace.flow, features, self._values(setting.baseline))
        designs = samples.spread(self._problem, _TRAINING_SEED)
        most = min(_MOST_DESIGNS, 10 * (len(features) + 1))
        replays: list[Replay] = []
        failures = 0
        tried = 0
        while tried < _MOST_DESIGNS and len(replays) < most and not flows.is_full:
            if len(replays) >= _FEWEST_DESIGNS and self._spare_cpu_s() <= 0:
                break
            # While the model is young, each design adds too much to it to be solved beside others.
            batch = list(itertools.islice(designs, min(self._trials.workers, 1 + len(flows))))
            if not batch:
                break
            model = flows.model()
            started = FastRecipe(recipe.settings, recipe.stopping, model.write)
            traces = self._solve(("training", entrant.numerics), batch, started, model.base)
            tried += len(batch)
            for sample, trace in zip(batch, traces, strict=True):
                if trace.flow:
                    flows.add(trace.flow, self._values(sample))
                    replays.append(Replay(trace))
                    self._note_cost(replays)
                elif trace.is_meshed:
                    failures += 1
                what = trace.failure or f"{trace.settled_at(setting.tolerance) + 1} iterations"
                setting.tell("Learning start fields", f"design {len(replays) + failures}: {what}")
            if failures >= 3 and failures > len(replays) / 2:
                raise _Unsafe(f"{failures} of {failures + len(replays)} designs failed")
        if not replays:
            raise NothingHelps("No other design gave a sound mesh. Narrow the bounds.")
        self._failing = failures / (failures + len(replays))
        return flows.model(), replays

    def _note_cost(self, replays: list[Replay]) -> None:
        """A fitted rule stops at about twice the iterations that the outputs take to settle."""
        traces = [replay.trace for replay in replays[-4:]]
        rows = [2 * trace.settled_at(self._setting.tolerance) + 3 for trace in traces]
        costs = [trace.cpu_s_at(row) for trace, row in zip(traces, rows, strict=True)]
        self._fast_cpu_s = min(costs)  # The finished model does better than those on the way.

    def _held_out(
        self, entrant: Entrant, recipe: FastRecipe, base: Flow
    ) -> list[tuple[_Check, Trace]]:
        """Fresh designs with their true answers, and the recipe's when it is left to converge."""
        setting = self._setting
        wanted = _CHECKS if self._checks_from_rest else 1
        designs = itertools.islice(samples.spread(self._problem, _CHECKING_SEED), 8 * _CHECKS)
        found: list[tuple[_Check, Trace]] = []

        def check(sample: Sample) -> tuple[_Check, Trace] | None:
            fast = self._trials.by_recipe(("check", entrant.numerics), sample, recipe, base)
            if fast.failure:  # such a design is solved on the case's own recipe
                return None
            own = self._trials.as_written(sample) if self._checks_from_rest else None
            solved = own if own and not own.failure else fast
            usual = setting.own.iterations
            truth, _ = converged_answer(
                self._trials, setting.survey, sample, solved, usual, setting.tolerance
            )
            return _Check(sample, own, truth), fast

        while len(found) < wanted:
            batch = list(itertools.islice(designs, wanted - len(found)))
            if not batch:
                raise _Unsafe("fresh designs failed")
            setting.tell("Checking", "fresh designs, against the case's own settings")
            found += filter(None, self._trials.each(check, batch))
        self._checks = [each for each, _ in found]
        return found

    def _measured(
        self,
        entrant: Entrant,
        checks: list[_Check],
        settings: Settings,
        fit: Fit,
        model: StartModel,
    ) -> Measured:
        """Solves the fresh designs just as a worker will."""
        setting = self._setting
        recipe = FastRecipe(settings, fit.rule, model.write)
        purpose = ("final", settings, fit.rule, len(model.inputs))
        traces = self._solve(purpose, [check.sample for check in checks], recipe, model.base)
        errors = [
            float(trace.errors(check.truth)[-1])
            for check, trace in zip(checks, traces, strict=True)
            if not trace.failure
        ]
        if not errors or max(errors) > 3 * setting.tolerance + setting.noise:
            raise _Unsafe(f"a fresh design was {max(errors):.1%} off" if errors else "it failed")
        own_costs = [setting.own.cpu_s, *(check.own.cpu_s for check in checks if check.own)]
        own_cpu_s = float(np.mean(own_costs))
        fast_cpu_s = fit.cpu_s + self._failing * (own_cpu_s + 3 * fit.cpu_s)
        if own_cpu_s < WORTH_KEEPING * fast_cpu_s:
            raise NothingHelps(
                f"The best recipe takes {fast_cpu_s:.2g} s of CPU, and the case as it is "
                f"{own_cpu_s:.2g} s."
            )
        choices = [
            f"start fields from {len(model.inputs)} solved designs",
            *entrant.numerics.in_words(setting.survey),
            f"a stop once the outputs stay within {fit.rule.tolerance:.2%} "
            f"for {fit.rule.window} iterations",
        ]
        return Measured(
            choices=choices,
            own_cpu_s=round(self._points * own_cpu_s, 3),
            fast_cpu_s=round(self._points * fast_cpu_s, 3),
            worst_error=round(max(errors), 5),
            designs_checked=len(errors),
            tuning_cpu_s=round(self._trials.spent_cpu_s, 1),
        )

    def _solve(
        self, purpose: object, batch: list[Sample], recipe: FastRecipe, like: Flow | None
    ) -> list[Trace]:
        return self._trials.each(
            lambda sample: self._trials.by_recipe(purpose, sample, recipe, like), batch
        )

    def _values(self, sample: Sample) -> dict[str, object]:
        return self._trials.fidelity.values(sample.design, sample.settings)
