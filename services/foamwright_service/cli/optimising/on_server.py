"""A search that a server runs."""

from collections.abc import Sequence

from foamwright import Client, Search
from foamwright.model import State
from foamwright_optimisers import Settings
from foamwright_service.cli.optimising.findings import aligned, as_text, findings
from foamwright_service.cli.optimising.progress import duration_text, following

_REFRESH_S = 1.0


def start(client: Client, problem: str, settings: Settings, tag: str | None) -> Search:
    names = "method seed fidelity confirm baseline from_stored start feasibility coarse_cost"
    request = {name: getattr(settings, name) for name in names.split()}
    if settings.parallel == 1:
        request["batch"] = settings.batch
    elif settings.parallel != "auto":
        request["parallel"] = settings.parallel
    request["start"] = request["start"] or None
    return client.search(problem, settings.budget, tag=tag, **request)


def follow(search: Search) -> None:
    """Until it has ended."""
    assert search.description is not None
    with following(search.description) as show:
        while not search.finished:
            show(lambda: search, search.budget)
            search.wait(_REFRESH_S)


def described(search: Search) -> str:
    problem = search.description
    assert problem is not None
    lines = [
        ("search", search.id),
        ("state", _state(search)),
        ("problem", f"{problem.name} ({problem.aim})"),
        ("method", f"{search.label}, seed {search.seed}"),
        *findings(problem, search.fidelity, search.budget, search),
    ]
    return as_text(lines)


def table(searches: Sequence[Search]) -> str:
    rows = [["search", "problem", "method", "state", "spent", "best", "started (UTC)"]]
    for each in searches:
        best = f"{each.leader.objectives[0]:.6g}" if each.leader else ""
        rows.append(
            [
                each.id,
                each.problem,
                each.label,
                each.state,
                f"{each.spent:g}/{each.budget}",
                f"front of {each.front_size}" if each.front_size else best,
                each.created_at[:16].replace("T", " "),
            ]
        )
    return "\n".join(aligned(rows))


def _state(search: Search) -> str:
    if search.error:
        return f"{search.state}: {search.error}"
    if search.state is not State.RUNNING:
        return search.state
    text = f"running on the {search.runner}, {search.activity}"
    return f"{text}; about {duration_text(search.time_left_s)} left" if search.time_left_s else text
