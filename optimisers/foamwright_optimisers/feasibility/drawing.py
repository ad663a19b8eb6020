"""A decision tree as text and as a figure."""

from collections.abc import Iterator
from itertools import count

from matplotlib import colormaps
from matplotlib.figure import Figure

from foamwright_optimisers.feasibility.explanation import DEPTH, Node
from foamwright_optimisers.report.blocks import literal


def tree_lines(node: Node) -> Iterator[str]:
    yield f"{node.condition}: {_tally(node)}"
    for child, (first, rest) in zip(node.children, [("├─ ", "│  "), ("└─ ", "   ")], strict=False):
        for number, line in enumerate(tree_lines(child)):
            yield (rest if number else first) + line


def tree_figure(root: Node) -> Figure:
    """The root is on the left, which leaves room for long names. Redder nodes fail more often."""
    figure, rows = Figure(layout="constrained"), count()
    axes = figure.add_subplot()

    def draw(node: Node, depth: int) -> float:
        below = [draw(child, depth + 1) for child in node.children]
        row = sum(below) / len(below) if below else next(rows)
        for end in below:
            axes.plot([depth, depth, depth + 1], [row, end, end], color="0.6", linewidth=1)
        colour = colormaps["Reds"](0.55 * node.failed / node.designs)
        box = {"boxstyle": "round,pad=0.4", "facecolor": colour, "edgecolor": "0.6"}
        text = f"{literal(node.condition)}\n{_tally(node)}"
        axes.text(depth, row, text, ha="center", va="center", fontsize=9, bbox=box)
        return row

    draw(root, 0)
    leaves = next(rows)
    axes.set(xlim=(-0.5, DEPTH + 0.5), ylim=(leaves - 0.5, -0.5))
    axes.set_axis_off()
    figure.set_size_inches(9, 0.3 + 0.6 * leaves)
    return figure


def _tally(node: Node) -> str:
    return f"{node.failed / node.designs:.0%} of {node.designs:,} fail"
