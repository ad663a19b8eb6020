"""A study's report: its figures, its files, and its page in a real browser."""

import base64
import csv
import json
import shutil
import statistics
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from playwright.sync_api import sync_playwright

from foamwright.model import Objective
from foamwright_optimisers import FunctionTarget, Record, Run, Settings, Space, drive, read_run
from foamwright_optimisers.report.blocks import Table
from foamwright_optimisers.report.comparison import Comparison
from foamwright_optimisers.report.latex import as_latex
from foamwright_optimisers.report.study_plots import boxes
from foamwright_optimisers.report.study_tables import front_confirmations
from foamwright_optimisers.report.tables import as_csv, shown
from foamwright_optimisers.report.writer import write_report
from foamwright_optimisers.study import Study

pytestmark = pytest.mark.filterwarnings("error", "default::ResourceWarning")

NASTY = r'<img src=x onerror="document.title=1"> $\frac{$ & 50%_'


def made_up(folder, values, sense="minimise", name="bowl", **settings):
    """A study whose `values[label][seed]` are the objectives of a run, in order."""
    problem = FunctionTarget(name, sum, Space([0], [9])).description
    problem = replace(problem, objectives=[Objective(name, sense)])
    first = next(iter(values.values()))
    runs, methods = [], {}
    for label, by_seed in values.items():
        method = "random" if label == "RS" else "de"
        methods[label] = Settings(method=method, budget=len(first[0]), **settings)
        for seed, objectives in enumerate(by_seed):
            records = [
                Record(
                    design=[float(index)],
                    objectives=[] if value is None else [value],
                    reason="diverged" if value is None else "converged",
                    fidelity="standard",
                    cost=1.0,
                )
                for index, value in enumerate(objectives)
            ]
            each = replace(methods[label], seed=seed)
            runs.append(Run(problem=problem, settings=each, label=label, records=records))
    seeds = list(range(len(first)))
    return Study(name, folder, [name], methods, seeds, [len(first[0])], []), runs


def table(folder, name):
    with (folder / "tables" / f"{name}.csv").open(encoding="utf-8", newline="") as file:
        return {row[0]: row[1:] for row in csv.reader(file)}


@pytest.mark.parametrize(("sense", "sign"), [("minimise", 1), ("maximise", -1)])
def test_the_tables_hold_what_was_worked_out_by_hand(tmp_path, sense, sign):
    finals = {"RS": [9.0] * 7, "A": [1.0, 2, 3, 4, 5, 6, 7], "B": [2.0, 4, 6, 7, 8, 8.5, 7.25]}
    values = {k: [[sign * 20.0, sign * float(x), None] for x in xs] for k, xs in finals.items()}
    text = write_report(*made_up(tmp_path, values, sense)).read_text("utf-8")
    summary, a = table(tmp_path, "bowl-summary-3"), [sign * x for x in finals["A"]]
    expected = [min(a), sign * 4, sign * 4, max(a), statistics.stdev(a), 1]
    assert list(map(float, summary["A"])) == pytest.approx(expected)
    assert (summary["B"][-1], summary["RS"][-1]) == ("2.0", "3.0")
    # A beats B on all seven seeds, and random search takes no part.
    tests = table(tmp_path, "bowl-wilcoxon-3")
    assert list(tests) == ["Method", "B"]
    assert tests["B"] == [str(2 / 2**7), str(2 / 2**7), "yes", tests["B"][-1]]
    assert float(tests["B"][-1]) == pytest.approx(38 / 49)
    assert f"Best ranked after 3 solver runs: A (median {sign * 4})." in text
    assert f"A, seed 0: bowl = {sign}." in text
    assert table(tmp_path, "bowl-best-design")["x1"] == ["1.0"]


@pytest.mark.parametrize(
    ("values", "settings", "sentence"),
    [
        ({"A": [[None, None]] * 2, "B": [[None, None]] * 2}, {}, "No run found a feasible"),
        ({"A": [[None], [0.0]], "B": [[3.0], [0.0]]}, {}, "counts as infinitely bad"),
        ({"A": [[2.0]]}, {"count": "calls", "penalty": 1.0}, "drew them towards failures"),
        ({"A": [[2.0], [1.0]], "B": [[3.0]]}, {}, "unfinished: this compares 2 of 4 runs"),
        ({"A": [[2.0]] * 5, "B": [[3.0]] * 5}, {}, "5 seeds are too few"),
    ],
)
def test_an_awkward_study_is_reported_with_a_warning(tmp_path, values, settings, sentence):
    text = write_report(*made_up(tmp_path, values, **settings)).read_text("utf-8")
    assert sentence in text
    assert ">nan<" not in text


