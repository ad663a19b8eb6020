"""The look that all pictures share."""

from typing import Any

from cycler import cycler

INK, GREY, FAINT, SOLID = "#1b2430", "#5d6878", "#e3e7ed", "#d5dae2"
BLUE, ORANGE, GREEN, RED = "#1769c4", "#e0791a", "#1a7f4b", "#c4352b"
DOTS_PER_INCH = 180

SETTINGS: dict[Any, Any] = {
    "font.size": 9.5,
    "text.color": INK,
    "axes.edgecolor": "#a9b1bd",
    "axes.labelcolor": GREY,
    "axes.prop_cycle": cycler(color=[BLUE, ORANGE, GREEN, "#8a4fc7", RED, "#0f9bab", GREY]),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 9.5,
    "axes.formatter.useoffset": False,
    "figure.constrained_layout.h_pad": 0.07,
    "figure.constrained_layout.w_pad": 0.07,
    "grid.color": FAINT,
    "legend.frameon": False,
    "legend.fontsize": 9,
    "lines.linewidth": 1.4,
    "xtick.color": "#a9b1bd",
    "ytick.color": "#a9b1bd",
    "xtick.labelcolor": GREY,
    "ytick.labelcolor": GREY,
    "xtick.labelsize": 8.5,
    "ytick.labelsize": 8.5,
}


def literal(text: str) -> str:
    """A user's text, in which Matplotlib would read dollar signs as mathematics."""
    return text.replace("$", r"\$")
