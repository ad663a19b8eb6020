"""The frameworks as a run's settings name them."""

import logging
from typing import Any

import numpy as np

from foamwright_optimisers.contract import Optimiser
from foamwright_optimisers.errors import SettingError
from foamwright_optimisers.feasibility.screened import Screened
from foamwright_optimisers.feasibility.screens import OfflineScreen, OnlineScreen, Screen, count
from foamwright_optimisers.feasibility.verdicts import Verdict, by_class, stored_verdicts
from foamwright_optimisers.runs import Settings
from foamwright_optimisers.space import Space
from foamwright_optimisers.targets import Target

log = logging.getLogger(__name__)

_SAMPLING = ("stored", "samples", "capacity")
_OPTIONS = {
    "offline": ("classifier", "generation", *_SAMPLING),
    "online": ("classifier", "generation", "capacity", "precision"),
}
_ENOUGH_OF_EACH, _MOST_STORED, _BATCH = 20, 10_000, 50


def check(space: Space, settings: Settings) -> None:
    """Raise whatever is wrong with the framework's options, before anything is paid for."""
    if settings.feasibility != "none":
        _screen(space, settings, {"designs": [], "feasible": []})
        _sampling(settings)


def prepare(target: Target, settings: Settings) -> dict[str, Any] | None:
    """The offline framework's training set, as JSON: up to `capacity` designs of each verdict.

    They come from the service's store if that has 20 of each, and else from simulating up to
    `samples` random designs. Those are the same for every seed, so the service solves them once.
    """
    space = Space.from_description(target.description, target.admissible)
    check(space, settings)
    if settings.feasibility != "offline":
        return None
    use_stored, most, capacity = _sampling(settings)
    verdicts, sampled = [], []
    if use_stored and (problem := getattr(target, "problem", None)):
        verdicts = stored_verdicts(problem, settings.fidelity, _MOST_STORED)
    if min(map(len, by_class(verdicts))) < min(_ENOUGH_OF_EACH, capacity):
        sampled = _sample(target, space, settings.fidelity, capacity, most)
    rng, chosen = np.random.default_rng(0), list[Verdict]()
    for group in by_class(verdicts + sampled):
        chosen += [group[index] for index in rng.permutation(len(group))[:capacity]]
    if not all(by_class(chosen)):
        log.warning("The training designs all have one verdict, so nothing will be screened out.")
    return {
        "designs": [list(each.design) for each in chosen],
        "feasible": [each.feasible for each in chosen],
        "simulations": len(sampled),
        "cpu_s": sum(each.cpu_s for each in sampled),
    }


def wrap(optimiser: Optimiser, settings: Settings, prepared: Any) -> Optimiser:
    return Screened(optimiser, _screen(optimiser.space, settings, prepared))


def _screen(space: Space, settings: Settings, prepared: Any) -> Screen:
    known = _OPTIONS[settings.feasibility]
    for name in sorted(settings.feasibility_options.keys() - known):
        raise SettingError(
            f"The {settings.feasibility} framework has no option {name!r}. "
            f"Choose from {', '.join(known)}."
        )
    # The paper's 90, unless that would leave much of a small budget unscreened.
    options: dict[str, Any] = {"generation": int(np.clip(settings.budget // 10, 10, 90))}
    options |= settings.feasibility_options | {"seed": settings.seed}
    if settings.feasibility == "online":
        return OnlineScreen(space, **options)
    options = {name: value for name, value in options.items() if name not in _SAMPLING}
    return OfflineScreen(space, prepared["designs"], prepared["feasible"], **options)


def _sampling(settings: Settings) -> tuple[bool, int, int]:
    """The options `stored`, `samples` and `capacity`."""
    options = settings.feasibility_options
    capacity = count("capacity", options.get("capacity", 250))
    most = count("samples", options.get("samples", min(4 * capacity, settings.budget)))
    if not isinstance(use_stored := options.get("stored", True), bool):
        raise SettingError(f"stored is {use_stored!r}. Give true or false.")
    return use_stored, most, capacity


def _sample(target: Target, space: Space, fidelity: str, capacity: int, most: int) -> list[Verdict]:
    log.warning("Simulating up to %d designs to train on. The budget is not charged.", most)
    # A stream of its own: a method's first sample must not be the training set.
    rng, verdicts = np.random.default_rng([0, *b"offline"]), list[Verdict]()
    while len(verdicts) < most and min(map(len, by_class(verdicts))) < capacity:
        designs = space.snap(space.sample(rng, _BATCH, latin=False))[: most - len(verdicts)]
        verdicts += [
            Verdict(tuple(design), each["reason"], each["cpu_s"] or 0.0)
            for design, each in zip(
                designs.tolist(), target.evaluate(designs, fidelity), strict=True
            )
        ]
    return verdicts
