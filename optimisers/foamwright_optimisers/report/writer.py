"""Writes the files of a study's report."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from foamwright import Client
from foamwright.replacing import replacing
from foamwright_optimisers.errors import OptimiserError
from foamwright_optimisers.report import iohanalyzer
from foamwright_optimisers.report.blocks import Plot, Section, Table
from foamwright_optimisers.report.comparison import Comparison
from foamwright_optimisers.report.figures import rendered
from foamwright_optimisers.report.latex import as_latex
from foamwright_optimisers.report.latex_text import escaped
from foamwright_optimisers.report.page import page
from foamwright_optimisers.report.protocol import protocol
from foamwright_optimisers.report.study_sections import overall_sections, problem_sections
from foamwright_optimisers.report.tables import as_csv
from foamwright_optimisers.runs import Run
from foamwright_optimisers.study.folder import traces_of
from foamwright_optimisers.study.plan import Study, slug
from foamwright_optimisers.study.traces import Trace

_OVERALL = "All problems"


def compare(study: Study, runs: Sequence[Run]) -> list[Comparison]:
    """One for each problem on which the methods have finished a seed in common. Shipped runs that
    the study uses are added to `runs`."""
    by_problem: dict[str, list[Trace]] = {}
    for trace in traces_of(study, runs):
        by_problem.setdefault(trace.problem.name, []).append(trace)
    return [each for each in map(Comparison, by_problem.values()) if each.seeds]


def write_report(study: Study, runs: Sequence[Run], client: Client | None = None) -> Path:
    """Write `report.html`, `tables/`, `figures/` and `iohanalyzer.zip` in the study's results
    folder, and return the first. `client` draws the best designs."""
    comparisons = compare(study, runs)
    if not comparisons:
        raise OptimiserError(f"{study.results} has no finished runs to compare. Run the study.")
    overall = overall_sections(comparisons, study.checkpoints)
    chapters = {_OVERALL: overall} if overall else {}
    tables: dict[str, bytes] = {}
    for comparison in comparisons:
        name = comparison.problem.name
        chapters[name] = problem_sections(comparison, study, client)
        tables[f"{slug(name)}-protocol.tex"] = f"{escaped(protocol(comparison))}\n".encode()
    figures: dict[str, bytes] = {}
    for name, sections in chapters.items():
        _add_files(name, sections, tables, figures)
    _replace_files(study.results / "tables", tables)
    _replace_files(study.results / "figures", figures)
    with replacing(study.results / "iohanalyzer.zip") as file:
        iohanalyzer.write_zip(file, comparisons)
    path = study.results / "report.html"
    _write(path, page(study.title, chapters, _left_out(study, comparisons)).encode())
    return path


def _left_out(study: Study, comparisons: Sequence[Comparison]) -> list[str]:
    if len(comparisons) >= len(study.problems):
        return []
    return [
        f"The study is unfinished: this covers {len(comparisons)} of its {len(study.problems)} "
        "problems. On the rest, the methods have not yet finished a seed."
    ]


def _add_files(
    chapter: str, sections: Sequence[Section], tables: dict[str, bytes], figures: dict[str, bytes]
) -> None:
    for section in sections:
        for block in section.flattened():
            if isinstance(block, Table):
                stem = slug(f"{chapter}-{block.name}")
                tables[f"{stem}.csv"] = as_csv(block).encode()
                tables[f"{stem}.tex"] = as_latex(block).encode()
            elif isinstance(block, Plot):
                stem = slug(f"{chapter}-{block.name}")
                figures[f"{stem}.svg"] = block.svg
                figures[f"{stem}.pdf"] = rendered(block.figure, "pdf")


def _replace_files(folder: Path, contents: Mapping[str, bytes]) -> None:
    """An earlier report's files go, lest they pass for this one's. Nobody else's files do."""
    folder.mkdir(parents=True, exist_ok=True)
    listing = folder / ".written"
    earlier = listing.read_text("utf-8").split() if listing.exists() else []
    stale = set(earlier) - contents.keys()
    for path in folder.iterdir():
        if path.name in stale:
            path.unlink()
    _write(listing, "\n".join(contents).encode())
    for name, content in contents.items():
        _write(folder / name, content)


def _write(path: Path, content: bytes) -> None:
    with replacing(path) as file:
        file.write(content)
