"""What a study's report says, and in what order."""

from collections.abc import Sequence

import numpy as np

from foamwright import Client
from foamwright.model import Summary
from foamwright_optimisers.report import screening, study_plots, study_tables
from foamwright_optimisers.report.blocks import Block, Cell, Plot, Row, Section, Table, counted
from foamwright_optimisers.report.comparison import Comparison
from foamwright_optimisers.report.pictures import kept_picture
from foamwright_optimisers.report.protocol import protocol
from foamwright_optimisers.report.rank_diagram import rank_diagram
from foamwright_optimisers.report.statistics import friedman, mean_ranks
from foamwright_optimisers.study.plan import Study
from foamwright_optimisers.wording import verdict


def problem_sections(comparison: Comparison, study: Study, client: Client | None) -> list[Section]:
    sections = [_overview(comparison, study)]
    sections += [_checkpoint(comparison, budget) for budget in study.checkpoints]
    if not comparison.has_fronts:
        sections.append(Section("Best design", _best_design(comparison, study, client)))
    sections += screening.sections(comparison, study.targets)
    if any(record.reason.is_failure for run in comparison.runs for record in run.records):
        # scikit-learn is slow to import.
        from foamwright_optimisers.feasibility.explanation import explain
        from foamwright_optimisers.feasibility.verdicts import run_verdicts
        from foamwright_optimisers.report.failures import failure_section

        sections.append(failure_section(explain(comparison.problem, run_verdicts(comparison.runs))))
    tables = [study_tables.costs(comparison), study_tables.every_run(comparison, study.checkpoints)]
    if comparison.has_fronts:
        tables += study_tables.front_confirmations(comparison)
    return [*sections, Section("Runs", tables)]


def overall_sections(comparisons: Sequence[Comparison], budgets: Sequence[int]) -> list[Section]:
    """The methods that ran on every problem, with each problem's median run as a block."""
    labels = [
        label
        for label in comparisons[0].labels
        if all(label in comparison.labels for comparison in comparisons)
    ]
    if len(comparisons) < 2 or len(labels) < 2:
        return []
    return [_overall(comparisons, labels, budget) for budget in budgets]


def _overall(comparisons: Sequence[Comparison], labels: Sequence[str], budget: int) -> Section:
    rows: list[list[Cell]] = []
    losses = []
    for comparison in comparisons:
        columns = [comparison.labels.index(label) for label in labels]
        medians = np.median(comparison.best_at(budget), axis=0)[columns]
        rows.append([comparison.problem.name, *medians.tolist()])
        losses.append(comparison.sign * medians)
    table = np.array(losses)
    rows.append(["Mean rank", *mean_ranks(table).tolist()])
    spending = comparisons[0].spending(budget)
    caption = f"The median run's value after {spending}."
    blocks: list[Block] = [Table(f"medians-{budget}", caption, ["Problem", *labels], rows)]
    if len(labels) > 2:
        blocks.append(f"Friedman's test, with problems as blocks: p = {friedman(table):.3g}.")
    over = f"the median runs on {counted(len(comparisons), 'problem')}"
    blocks.append(rank_diagram(f"ranks-{budget}", labels, table, over))
    return Section(f"After {spending}", blocks)


def _overview(comparison: Comparison, study: Study) -> Section:
    blocks: list[Block] = [study_tables.headline(comparison), protocol(comparison)]
    wanted = len(study.methods) * len(study.seeds)
    if len(comparison.traces) < wanted:
        compared = len(comparison.traces)
        blocks.append(f"The study is unfinished: this compares {compared} of {wanted} runs.")
    by_budget = study_plots.convergence(comparison, "spent")
    by_time = study_plots.convergence(comparison, "cpu_s")
    blocks += map(Row, zip(by_budget, by_time, strict=True))
    if len(comparison.problem.objectives) == 2:
        blocks.append(study_plots.fronts(comparison))
    if comparison.problem.subject_to:
        blocks.append(study_tables.feasibility(comparison))
    return Section("Overview", [*blocks, *study_tables.beside_published(comparison)])


def _checkpoint(comparison: Comparison, budget: int) -> Section:
    plots: list[Plot] = [study_plots.boxes(comparison, budget)]
    if len(comparison.labels) > 1 and len(comparison.seeds) > 1:
        over = counted(len(comparison.seeds), "seed")
        places = comparison.places_at(budget)
        plots.append(rank_diagram(f"ranks-{budget}", comparison.labels, places, over))
    blocks: list[Block] = [study_tables.summary(comparison, budget), Row(plots)]
    title = f"After {comparison.spending(budget)}"
    return Section(title, [*blocks, *study_tables.tests(comparison, budget)])


def _best_design(comparison: Comparison, study: Study, client: Client | None) -> list[Block]:
    winner = comparison.winner
    best = winner.best
    if best is None:
        return ["No run found a feasible design."]
    summary = Summary(leader=best, confirmations=[winner.confirmed] if winner.confirmed else [])
    text = verdict(comparison.problem, winner.settings.fidelity, summary)
    named = comparison.problem.variables.named(best.design)
    rows: list[list[Cell]] = [[name, value] for name, value in named.items()]
    return [
        f"{winner.label}, seed {winner.settings.seed}: {text}",
        *kept_picture(comparison.problem, best, study.results / "pictures", client),
        Table("best-design", "The best design.", ["Variable", "Value"], rows, digits=17),
        *study_tables.confirmations(comparison),
    ]
