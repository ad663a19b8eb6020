"""What a race begins with: a few whole recipes, and a flow for them to start from."""

import itertools
from dataclasses import replace

from foamwright_service.fast.flow import Flow
from foamwright_service.fast.recipe import FastRecipe
from foamwright_service.fast.stopping import Rule
from foamwright_service.tuning import samples
from foamwright_service.tuning.endings import NothingHelps
from foamwright_service.tuning.numerics import LIGHT, Numerics
from foamwright_service.tuning.setting import Setting
from foamwright_service.tuning.survey import Survey

_DESIGNS_TRIED = 6


def openers(survey: Survey) -> list[Numerics]:
    """The boldest comes first, because it costs less to diverge than to crawl."""
    simplec = replace(LIGHT, consistent=True, pressure=1.0)
    warm, mild = (
        replace(
            simplec,
            energy=energy if survey.energies else None,
            density=density if survey.has_density else None,
        )
        for energy, density in ((0.9, 0.3), (0.8, 0.05))
    )
    bold = replace(warm, velocity=0.9, turbulence=0.9)
    mild_simple = replace(LIGHT, energy=mild.energy, density=mild.density)
    return list(dict.fromkeys([bold, warm, mild, simplec, mild_simple, LIGHT, Numerics()]))


def another_flow(setting: Setting) -> Flow:
    """It is solved from rest, and so owes the baseline nothing. If the answer depends on where
    the solver starts, the race will show it."""
    trials = setting.trials
    usual = setting.usual
    rough = Rule(window=10, tolerance=4 * setting.tolerance, least_sizes=usual.least_sizes)
    limits = dict.fromkeys(openers(setting.survey)[:2], usual.iterations // 2 + 50)
    limits[Numerics()] = 2 * usual.iterations + 50
    for sample in itertools.islice(samples.for_learning(trials.problem), _DESIGNS_TRIED):
        for numerics, limit in limits.items():
            recipe = FastRecipe(numerics.settings(setting.survey, limit), rough, None)
            (trace,) = trials.all_by_recipe(("from rest", numerics), [sample], recipe, usual.flow)
            if trace.flow:
                return trace.flow
            if not trace.is_meshed:
                break
    raise NothingHelps("None of six other designs could be solved. Narrow the bounds.")
