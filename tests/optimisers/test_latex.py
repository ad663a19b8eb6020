"""Tables as LaTeX. The suite needs no TeX, so these check the source that it would be given."""

import re

import pytest

from foamwright_optimisers.report.blocks import Table
from foamwright_optimisers.report.latex import as_latex
from foamwright_optimisers.report.latex_text import escaped, width_em


def floats(table):
    """Of each float, the lines of its header and of its body, as lists of cells."""
    found = re.findall(r"\\hline\n(.*?)\\hline\n(.*?)\\hline", as_latex(table), re.DOTALL)
    return [
        [[line.removesuffix(r" \\").split(" & ") for line in part.splitlines()] for part in each]
        for each in found
    ]


@pytest.mark.parametrize(
    ("text", "latex"),
    [
        ("DE (μ=10, λ×2) α²", r"DE ($\mu$=10, $\lambda$$\times$2) $\alpha$\textsuperscript{2}"),
        ("\N{MICRO SIGN}m \N{OHM SIGN} Δp Α", r"$\mu$m $\Omega$ $\Delta$p A"),
        ("s⁻¹ CO₂", r"s\textsuperscript{$-$}\textsuperscript{1} CO\textsubscript{2}"),
        ("≈30° ± 2", r"$\approx$30\textdegree{} $\pm$ 2"),
        ("Kůdela, Dobrovsky\N{COMBINING ACUTE ACCENT}", r"K\r{u}dela, Dobrovsk\'{y}"),
        ("a\n\nb\N{NO-BREAK SPACE}c\x7f", "a b cU+007F"),
        ("Д", r"\ifdefined\Uchar Д\else U+0414\fi{}"),
    ],
)
def test_text_becomes_commands_that_need_no_package(text, latex):
    assert escaped(text) == latex


def test_pdflatex_is_shown_only_ascii():
    latex = escaped("".join(map(chr, range(0x3400))))
    assert re.sub(r"\\ifdefined\\Uchar .\\else", "", latex).isascii()


# What pdfLaTeX measures in 10 pt Computer Modern.
@pytest.mark.parametrize(
    ("text", "pt"), [("GORS-SSLPSO", 69.4), ("1.234e-12", 40.6), ("Friedman rank", 64.4)]
)
def test_a_width_is_never_too_small_and_seldom_much_too_large(text, pt):
    assert pt <= 10 * width_em(text) < 1.25 * pt


def test_a_small_table_is_one_float_with_nothing_wrapped():
    table = Table("t", "", ["Method", "Friedman rank"], [["GORS-SSLPSO online", 1.5]])
    assert floats(table) == [[[["Method", "Friedman rank"]], [["GORS-SSLPSO online", "1.500"]]]]


def test_long_text_is_wrapped_before_a_table_is_split():
    label = "Differential evolution with a small population and screening"
    header = ["Method", "Min", "Mean", "Median", "Max", "Std", "Friedman rank"]
    [[head, body]] = floats(Table("t", "", header, [[label, *[0.08123] * 6], ["x" * 64] + [1] * 6]))
    assert [line[-1] for line in head] == ["Friedman", "rank"]
    names = [line[0] for line in body]
    assert "".join(names).replace(" ", "") == label.replace(" ", "") + "x" * 64
    assert names[:3] == ["Differential evolution", "with a small", "population and"]


def test_a_wide_and_long_table_goes_on_in_floats_that_name_their_rows():
    header = ["Method", "Seed", *"abcdefghi"]
    rows = [["DE", seed, *(10**8 + 10 * seed + each for each in range(9))] for seed in range(400)]
    table, found = Table("t", "Runs.", header, rows, keys=2), {}
    for [head], body in floats(table):
        assert head[:2] == ["Method", "Seed"]
        assert len(head) <= 8
        assert len(body) < 38
        for line in body:
            found.setdefault(line[1], line[:2]).extend(line[2:])
    assert list(found.values()) == [list(map(str, row)) for row in rows]
    assert r"\caption{Runs. Part 22 of 22.}" in as_latex(table)
    assert as_latex(table).count(r"\clearpage") == 1
