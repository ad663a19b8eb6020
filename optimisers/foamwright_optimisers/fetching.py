"""Runs that come from a server: a search's, or one made of a problem's stored evaluations."""

from typing import TYPE_CHECKING

from foamwright.model import Origin, Record
from foamwright_optimisers import journal
from foamwright_optimisers.errors import SettingError
from foamwright_optimisers.recording import stored_records
from foamwright_optimisers.runs import Run
from foamwright_optimisers.settings import Settings

if TYPE_CHECKING:
    from foamwright import Client


def fetch_run(client: "Client", search_id: str) -> Run:
    """A search as far as it has come."""
    search = client.get_search(search_id)
    rows = search.entries()
    if not rows:
        raise SettingError(f"Search {search_id} has no designs yet. It is {search.state}.")
    run = journal.run_from(rows, f"Search {search_id}")
    run.search = search.id
    return run


def run_of_evaluations(
    client: "Client", name: str, fidelity: str = "standard", tag: str | None = None
) -> Run:
    """The problem's stored evaluations of its present revision, oldest first, each charged as one
    run. Its example is the baseline, and whatever is stored at `reference` confirms a design."""
    problem = client.describe(name)

    def stored(fidelity: str, tag: str | None) -> list[Record]:
        evaluations = client.evaluations(name, state="done", fidelity=fidelity, tag=tag)
        return stored_records(problem, evaluations)

    records = stored(fidelity, tag)
    examples = problem.variables.canonical([problem.example]).tolist() if problem.example else []
    for record in records:
        record.cost = 1.0
        record.origin = Origin.BASELINE if record.design in examples else Origin.GIVEN
    settings = Settings(budget=max(1, len(records)), fidelity=fidelity)
    run = Run(problem=problem, settings=settings, label="Stored", records=records)
    if fidelity != "reference":
        winners = [each.design for each in run.standings.front]
        run.confirmations = [x for x in stored("reference", None) if x.design in winners]
    return run
