"""The critical-difference diagram of Demšar, JMLR 7 (2006), section 3.2.4."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from foamwright_optimisers.report.blocks import Plot
from foamwright_optimisers.report.figures import COLUMN, literal, styled
from foamwright_optimisers.report.statistics import ALPHA, critical_difference, mean_ranks
from foamwright_optimisers.space import Floats

# Lengths are in inches, and heights are measured down from the axis of ranks.
_ABOVE_AXIS = 0.5
_BETWEEN_BARS = 0.06
_LINE = 0.12
_CHARACTER = 0.066
_MOST_TICKS = 10


def groups(ranks: Floats, difference: float) -> list[tuple[int, int]]:
    """The first and last index of each largest set of sorted ranks that do not differ."""
    found: list[tuple[int, int]] = []
    for first, rank in enumerate(ranks):
        last = int(np.searchsorted(ranks, rank + difference)) - 1
        if last > first and (not found or last > found[-1][1]):
            found.append((first, last))
    return found


def _room_for(texts: Sequence[str]) -> float:
    return 0.2 + _CHARACTER * max(len(line) for text in texts for line in text.splitlines())


@styled()
def rank_diagram(name: str, labels: Sequence[str], losses: Floats, over: str) -> Plot:
    """`losses` is (blocks, methods), and `over` says what the blocks are."""
    count = len(labels)
    unsorted = mean_ranks(losses)
    order = np.argsort(unsorted, kind="stable")
    ranks = unsorted[order]
    texts = [literal(labels[index], 14) for index in order]
    difference = critical_difference(len(losses), count)
    bars = groups(ranks, difference)

    on_the_left = math.ceil(count / 2)
    left = _room_for(texts[:on_the_left])
    right = COLUMN - _room_for(texts[on_the_left:])
    row = 0.03 + _LINE * max(text.count("\n") + 1 for text in texts)
    first_row = 0.16 + _BETWEEN_BARS * len(bars)
    bottom = first_row + row * (on_the_left - 0.3)
    figure = Figure(figsize=(COLUMN, _ABOVE_AXIS + bottom))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, COLUMN), ylim=(bottom, -_ABOVE_AXIS))
    axes.set_axis_off()
    inches_per_rank = (right - left) / (count - 1)

    def x(rank: float) -> float:
        return left + (rank - 1) * inches_per_rank

    def line(xs: Sequence[float], ys: Sequence[float], width: float = 0.6) -> None:
        axes.plot(xs, ys, color="black", linewidth=width)

    line([x(1), x(count)], [0, 0])
    for tick in range(1, count + 1, math.ceil(count / _MOST_TICKS)):
        line([x(tick)] * 2, [0, -0.04])
        axes.text(x(tick), -0.06, str(tick), ha="center", va="bottom", fontsize=7)
    # With few blocks the difference exceeds the whole axis.
    end = x(min(1 + difference, count))
    line([x(1), x(1), x(1), end, end, end], [-0.33, -0.27, -0.3, -0.3, -0.27, -0.33])
    axes.text((x(1) + end) / 2, -0.33, f"CD = {difference:.2f}", ha="center", va="bottom", size=7)
    for place, (rank, text) in enumerate(zip(ranks, texts, strict=True)):
        if place < on_the_left:
            height = first_row + row * place
            line([x(rank), x(rank), left - 0.08], [0, height, height])
            axes.text(left - 0.12, height, text, ha="right", va="center", fontsize=7)
        else:
            height = first_row + row * (count - 1 - place)
            line([x(rank), x(rank), right + 0.08], [0, height, height])
            axes.text(right + 0.12, height, text, ha="left", va="center", fontsize=7)
    for number, (first, last) in enumerate(bars):
        height = 0.08 + _BETWEEN_BARS * number
        line([x(ranks[first]) - 0.02, x(ranks[last]) + 0.02], [height, height], width=2.2)
    caption = (
        f"Mean ranks over {over}, the best on the left. A bar joins methods that Nemenyi's test "
        f"does not tell apart at {ALPHA}: their ranks differ by less than CD."
    )
    return Plot(name, caption, figure)
