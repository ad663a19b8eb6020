"""Solves the example design as it was written, and finds its converged answer."""

from foamwright_service.errors import ProblemError
from foamwright_service.problems.fidelity import Fidelity
from foamwright_service.tuning import samples
from foamwright_service.tuning.endings import NothingHelps
from foamwright_service.tuning.setting import Setting, Tell
from foamwright_service.tuning.trials import Trials
from foamwright_service.tuning.truth import converged_answer

_STAGE = "Solving the case as it is"
_TRANSIENT = "It is transient, and only a steady case can start near its answer."


def first_look(trials: Trials, tell: Tell, tolerance: float) -> Setting:
    _require_tunable(trials.fidelity)
    baseline = samples.baseline(trials.problem)
    tell(_STAGE, "the example design")
    (own,) = trials.each(trials.as_written, [baseline])
    if own.failure and not (own.stopped_short and own.history):
        raise ProblemError(
            f"Tuning starts from the example design, which is {own.failure} Make "
            "`foamwright check` pass first."
        )
    if not own.is_steady:
        raise NothingHelps(_TRANSIENT)
    tell(_STAGE, f"{own.iterations} iterations, {own.cpu_s:.1f} s of CPU")

    survey = trials.survey(baseline, own)
    (truth,) = trials.each(
        lambda sample: converged_answer(trials, survey, sample, own.flow, own, tolerance),
        [baseline],
    )
    tell(_STAGE, f"its answer is {own.errors(truth.outputs)[-1]:.2%} from the converged one")
    usual = own.followed_by(truth.trace) if own.stopped_short else own
    if not usual.flow:
        raise NothingHelps("Its solver left no fields from which another solve could start.")
    return Setting(
        trials, tell, survey, tolerance, baseline, own, usual, truth.outputs, truth.noise
    )


def _require_tunable(fidelity: Fidelity) -> None:
    if not any(step.role == "solve" for step in fidelity.recipe.steps):
        raise NothingHelps("It runs no solver.")
    if fidelity.recipe.convergence.transient:
        raise NothingHelps(_TRANSIENT)
    if not fidelity.readings or any(each.over != "last" for each in fidelity.readings.values()):
        raise NothingHelps("Its outputs are not the last values of function objects.")
    unwatched = [
        name
        for name, output in fidelity.recipe.outputs.items()
        if name in fidelity.of_flow and not output.hidden and name not in fidelity.watched
    ]
    if unwatched:
        raise ProblemError(
            "A fast recipe may stop after a few iterations, so it must follow every output. Add "
            f"{', '.join(unwatched)} to `watch` in [convergence], beside the objective."
        )
