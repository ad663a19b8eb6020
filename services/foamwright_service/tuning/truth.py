"""A design's converged answer, against which every recipe is judged.

It is not the answer of the case as it was written, which may stop some way short of it.
"""

from collections.abc import Mapping
from dataclasses import dataclass

from foamwright_service.casekit.foamfile import Reals
from foamwright_service.fast import stopping
from foamwright_service.fast.flow import Flow
from foamwright_service.fast.recipe import FastRecipe
from foamwright_service.fast.stopping import Rule
from foamwright_service.tuning.endings import NothingHelps
from foamwright_service.tuning.numerics import LIGHT, Numerics
from foamwright_service.tuning.samples import Sample
from foamwright_service.tuning.survey import Survey
from foamwright_service.tuning.trace import Trace
from foamwright_service.tuning.trials import Trials


@dataclass(frozen=True)
class Truth:
    outputs: Mapping[str, Reals]
    noise: float  # by how much they still move, if they never come to rest
    trace: Trace


def converged_answer(
    trials: Trials,
    survey: Survey,
    sample: Sample,
    start: Flow | None,
    usual: Trace,
    tolerance: float,
) -> Truth:
    """Solves with the case's own relaxation, from `start` or from rest, until nothing moves.

    `usual` is some design's solve from rest, which shows how slowly the case converges.
    """
    window = max(10, usual.settled_at(tolerance / 2) // 4)
    rule = Rule(window=window, tolerance=tolerance / 5, least_sizes=usual.least_sizes)
    limit = (5 if usual.failure else 3) * usual.iterations + 50
    write_start = start.as_start() if start else None
    # How each linear system is solved cannot move a converged answer.
    for numerics in (LIGHT, Numerics()):
        recipe = FastRecipe(numerics.settings(survey, limit), rule, write_start)
        trace = trials.by_recipe(("truth", numerics, bool(start)), sample, recipe, usual.flow)
        if not trace.failure:
            return Truth(trace.answer, 0.0, trace)
    if len(trace.residuals) <= rule.window:
        raise NothingHelps(f"Its solver cannot be restarted and followed ({trace.failure})")
    recent = {name: values[-rule.window :] for name, values in trace.history.items()}
    mean = {name: values.mean(axis=0) for name, values in recent.items()}
    noise = float(stopping.distances(recent, mean, usual.least_sizes).max())
    if not noise <= tolerance:
        raise NothingHelps(
            f"Solved further, its outputs still move by {noise:.1%}, so there is no converged "
            "answer for a faster recipe to reach."
        )
    return Truth(mean, noise, trace)
