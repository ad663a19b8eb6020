"""Why designs fail, for a page and for a terminal."""

import itertools
from collections.abc import Iterator

from matplotlib import colormaps

from foamwright_optimisers.feasibility.explanation import (
    DEPTH,
    LEAST_OF_EACH,
    Explanation,
    Node,
    Tree,
)
from foamwright_optimisers.report.blocks import Cell, Plot, Section, Table
from foamwright_optimisers.report.figures import PAGE, literal, new_figure, styled
from foamwright_optimisers.report.tables import as_text

_NO_TREE = (
    f"A decision tree needs {LEAST_OF_EACH} designs that were solved, and {LEAST_OF_EACH} that "
    "failed although they met the known constraints."
)


def failure_section(explanation: Explanation) -> Section:
    tree = explanation.tree
    if tree is None:
        has_failures = any(reason.is_failure for reason in explanation.reasons)
        remark = _NO_TREE if has_failures else "No design failed in the solver."
        return Section("Failures", [_reasons(explanation), remark])
    blocks = (_reasons(explanation), _tree_plot(tree.root), _accuracy(tree), _blame(tree))
    return Section("Failures", blocks)


def failure_text(explanation: Explanation) -> str:
    parts = [as_text(_reasons(explanation))]
    tree = explanation.tree
    if tree is None:
        parts.append(_NO_TREE)
    else:
        parts += ["\n".join(_tree_lines(tree.root)), _accuracy(tree), as_text(_blame(tree))]
    return "\n\n".join(parts)


def _reasons(explanation: Explanation) -> Table:
    total = sum(explanation.reasons.values())
    rows: list[list[Cell]] = [
        [str(reason), count, 100 * count / total, explanation.cpu_s[reason]]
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
    return Table("blame", caption, ["Variable", "Share, %"], rows, digits=3)


def _tree_lines(node: Node) -> Iterator[str]:
    yield f"{node.condition}: {_tally(node)}"
    for child in node.children:
        is_last = child is node.children[-1]
        first, *rest = _tree_lines(child)
        yield ("└─ " if is_last else "├─ ") + first
        yield from (("   " if is_last else "│  ") + line for line in rest)


@styled()
def _tree_plot(root: Node) -> Plot:
    """The root is on the left, which leaves room for long names."""
    figure = new_figure(1, PAGE)
    axes = figure.add_subplot()
    rows = itertools.count()

    def draw(node: Node, depth: int) -> float:
        below = [draw(child, depth + 1) for child in node.children]
        row = sum(below) / len(below) if below else next(rows)
        for end in below:
            axes.plot([depth, depth, depth + 1], [row, end, end], color="0.6")
        colour = colormaps["Reds"](0.55 * node.failed / node.designs)
        box = {"boxstyle": "round,pad=0.4", "facecolor": colour, "edgecolor": "0.6"}
        text = f"{literal(node.condition, 28)}\n{_tally(node)}"
        axes.text(depth, row, text, ha="center", va="center", fontsize=7, bbox=box)
        return row

    draw(root, 0)
    leaves = next(rows)
    axes.set(xlim=(-0.5, DEPTH + 0.5), ylim=(leaves - 0.5, -0.5))
    axes.set_axis_off()
    figure.set_figheight(0.2 + 0.48 * leaves)
    return Plot(
        "tree", "Where designs fail: a decision tree. Darker nodes fail more often.", figure
    )


def _tally(node: Node) -> str:
    return f"{node.failed / node.designs:.0%} of {node.designs:,} fail"
