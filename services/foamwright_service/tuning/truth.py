"""A design's converged answer, against which every recipe is judged.

It is not the answer of the case as it was written, which may stop some way short of it.
"""

from collections.abc import Mapping

from foamwright_service.casekit.foamfile import Reals
from foamwright_service.fast import stopping
from foamwright_service.fast.recipe import FastRecipe
from foamwright_service.fast.stopping import Rule
from foamwright_service.tuning.endings import NothingHelps
from foamwright_service.tuning.numerics import LIGHT, Numerics
from foamwright_service.tuning.samples import Sample
from foamwright_service.tuning.survey import Survey
from foamwright_service.tuning.trace import Trace
from foamwright_service.tuning.trials import Trials


def converged_answer(
    trials: Trials, survey: Survey, sample: Sample, solved: Trace, usual: int, tolerance: float
) -> tuple[Mapping[str, Reals], float]:
    """Carries a solve on with the case's own relaxation, which `usual`ly takes so many iterations.

    Gives the converged outputs, and by how much they still move if they never come to rest.
    """
    rule = Rule(window=max(10, usual // 5), tolerance=tolerance / 5, least_sizes=solved.least_sizes)
    start = solved.flow.as_start() if solved.flow else None
    # How each linear system is solved cannot move a converged answer.
    for numerics in (LIGHT, Numerics()):
        recipe = FastRecipe(numerics.settings(survey, 3 * usual + 50), rule, start)
        trace = trials.by_recipe(("truth", numerics), sample, recipe, solved.flow)
        if not trace.failure:
            return trace.answer, 0.0
    if len(trace.residuals) <= rule.window:
        raise NothingHelps(f"Its solver cannot be restarted and followed ({trace.failure})")
    recent = {name: values[-rule.window :] for name, values in trace.history.items()}
    mean = {name: values.mean(axis=0) for name, values in recent.items()}
    noise = float(stopping.distances(recent, mean, solved.least_sizes).max())
    if not noise <= tolerance:
        raise NothingHelps(
            f"Solved further, its outputs still move by {noise:.1%}, so there is no converged "
            "answer for a faster recipe to reach."
        )
    return mean, noise
