"""The shipped baselines: that they are today's, and when a study may use them."""

import csv
import logging
from dataclasses import replace

import pytest

from foamwright_optimisers import SettingError, Settings, cheap_problem, drive
from foamwright_optimisers.registry import method_class
from foamwright_optimisers.report.comparison import Comparison
from foamwright_optimisers.report.writer import write_report
from foamwright_optimisers.study import baselines, finished_runs, load_study, run_study
from foamwright_optimisers.study.traces import read_traces, save_traces, trace_of
from tests.support.problems import EXAMPLES, edit

SHIPPED = baselines.path_of("pitzdaily")
STUDY = 'problems = "ackley-2"\nmethods = ["de", "random"]\nseeds = 2\nbudget = 30\n'
REPACK = "Pack the baselines again: see docs/baselines.md."


def study_of(folder, text=STUDY):
    (folder / "study.toml").write_text(text)
    return load_study(folder / "study.toml")


def table(study, name):
    with (study.results / "tables" / f"{name}.csv").open(encoding="utf-8", newline="") as file:
        return {row["Method"]: row for row in csv.DictReader(file)}


@pytest.fixture
def shipped(tmp_path, monkeypatch):
    """Seed 0 of DE on a cheap problem, in place of the product's baselines."""
    monkeypatch.setattr(baselines, "FOLDER", tmp_path / "shipped")
    run = drive(cheap_problem("ackley-2"), Settings(method="de", budget=30))
    save_traces(baselines.path_of("ackley-2"), run.problem, [trace_of(run)])
    return run


def test_every_shipped_run_serves_the_examples_protocol_today(client):
    traces = read_traces(SHIPPED)
    study = replace(load_study(EXAMPLES.parent / "studies/baselines.toml"), seeds=list(range(100)))
    assert len(baselines.stand_ins(client.problem("pitzdaily").info, study.jobs())) == len(
        traces
    ), REPACK
    assert all(trace.spent == 1000 and trace.confirmed for trace in traces)
    assert SHIPPED.stat().st_size / len(traces) * 13 * 24 < 2e6
    assert f"\n{len(traces)} runs ship" in (EXAMPLES.parents[1] / "docs/baselines.md").read_text()


def test_the_shipped_winner_is_reported_beside_the_paper_with_its_picture(tmp_path, client):
    text = 'problems = "pitzdaily"\nmethods = ["random", "shpso"]\nseeds = 1\nbudget = 1000\n'
    study = study_of(tmp_path, f'{text}count = "calls"\npenalty = 1\n')
    assert run_study(study, client) == []
    page = write_report(study, [], client).read_text("utf-8")
    assert "2 of the 2 runs, of RS and SHPSO, are the baselines that ship" in page
    assert "data:image/png" in page
    row = table(study, "pitzdaily-published")["SHPSO"]
    assert row["Paper's mean"] == "0.0831"
    [trace] = [t for t in read_traces(SHIPPED) if (t.label, t.settings.seed) == ("SHPSO", 0)]
    today = client.problem("pitzdaily")(trace.best.design)
    assert float(row["Mean"]) == pytest.approx(today, rel=1e-3)


def test_a_trace_read_back_gives_the_runs_whole_curve(shipped):
    [trace] = read_traces(baselines.path_of("ackley-2"))
    budgets = range(31)
    assert Comparison([trace]).best_at(budgets)[0, 0].tolist() == shipped.best_at(budgets).tolist()
    assert trace.best.design == shipped.best.design


def test_only_what_does_not_ship_is_run_and_the_report_outlasts_the_baselines(tmp_path, shipped):
    study = study_of(tmp_path, STUDY.replace('"de"', '{ method = "de", label = "Theirs" }'))
    made = [(run.label, run.settings.seed) for run in run_study(study)]
    assert made == [("RS", 0), ("Theirs", 1), ("RS", 1)]
    baselines.path_of("ackley-2").unlink()
    write_report(study, finished_runs(study))
    with_shipped = table(study, "ackley-2-summary-30")
    assert [row.pop("Shipped runs") for row in with_shipped.values()] == ["1", "0"]
    afresh = replace(study, baselines=False)
    write_report(afresh, run_study(afresh))
    assert table(afresh, "ackley-2-summary-30") == with_shipped


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("30", "29", "budget was 30 and is now 29"),
        ("seeds", 'count = "calls"\nseeds', "count was 'runs' and is now 'calls'"),
        ('"de"', '{ method = "de", options.population = 5 }', "options was {}"),
    ],
)
def test_another_protocol_makes_its_own_runs_and_says_why(
    tmp_path, shipped, caplog, old, new, said
):
    with caplog.at_level(logging.WARNING):
        assert len(run_study(study_of(tmp_path, STUDY.replace(old, new)))) == 4
    assert f"baselines are not used, since {said}" in caplog.text


def test_another_answer_revision_does_not_use_them(tmp_path, shipped, caplog):
    edit(baselines.path_of("ackley-2"), '"revision":""', '"revision":"0"')
    assert len(run_study(study_of(tmp_path))) == 4
    assert "another answer revision" in caplog.text


def test_a_changed_method_neither_uses_them_nor_joins_its_older_runs(
    tmp_path, shipped, monkeypatch
):
    begun = replace(study_of(tmp_path), results=tmp_path / "begun")
    run_study(begun)
    monkeypatch.setattr(method_class("de"), "revision", "later")
    assert len(run_study(study_of(tmp_path))) == 4
    with pytest.raises(SettingError, match="earlier version of DE"):
        run_study(begun)


def test_a_folder_takes_no_runs_of_a_second_revision_and_reports_on_none(tmp_path):
    study = study_of(tmp_path)
    run_study(study)
    edit(study.jobs()[1].path, '"revision":""', '"revision":"0"')
    with pytest.raises(SettingError, match="another revision"):
        run_study(study)
    with pytest.raises(SettingError, match="two versions of ackley-2"):
        write_report(study, finished_runs(study))
