"""Which designs to solve again at `reference`, once the search is over."""

import numpy as np

from foamwright.model import Reason, Record
from foamwright_optimisers.runs import Run
from foamwright_optimisers.standings import Standings, scaled

MOST_OF_A_FRONT = 8
MOST_RUNNERS_UP = 3


def to_confirm(run: Run, round_number: int) -> list[Record]:
    """Round 0 takes the best design, or several from the front. If none of them holds its limits
    at `reference`, each later round takes a runner-up with more room."""
    best = run.best
    has_reference = "reference" in run.problem.fidelities and run.settings.fidelity != "reference"
    if not (best and has_reference and run.settings.confirm):
        return []
    if round_number == 0:
        return _spread(run, best)
    return _runner_up(run) if round_number <= MOST_RUNNERS_UP else []


def _spread(run: Run, best: Record) -> list[Record]:
    """The best design and the front's ends, and then whichever is farthest from those chosen."""
    front = run.standings.front
    points = scaled(np.array([run.standings.losses(record) for record in front]))
    chosen = list(dict.fromkeys([front.index(best), *points.argmin(axis=0).tolist()]))
    while len(chosen) < min(len(front), MOST_OF_A_FRONT):
        gaps = np.linalg.norm(points[:, None] - points[chosen], axis=2).min(axis=1)
        chosen.append(int(gaps.argmax()))
    return [front[index] for index in chosen[:MOST_OF_A_FRONT]]


def _runner_up(run: Run) -> list[Record]:
    """The best design whose margins would survive the worst loss that `reference` has shown.

    An optimum usually lies on a limit, so the smallest difference between fidelities can break it.
    """
    leader = run.leader
    at_reference = {tuple(each.design): each for each in run.confirmations}
    confirmed = at_reference.get(tuple(leader.design)) if leader else None
    if confirmed is None or confirmed.reason is not Reason.UNMET_CONSTRAINT:
        return []
    feasible = [x for x in run.records if x.feasible and x.fidelity == run.settings.fidelity]
    needed = dict.fromkeys(run.problem.subject_to, 0.0)
    for record in feasible:
        if tuple(record.design) in at_reference:
            for limit, margin in at_reference[tuple(record.design)].margins.items():
                needed[limit] = max(needed[limit], record.margins[limit] - margin)
    roomy = Standings(run.problem, run.settings.fidelity)
    for record in feasible:
        has_room = all(record.margins[limit] >= room for limit, room in needed.items())
        if has_room and tuple(record.design) not in at_reference:
            roomy.add(record)
    return [roomy.best] if roomy.best else []
