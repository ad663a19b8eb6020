"""The parts of a report that tell of targets, screening and failures."""

from collections.abc import Sequence

from foamwright_optimisers.feasibility import measures
from foamwright_optimisers.feasibility.drawing import tree_figure, tree_lines
from foamwright_optimisers.feasibility.explanation import LEAST_OF_EACH, Explanation, Tree, explain
from foamwright_optimisers.feasibility.verdicts import run_verdicts
from foamwright_optimisers.report.blocks import Cell, Plot, Section, Table
from foamwright_optimisers.report.comparison import ALPHA, Comparison
from foamwright_optimisers.report.tables import as_text
from foamwright_optimisers.runs import Run

_TEST = (
    "p is from a two-sided signed-rank test against the same method unscreened, paired by seed "
    f"and judged at {ALPHA}, with no correction for the number of tests."
)
_NO_TREE = (
    f"A decision tree needs {LEAST_OF_EACH} feasible designs, and {LEAST_OF_EACH} that failed "
    "although they met the known constraints."
)


def sections(runs: Sequence[Run], targets: Sequence[float]) -> list[Section]:
    """For one problem's finished runs. A section with nothing to tell is left out."""
    comparison, found = Comparison(runs), []
    screened = {k: each for k, each in comparison.by_label.items() if "screen" in each[0].measures}
    if targets:
        tables = [measures.reaching(comparison, targets, seconds=each) for each in (False, True)]
        found.append(Section("Targets", [_TEST, *tables] if screened else tables))
    if screened:
        plot = measures.precision(screened, comparison.settings.budget)
        tables = [measures.outcomes(comparison), measures.classifiers(screened)]
        found.append(Section("Screening", [*tables, plot] if targets else [_TEST, *tables, plot]))
    verdicts = run_verdicts(comparison.runs)
    if not all(each.feasible for each in verdicts):
        found.append(failure_section(explain(comparison.problem, verdicts)))
    return found


def failure_section(explanation: Explanation) -> Section:
    if not (tree := explanation.tree):
        return Section("Failures", [_reasons(explanation), _NO_TREE])
    plot = Plot("Where designs fail: a decision tree.", tree_figure(tree.root))
    return Section("Failures", [_reasons(explanation), plot, _accuracy(tree), _blame(tree)])


def failure_text(explanation: Explanation) -> str:
    parts = [_NO_TREE]
    if tree := explanation.tree:
        parts = ["\n".join(tree_lines(tree.root)), _accuracy(tree), as_text(_blame(tree))]
    return "\n\n".join([as_text(_reasons(explanation)), *parts])


def _reasons(explanation: Explanation) -> Table:
    total = sum(explanation.reasons.values())
    rows: list[list[Cell]] = [
        [reason, count, 100 * count / total, explanation.cpu_s[reason]]
        for reason, count in explanation.reasons.items()
    ]
    header = ["Reason", "Designs", "Share, %", "CPU s"]
    return Table("reasons", f"The verdicts on {total:,} different designs.", header, rows)


def _accuracy(tree: Tree) -> str:
    text = (
        f"The tree is right about {tree.accuracy:.0%} of {tree.held_out:,} held-out designs; "
        f"always naming the commoner verdict is right about {tree.baseline:.0%}."
    )
    is_better = 1 - tree.accuracy < 0.9 * (1 - tree.baseline)
    return text if is_better else f"{text} So take its splits as hints at most."


def _blame(tree: Tree) -> Table:
    rows: list[list[Cell]] = [[name, 100 * share] for name, share in tree.blame.items()]
    caption = "The variables to blame, by their share of what the tree explains."
    return Table("blame", caption, ["Variable", "Share, %"], rows, 3)