def test_a_run_with_nothing_feasible_neither_blames_the_penalty_nor_flatters_its_box(tmp_path):
    study, runs = made_up(
        tmp_path, {"A": [[None], [0.1]], "B": [[0.3], [0.2]]}, count="calls", penalty=1.0
    )
    assert "towards failures" not in write_report(study, runs).read_text("utf-8")
    plot = boxes(Comparison(runs), 1)
    assert [each.get_text() for each in plot.figure.axes[0].get_yticklabels()] == [
        "A (1 of 2)",
        "B",
    ]
    assert "Only runs with a feasible design" in plot.caption


def test_the_control_is_not_called_the_best_when_random_search_beat_it(tmp_path):
    values = {"RS": [[1.0]] * 2, "A": [[2.0]] * 2, "B": [[3.0]] * 2}
    text = write_report(*made_up(tmp_path, values)).read_text("utf-8")
    assert "A, the best ranked without random search, against" in text


def test_a_problem_with_no_finished_seed_is_not_left_out_in_silence(tmp_path):
    study, runs = made_up(tmp_path, {"A": [[1.0]]})
    assert "unfinished" not in write_report(study, runs).read_text("utf-8")
    text = write_report(replace(study, problems=["bowl", "esp"]), runs).read_text("utf-8")
    assert "unfinished: this covers 1 of its 2 problems" in text


def test_a_winner_that_fails_at_reference_differs_from_one_not_tried_there(tmp_path):
    study, runs = made_up(tmp_path, {"A": [[1.0]], "B": [[2.0]]}, "maximise")
    runs[0].confirmations = [replace(runs[0].best, objectives=[], reason="diverged")]
    write_report(study, runs)
    assert [table(tmp_path, "bowl-runs")[label][-1] for label in "AB"] == ["-inf", ""]


def test_a_label_that_matplotlibs_font_lacks_is_drawn_without_a_warning(tmp_path):
    text = write_report(*made_up(tmp_path, {"差分 विकास": [[2.0, 1.0]]})).read_text("utf-8")
    plot = base64.b64decode(text.split("svg+xml;base64,")[1].split('"')[0])
    assert "差分 विकास" in plot.decode()


def test_a_new_report_removes_the_old_ones_tables_and_no_others(tmp_path):
    study, runs = made_up(tmp_path, {"A": [[3.0, 2.0]]})
    write_report(replace(study, checkpoints=[1, 2]), runs)
    assert table(tmp_path, "bowl-summary-1")["A"][0] == "3.0"
    (mine := tmp_path / "tables/bowl-mine.csv").touch()
    write_report(study, runs)
    assert mine.exists()
    assert not list(tmp_path.glob("tables/*summary-1*"))


def test_every_figure_is_a_pdf_and_an_svg_of_one_column_with_embedded_fonts(tmp_path):
    values = {label: [[3.0, 2.0 - n / 9], [4.0, 1.0]] for n, label in enumerate("ABCDE")}
    write_report(*made_up(tmp_path, values))
    names = {path.stem.removeprefix("bowl-") for path in tmp_path.glob("figures/*.svg")}
    curves = {f"convergence{by}{how}" for by in ("", "-by-cpu") for how in ("", "-spread")}
    assert names == {*curves, "boxes-2", "ranks-2"}
    for name in names:
        pdf = (tmp_path / f"figures/bowl-{name}.pdf").read_bytes()
        assert b"/MediaBox [ 0 0 244.8 " in pdf
        assert b"/Type3" not in pdf
    protocol = (tmp_path / "tables/bowl-protocol.tex").read_text()
    assert "5 methods had a budget of 2 solver runs, with each of the seeds 0 and 1" in protocol


def scripted(label, answers, space, sense="minimise"):
    """A run in which the problem gives these answers in turn."""
    given = iter(answers)
    target = FunctionTarget("f", lambda x: next(given), space, sense)
    return drive(target, Settings(method="random", budget=len(answers)), label=label)


@pytest.mark.parametrize(("sense", "sign"), [("minimise", 1), ("maximise", -1)])
def test_fronts_are_compared_by_the_hypervolume_of_their_feasible_designs(sense, sign):
    space = Space([0], [1], objectives=2, limits=1)
    designs = {
        "A": [([0, 10], 1), ([10, 0], 1), ([5, 5], 1)],
        "B": [([0, 0], -1), None, ([8, 8], 1)],
    }
    runs = [
        scripted(label, [x and (sign * np.array(x[0]), [x[1]]) for x in each], space, sense)
        for label, each in designs.items()
    ]
    # The box runs from (0, 0) to (11, 11).
    [volumes] = 121 * Comparison(runs).best_at([1, 2, 3])
    assert volumes == pytest.approx(np.array([[11, 21, 46], [0, 0, 9]]))


