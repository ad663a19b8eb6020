"""The report of one search, or of a problem's stored evaluations: a page to hand on."""

from foamwright import Client
from foamwright.model import Reason, Record, Search, State
from foamwright_optimisers.feasibility.explanation import explain
from foamwright_optimisers.feasibility.verdicts import run_verdicts
from foamwright_optimisers.insight import sensitivities_of
from foamwright_optimisers.report import search_plots, search_tables
from foamwright_optimisers.report.blocks import Block, Picture, Row, Section, counted, joined
from foamwright_optimisers.report.failures import failure_section
from foamwright_optimisers.report.page import page
from foamwright_optimisers.report.pictures import drawn
from foamwright_optimisers.report.protocol import aim, software
from foamwright_optimisers.runs import Run

_MOST_PICTURES = 2
_MOST_SENSITIVITIES = 6
#: The exact hypervolume takes too long beyond this many objectives.
_MOST_OBJECTIVES_OF_A_VOLUME = 4


def search_report(run: Run, client: Client | None = None, search: Search | None = None) -> str:
    """One HTML page that needs no other file. `client` draws the pictures, and `search` says how
    the run stands on its server."""
    winner = run.leader or run.closest
    sections = [Section("The problem", _problem(run, search))]
    if winner:
        title = "The winner" if winner.feasible else "The closest design"
        sections.append(Section(title, _winner(run, winner, client)))
        if run.problem.subject_to:
            sections.append(Section("Limits", [search_tables.margins(run, winner)]))
        sections.append(_progress(run))
        sections.append(Section("Which variables matter", _sensitivities(run)))
    if run.records:
        sections.append(failure_section(explain(run.problem, run_verdicts([run]))))
    if run.leader and "reference" in run.problem.fidelities:
        sections.append(Section("Confirmation", [_confirmation(run)]))
    elapsed_s = search.elapsed_s if search else None
    sections.append(Section("Cost", [search_tables.cost(run, elapsed_s)]))
    return page(f"Optimising {run.problem.name}", {"": sections}, _opening(run, search))


def _is_a_search(run: Run) -> bool:
    """If not, it is only the stored evaluations of a problem."""
    return bool(run.entries or run.versions)


def _opening(run: Run, search: Search | None) -> list[Block]:
    verdict = run.verdict()
    if len(run.front) > 1:
        verdict = f"The front has {len(run.front):,} designs. The most balanced has {verdict}"
    elif run.leader:
        verdict = f"The winner has {verdict}"
    blocks: list[Block] = [" ".join([verdict, *_gain(run)])]
    if _is_a_search(run) and not run.finished:
        endings = {State.CANCELLED: "was stopped", State.FAILED: "met a fault"}
        fate = endings.get(search.state) if search else None
        spent = f"{run.spent:,.10g} of its budget of {run.settings.budget:,}"
        blocks.append(f"The search {fate or 'is unfinished'}, and has spent {spent}.")
    return blocks


def _gain(run: Run) -> list[str]:
    baseline = run.baseline
    if baseline is None or run.leader is None:
        return []
    if run.leader.design == baseline.design:
        return ["No design was better than the baseline."]
    if not baseline.objectives:
        return [f"The baseline has no value: {baseline.reason}."]
    changes = [
        f"{100 * abs(gain):.3g}% {'better' if gain >= 0 else 'worse'} in {objective.expression}"
        for objective, gain in zip(run.problem.objectives, run.gain or [], strict=True)
        if gain is not None
    ]
    aside = ", which breaks a limit" if baseline.reason is Reason.UNMET_CONSTRAINT else ""
    return [f"That is {joined(changes)} than the baseline{aside}."] if changes else []


def _problem(run: Run, search: Search | None) -> list[Block]:
    problem = run.problem
    settings = run.settings
    goal = f"The aim is to {aim(problem)}."
    if problem.constraints:
        goal += f" A design must also meet {joined(problem.constraints)}."
    fidelity = f" at the {settings.fidelity} fidelity" if len(problem.fidelities) > 1 else ""
    if _is_a_search(run):
        how = (
            f"The method was {run.label}, with seed {settings.seed} and a budget of "
            f"{counted(settings.budget, _unit(run))}{fidelity}."
        )
    else:
        how = f"This covers {counted(len(run.records), 'stored design')}{fidelity}."
    if search:
        how += f" It is search {search.id}, begun on {search.created_at[:10]}."
    paragraphs = [problem.description, goal, f"{how} {software(problem, [run.versions])}"]
    return [each for each in paragraphs if each]


def _unit(run: Run) -> str:
    if not _is_a_search(run):
        return "design"
    return "solver run" if run.settings.count == "runs" else "call"


def _winner(run: Run, winner: Record, client: Client | None) -> list[Block]:
    blocks: list[Block] = [search_tables.values(run, winner)]
    if run.baseline is None and run.problem.example:
        blocks.append("The baseline, which is the problem's example, was not evaluated.")
    after = drawn(client, winner.id, _MOST_PICTURES)
    before = {}
    if run.baseline and run.baseline.design != winner.design:
        before = drawn(client, run.baseline.id, _MOST_PICTURES)
    role = "Winner" if winner.feasible else "Closest"
    for name, picture in after.items():
        if name in before:
            blocks.append(Picture(f"Baseline. {before[name].caption}", before[name].png))
        blocks.append(Picture(f"{role}. {picture.caption}", picture.png))
    return [*blocks, search_tables.design(run, winner)]


def _progress(run: Run) -> Section:
    unit = f"{_unit(run).capitalize()}s"
    objectives = len(run.problem.objectives)
    if objectives == 1:
        return Section("Convergence", [search_plots.convergence(run, unit)])
    blocks: list[Block] = [search_plots.front(run)]
    if run.front:
        blocks.append(search_tables.front(run))
        if objectives <= _MOST_OBJECTIVES_OF_A_VOLUME:
            blocks.append(search_plots.hypervolume(run, unit))
    return Section("The front", blocks)


def _sensitivities(run: Run) -> list[Block]:
    found = sensitivities_of(run)
    outputs = found["outputs"][:_MOST_SENSITIVITIES] if found else []
    modelled = [each for each in outputs if each["shares"]]
    blocks: list[Block] = []
    if found and modelled:
        blocks.append(
            f"These come from models of the {counted(found['evaluations'], 'solved design')}, so "
            "they hold only where the search went. A share is a variable's total Sobol index. An "
            "arrow says which way the quantity moves as the variable grows. R² is from "
            "cross-validation."
        )
        blocks.append(Row([search_plots.shares(each) for each in modelled]))
    others = [each["name"] for each in outputs if not each["shares"]]
    if others:
        blocks.append(f"No model that can be trusted fits {joined(others)}.")
    return blocks


def _confirmation(run: Run) -> Block:
    if run.settings.fidelity == "reference":
        return "Every design was solved at reference, so none needs confirming."
    if not run.confirmations:
        return "The winner has not been solved again at reference."
    return search_tables.confirmations(run)
