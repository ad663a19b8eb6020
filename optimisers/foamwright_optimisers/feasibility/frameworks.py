"""The frameworks as a run's settings name them."""

import logging
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from foamwright.model import Reason
from foamwright_optimisers.contract import Optimiser
from foamwright_optimisers.errors import SettingError
from foamwright_optimisers.feasibility.inputs import checked_count
from foamwright_optimisers.feasibility.screened import Screened
from foamwright_optimisers.feasibility.screens import OfflineScreen, OnlineScreen, Screen
from foamwright_optimisers.feasibility.verdicts import Verdict, by_class, stored_verdicts
from foamwright_optimisers.service_target import ServiceTarget
from foamwright_optimisers.settings import Settings
from foamwright_optimisers.space import Space
from foamwright_optimisers.targets import Target

log = logging.getLogger(__name__)


class _Sampling(NamedTuple):
    """The options that say where the offline framework's training set comes from."""

    stored: bool
    samples: int
    capacity: int


_OPTIONS = {
    "offline": ("classifier", "generation", *_Sampling._fields),
    "online": ("classifier", "generation", "capacity", "precision"),
}
_ENOUGH_OF_EACH = 20
_MOST_STORED = 10_000
_BATCH = 50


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
    sampling = _sampling(settings)
    stored: list[Verdict] = []
    if sampling.stored and isinstance(target, ServiceTarget):
        stored = stored_verdicts(target.problem, settings.fidelity, _MOST_STORED)
    sampled: list[Verdict] = []
    if _size_of_rarer_class(stored) < min(_ENOUGH_OF_EACH, sampling.capacity):
        sampled = _sample(target, space, settings.fidelity, sampling)
    rng = np.random.default_rng(0)
    chosen: list[Verdict] = []
    for group in by_class(stored + sampled):
        chosen += [group[index] for index in rng.permutation(len(group))[: sampling.capacity]]
    if not all(by_class(chosen)):
        log.warning("The training designs all have one verdict, so nothing will be screened out.")
    return {
        "designs": [list(each.design) for each in chosen],
        "feasible": [each.reason.is_solved for each in chosen],
        "simulations": len(sampled),
        "cpu_s": sum(each.cpu_s for each in sampled),
    }


def wrap(optimiser: Optimiser, settings: Settings, prepared: Any) -> Optimiser:
    return Screened(optimiser, _screen(optimiser.space, settings, prepared))


def _screen(space: Space, settings: Settings, prepared: Any) -> Screen:
    known = _OPTIONS[settings.feasibility]
    unknown = sorted(settings.feasibility_options.keys() - known)
    if unknown:
        raise SettingError(
            f"The {settings.feasibility} framework has no option {unknown[0]!r}. "
            f"Choose from {', '.join(known)}."
        )
    # The paper's 90, unless that would leave much of a small budget unscreened.
    options: dict[str, Any] = {"generation": int(np.clip(settings.budget // 10, 10, 90))}
    options |= settings.feasibility_options | {"seed": settings.seed}
    if settings.feasibility == "online":
        return OnlineScreen(space, **options)
    options = {name: value for name, value in options.items() if name not in _Sampling._fields}
    verdicts = [Reason.CONVERGED if each else Reason.DIVERGED for each in prepared["feasible"]]
    return OfflineScreen(space, prepared["designs"], verdicts, **options)


def _sampling(settings: Settings) -> _Sampling:
    options = settings.feasibility_options
    capacity = checked_count("capacity", options.get("capacity", 250))
    samples = checked_count("samples", options.get("samples", min(4 * capacity, settings.budget)))
    stored = options.get("stored", True)
    if not isinstance(stored, bool):
        raise SettingError(f"stored is {stored!r}. Give true or false.")
    return _Sampling(stored, samples, capacity)


def _size_of_rarer_class(verdicts: Sequence[Verdict]) -> int:
    return min(len(group) for group in by_class(verdicts))


def _sample(target: Target, space: Space, fidelity: str, sampling: _Sampling) -> list[Verdict]:
    most = sampling.samples
    log.warning("Simulating up to %d designs to train on. The budget is not charged.", most)
    # A stream of its own: a method's first sample must not be the training set.
    rng = np.random.default_rng([0, *b"offline"])
    verdicts: list[Verdict] = []
    while len(verdicts) < most and _size_of_rarer_class(verdicts) < sampling.capacity:
        designs = space.snap(space.sample(rng, _BATCH, latin=False))[: most - len(verdicts)]
        verdicts += map(Verdict.of, designs.tolist(), target.evaluate(designs, fidelity))
    return verdicts
