"""Puts a study's report together, and writes its files."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from foamwright.files.replacing import replacing
from foamwright_optimisers.errors import OptimiserError
from foamwright_optimisers.feasibility.report import sections as feasibility_sections
from foamwright_optimisers.report import iohanalyzer, plots
from foamwright_optimisers.report.blocks import Section, Table
from foamwright_optimisers.report.comparison import Comparison
from foamwright_optimisers.report.latex import as_latex
from foamwright_optimisers.report.page import page
from foamwright_optimisers.report.pictures import pictures_of
from foamwright_optimisers.report.tables import as_csv
from foamwright_optimisers.runs import Run
from foamwright_optimisers.study.plan import Study, slug

if TYPE_CHECKING:
    from foamwright import Client


def compare(runs: Sequence[Run]) -> list[Comparison]:
    """One for each problem on which the methods have finished a seed in common."""
    by_problem: dict[str, list[Run]] = {}
    for run in runs:
        by_problem.setdefault(run.problem["name"], []).append(run)
    return [each for each in map(Comparison, by_problem.values()) if each.seeds]


def write_report(study: Study, runs: Sequence[Run], client: "Client | None" = None) -> Path:
    """Write `report.html`, `tables/` and `iohanalyzer.zip` in the study's results folder, and
    return the first. `client` draws the best designs."""
    if not (comparisons := compare(runs)):
        raise OptimiserError(f"{study.results} has no finished runs to compare. Run the study.")
    chapters = {each.problem["name"]: _sections(each, study, client) for each in comparisons}
    _write_tables(study.results / "tables", chapters)
    with replacing(study.results / "iohanalyzer.zip") as file:
        iohanalyzer.write_zip(file, comparisons)
    _write(
        path := study.results / "report.html",
        page(study.title, chapters, _left_out(study, comparisons)),
    )
    return path


def _sections(comparison: Comparison, study: Study, client: "Client | None") -> list[Section]:
    opening = _protocol(comparison, study), comparison.headline(), plots.convergence(comparison)
    sections = [Section("Overview", opening)]
    for budget in study.checkpoints:
        blocks = comparison.summary(budget), plots.boxes(comparison, budget)
        title = f"After {comparison.spending(budget)}"
        sections.append(Section(title, [*blocks, *comparison.tests(budget)]))
    verdict, *design = comparison.best_design()
    pictures = pictures_of(comparison.winner.best, study.results / "pictures", client)
    return [
        *sections,
        Section("Best design", [verdict, *pictures, *design, *comparison.confirmations()]),
        *feasibility_sections(comparison.runs, study.targets),
        Section("Runs", [comparison.costs(), comparison.every_run(study.checkpoints)]),
    ]


def _protocol(comparison: Comparison, study: Study) -> str:
    problem, settings = comparison.problem, comparison.settings
    fidelity = f", at the {settings.fidelity} fidelity" if len(problem["fidelities"]) > 1 else ""
    text = (
        f"The aim is to {problem['sense']} {problem['objective']}, over "
        f"{len(problem['variables'])} variables{fidelity}. "
    )
    if settings.count == "runs":
        text += "The budget counts solver runs, failed ones too, but no design out of region."
    else:
        text += f"Every call counts, and methods see a failure as {settings.penalty:g}."
        margins = comparison.sign * (comparison.best_at(settings.budget) - settings.penalty)
        if ((margins > 0) & (margins < math.inf)).any():
            text += " That beats the best design of some runs, so it drew them towards failures."
    if len(comparison.runs) < (wanted := len(study.methods) * len(study.seeds)):
        text += f" The study is unfinished: this compares {len(comparison.runs)} of {wanted} runs."
    return text


def _left_out(study: Study, comparisons: Sequence[Comparison]) -> list[str]:
    if len(comparisons) >= len(study.problems):
        return []
    return [
        f"The study is unfinished: this covers {len(comparisons)} of its {len(study.problems)} "
        "problems. On the rest, the methods have not yet finished a seed."
    ]


def _write_tables(folder: Path, chapters: dict[str, list[Section]]) -> None:
    """An earlier report's tables go, lest they pass for this one's. Nobody else's files do."""
    texts = {
        f"{slug(f'{name}-{block.name}')}.{suffix}": as_text(block)
        for name, sections in chapters.items()
        for section in sections
        for block in section.blocks
        if isinstance(block, Table)
        for suffix, as_text in [("csv", as_csv), ("tex", as_latex)]
    }
    folder.mkdir(parents=True, exist_ok=True)
    listing = folder / ".written"
    stale = set(listing.read_text("utf-8").split() if listing.exists() else ()) - texts.keys()
    for path in folder.iterdir():
        if path.name in stale:
            path.unlink()
    for name, text in [(listing.name, "\n".join(texts)), *texts.items()]:
        _write(folder / name, text)


def _write(path: Path, text: str) -> None:
    with replacing(path) as file:
        file.write(text.encode())
