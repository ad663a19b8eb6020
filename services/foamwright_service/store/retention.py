"""Which archives go first when they have passed their budget."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import orjson
import sqlalchemy as sa

from foamwright.model import ProblemDescription, pareto
from foamwright_service.store import scores, versions
from foamwright_service.store.tables import solves

HAS_ARCHIVE = solves.c.archive_bytes.is_not(None)
_BEST_FEW = 10
_RANK_OF_A_BASELINE = 0.5  # next to the winner, which reports compare with it


class Archive(NamedTuple):
    solve: int
    name: str
    size: int


def in_order_of_dropping(connection: sa.Connection) -> list[Archive]:
    """The oldest first, but last of all each problem's baseline and best designs, by rank."""
    problems = versions.described(connection)
    groups: dict[object, dict[int, scores.Score]] = defaultdict(dict)
    for score in scores.feasible(connection, HAS_ARCHIVE):
        groups[score.comparable][score.solve] = score
    ranks: dict[int, float] = defaultdict(lambda: math.inf)
    for group in groups.values():
        rivals = list(group.values())
        for index, rank in _best(rivals, problems.get(rivals[-1].fingerprint)):
            ranks[rivals[index].solve] = min(rank, ranks[rivals[index].solve])

    baselines = {name: _baseline(problem) for name, problem in problems.items()}
    query = sa.select(*solves.c["id", "archive", "archive_bytes", "fingerprint", "design"])
    archives = []
    for solve, name, size, fingerprint, design in connection.execute(query.where(HAS_ARCHIVE)):
        archives.append(Archive(solve, name, size))
        if orjson.loads(design) == baselines.get(fingerprint):
            ranks[solve] = min(_RANK_OF_A_BASELINE, ranks[solve])
    return sorted(archives, key=lambda each: (-ranks[each.solve], each.solve))


def _best(
    rivals: Sequence[scores.Score], problem: ProblemDescription | None
) -> Iterator[tuple[int, int]]:
    """The index and rank of the best few in each objective. The whole front has rank 0."""
    values = np.array([each.objectives for each in rivals], float)
    if problem:
        values *= problem.signs
        yield from ((int(index), 0) for index in pareto.front(values))
    else:  # an older release did not store which way is better
        values = np.hstack([values, -values])
    for column in values.T:
        for rank, index in enumerate(np.argsort(column, kind="stable")[:_BEST_FEW]):
            yield int(index), rank


def _baseline(problem: ProblemDescription) -> list[float] | None:
    return problem.variables.canonical([problem.example])[0].tolist() if problem.example else None