def test_what_reference_made_of_a_front_is_reported():
    run = scripted("A", [([1, 4], []), ([2, 2], [])], Space([0], [1], objectives=2))
    first, second = run.records
    run.confirmations = [
        replace(first, objectives=[1.25, 3]),
        replace(second, reason="diverged", objectives=[]),
    ]
    assert front_confirmations(Comparison([run]))[0].rows == [["A", 2, 1, 25]]


def test_runs_that_never_met_the_limits_rank_last_by_their_least_violation():
    margins = {"far": [-9, -5], "near": [-1, -7], "late": [-20, 0], "failed": [None, None]}
    runs = [
        scripted(label, [None if m is None else (m, [m]) for m in each], Space([0], [1], limits=1))
        for label, each in margins.items()
    ]
    assert Comparison(runs).places_at(1).tolist() == [[1, 0, 2, 3]]
    assert Comparison(runs).places_at(2).tolist() == [[2, 1, 0, 3]]


def test_iohanalyzers_files_hold_each_runs_first_improving_and_last_evaluations(tmp_path):
    write_report(*made_up(tmp_path, {"A b": [[5.0, 6.0, 2.0, None], [4.0, 3.0, 3.0, 1.0]]}))
    with zipfile.ZipFile(tmp_path / "iohanalyzer.zip") as archive:
        index = json.loads(archive.read("a-b/IOHprofiler_f1_bowl.json"))
        [scenario] = index["scenarios"]
        data = archive.read(f"a-b/{scenario['path']}").decode()
    assert data.split("evaluations raw_y\n") == [
        "",
        "1 5.0\n3 2.0\n4 2.0\n",
        "1 4.0\n2 3.0\n4 1.0\n",
    ]
    assert scenario["runs"][0] == {
        "instance": 1,
        "evals": 4,
        "best": {"evals": 3, "y": 2, "x": [2]},
    }


def test_text_stays_text_in_a_spreadsheet_and_in_latex():
    cells = Table("t", "50% of a_b", ["=cmd()", "x"], [["[1] \\input{a} & $", -1.5]])
    assert as_csv(cells).splitlines() == ["'=cmd(),x", "[1] \\input{a} & $,-1.5"]
    assert r"\caption{50\% of a\_b}" in as_latex(cells)
    assert r"{[}1{]} \textbackslash{}input\{a\} \& \$ & -1.500 \\" in as_latex(cells)


def test_numbers_are_shown_to_a_fixed_number_of_digits():
    row = [0.083, 3.0, 999.96, 12345.6, 1e-12, -0.0, 7, None]
    expected = ["0.08300", "3.000", "1000", "12346", "1.000e-12", "0", "7", "–"]
    assert shown(Table("t", "", [], [row])) == [expected]


def test_in_a_browser_the_page_stands_alone_and_shows_names_as_text(tmp_path):
    values = {f"A {NASTY}": [[3.0, 1.0], [2.0, 2.0]], "B": [[4.0, 3.0], [5.0, None]]}
    path = write_report(*made_up(tmp_path, values, name=NASTY))
    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet)
        page, asked = browser.new_page(viewport={"width": 400, "height": 800}), []
        page.on("request", lambda request: asked.append(request.url))
        page.goto(path.as_uri())
        assert page.title() == page.inner_text("h2") == NASTY
        assert page.locator("td").first.inner_text() == f"A {NASTY}"
        widths = page.evaluate("[...document.images].map(image => image.naturalWidth)")
        assert [width > 0 for width in widths] == [True] * 4
        assert page.evaluate("document.documentElement.scrollWidth") == 400
    assert [url for url in asked if not url.startswith("data:")] == [path.as_uri()]


def test_the_command_shows_the_best_design_and_keeps_its_picture(command, tmp_path, client):
    text = 'problems = "pitzdaily"\nmethods = "random"\nseeds = 1\nbudget = 8\ncount = "calls"\n'
    (tmp_path / "s.toml").write_text(f'{text}fidelity = "coarse"\nconfirm = false\n')
    assert "no finished runs" in command("study", "s.toml", "--report-only", status=1).err
    printed = command("study", "s.toml", "--url", client.url).out
    run = read_run("s-results/runs/pitzdaily/rs.0.jsonl")
    solved = [record for record in run.records if record.reason != "out_of_region"]
    assert len(client.evaluations(tag="RS seed 0")) == len(solved) < len(run.records) == 8
    assert f"{run.best.objective:#.4g}" in printed

    report = tmp_path / "s-results/report.html"
    page = report.read_text("utf-8")
    assert base64.b64encode(client.picture(run.best.id).png).decode() in page
    report.unlink()
    assert command("study", "s.toml", "--report-only").out == printed
    assert report.read_text("utf-8") == page
