"""From settings to a method and its first designs. Whatever is wrong with them raises here."""

from collections.abc import Callable

import numpy as np

from foamwright.errors import DesignError
from foamwright.model import Origin, ProblemDescription
from foamwright_optimisers.contract import Optimiser
from foamwright_optimisers.errors import SettingError
from foamwright_optimisers.registry import check_options, create
from foamwright_optimisers.settings import Settings
from foamwright_optimisers.space import Bools, Floats, Space
from foamwright_optimisers.targets import Target


def method_for(target: Target, settings: Settings) -> Optimiser:
    """A new optimiser as the settings name it."""
    return _method(space_for(target, settings), settings)


def space_for(target: Target, settings: Settings) -> Space:
    """The space that a method is shown under these settings."""
    return _space(target.description, target.admissible, settings)


def check_settings(problem: ProblemDescription, settings: Settings) -> None:
    """Raise unless a built-in method can search the problem with these settings."""
    _method(_space(problem, None, settings), settings)
    first_designs(problem, settings)


def check_own(optimiser: Optimiser, space: Space, settings: Settings) -> None:
    """Raise unless an optimiser of the caller's own suits the problem and the settings."""
    if not isinstance(optimiser, Optimiser):
        raise SettingError(f"optimiser is {optimiser!r}. Give an instance of an Optimiser.")
    if optimiser.spent or optimiser.pending:
        raise SettingError("This optimiser has been used. Give each run a new one.")
    if optimiser.budget != settings.budget:
        raise SettingError(
            f"The optimiser's budget is {optimiser.budget:g}, but that of the settings is "
            f"{settings.budget:g}. Give both the same."
        )
    own = optimiser.space
    if (
        own.discrete.tolist() != space.discrete.tolist()
        or (own.lower < space.lower).any()
        or (own.upper > space.upper).any()
    ):
        raise SettingError(
            "The optimiser's space has other variables, other kinds or wider bounds than the "
            "problem's. Build it with Space.from_description(target.description)."
        )


def first_designs(problem: ProblemDescription, settings: Settings) -> list[tuple[Floats, Origin]]:
    """The baseline, if it is wanted and the problem has one, and the designs to start from."""
    designs = []
    if settings.baseline and problem.example:
        designs.append((problem.variables.canonical([problem.example])[0], Origin.BASELINE))
    try:
        designs += [(each, Origin.GIVEN) for each in problem.variables.canonical(settings.start)]
    except DesignError as error:
        raise SettingError(f"Design {error.index} to start from: {error.detail}") from None
    # Those that are stored cost nothing, but only the server can say which they are.
    needed = len(np.unique([design for design, _ in designs], axis=0))
    if needed > settings.budget and not settings.from_stored:
        raise SettingError(
            f"The designs to start from{' and the baseline' * settings.baseline} take {needed} "
            f"runs, but the budget is {settings.budget}. Raise it, or leave some out."
        )
    return designs


def _method(space: Space, settings: Settings) -> Optimiser:
    check_options(settings.method, settings.options)  # One called seed would clash in the call.
    return create(settings.method, space, settings.budget, settings.seed, **settings.options)


def _space(
    problem: ProblemDescription, admissible: Callable[[Floats], Bools] | None, settings: Settings
) -> Space:
    if settings.fidelity not in problem.fidelities:
        raise SettingError(
            f"{problem.name} has no fidelity {settings.fidelity!r}. "
            f"Choose from {', '.join(problem.fidelities)}."
        )
    if settings.count == "calls":
        return Space.from_description(problem)
    cheaper = {}
    if settings.coarse_cost and "coarse" in problem.fidelities and settings.fidelity != "coarse":
        cheaper["coarse"] = settings.coarse_cost
    return Space.from_description(problem, admissible, cheaper)
