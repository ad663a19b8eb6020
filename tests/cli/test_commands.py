"""The commands, run in this process against a real server."""

import csv
import io
import json

import pytest

from foamwright import Progress
from foamwright_service.cli import display
from foamwright_service.cli.entry import main


@pytest.fixture
def run(gateway, capsys, monkeypatch, tmp_path):
    monkeypatch.setenv("FOAMWRIGHT_URL", gateway.url)
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0):
        """Standard output, or standard error if it is meant to fail."""
        with pytest.raises(SystemExit) as caught:
            main(arguments)
        run.captured = capsys.readouterr()
        assert caught.value.code == status, run.captured.err
        return run.captured.err if status else run.captured.out

    return run


def records(output):
    return [json.loads(line) for line in output.splitlines()]


def test_example_is_the_default_design(run):
    lines = dict(line.split(maxsplit=1) for line in run("evaluate", "quick").splitlines())
    assert lines["objective"] == "5 (minimise square)"


def test_design_may_start_with_a_minus_and_infeasible_is_an_answer(run):
    designs = ["--design", "-0.5,1", "--design=5,5", "--design", "y=-4.5,x=0"]
    found = records(run("evaluate", "quick", *designs, "--json"))
    assert [(r["objective"], r["reason"]) for r in found] == [
        (1.25, "converged"),
        (None, "out_of_region"),
        (None, "diverged"),
    ]
    assert run("evaluate", "quick", *designs, "--value") == "1.25\ninf\ninf\n"
    assert "The lowest square is 1.25, from design 1." in run("evaluate", "quick", *designs)


def test_lines_keep_their_order_when_solves_overtake(run):
    designs = ["--design", "0.5,1", "--design", "0,2"]
    assert run("evaluate", "sleeper", *designs, "--value") == "1\n2\n"


def test_value_keeps_the_sign_of_a_maximised_objective(run):
    designs = ["--design", "2,3,steel", "--design", "8,8,0"]
    assert run("evaluate", "mixed", *designs, "--value") == "10\n-inf\n"
    assert run("evaluate", "mixed", *designs, "--value", "--penalty", "-1") == "10\n-1\n"


def test_fault_exits_with_1_and_loses_no_result(run, tmp_path):
    designs = ["--design", "0.125,9,wood", "--design", "2,3,steel"]
    assert "disk is full" in run(
        "evaluate", "mixed", *designs, "--value", "-o", "r.jsonl", status=1
    )
    assert run.captured.out == "nan\n10\n"
    assert [r["state"] for r in records((tmp_path / "r.jsonl").read_text())] == ["failed", "done"]


def test_bad_row_is_named_before_anything_runs(run, gateway, tmp_path):
    (tmp_path / "d.csv").write_text("y;x\n1;2\n\n0,5;7,5\n")
    error = run("evaluate", "quick", "--designs", "d.csv", "--tag", "bad row", status=2)
    assert error == "Error: d.csv, line 4: x is 7.5. Give a number from -5 to 5.\n"
    assert gateway.search(tag="bad row") == []


def test_stored_results_export_and_feed_back_in(run, monkeypatch):
    first = records(run("evaluate", "mixed", "--sample", "5", "--tag", "[red]a", "--json"))
    table = run("export", "mixed", "--tag", "[red]a")
    assert [row["id"] for row in csv.DictReader(io.StringIO(table))] == [r["id"] for r in first]
    run("export", "--tag", "[red]a", "--feasible", "-o", "all.parquet")
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(table.encode())))
    for source in ("all.parquet", "-"):
        again = records(run("evaluate", "mixed", "--designs", source, "--json"))
        assert [(r["design"], r["cached"]) for r in again] == [(r["design"], True) for r in first]


def test_export_that_matches_nothing_keeps_an_earlier_file(run, tmp_path):
    (tmp_path / "r.csv").write_text("earlier results")
    assert "left as it is" in run("export", "--tag", "mistyped", "-o", "r.csv", status=2)
    assert (tmp_path / "r.csv").read_text() == "earlier results"


def test_artefacts_are_listed_and_downloaded(run, tmp_path):
    [result] = records(run("evaluate", "channel", "--json"))
    assert run("artefacts", result["id"], "--list").split() == result["artefacts"]
    run("artefacts", result["id"])
    assert {path.name for path in (tmp_path / result["id"]).iterdir()} == set(result["artefacts"])
    assert run("artefacts", result["id"], "log", "-o", "logs") == "logs/log\n"
    assert "Time = " in (tmp_path / "logs/log").read_text()


def test_problems_are_listed_and_described(run):
    assert {"pitzdaily", "esp", "quick"} <= {r["name"] for r in records(run("problems", "--json"))}
    assert "49 categorical" in run("problems")
    described = run("problems", "mixed")
    assert "0=wood, 1=steel" in described
    assert "Example: --design 1.0,2,wood" in described


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["evaluate", "quik"], "quick"),
        (["export", "quik"], "quick"),
        (["artefacts", "nothing"], "nothing"),
        (["evaluate", "examples/problems/channel"], "--problems FOLDER"),
        (["evaluate", "my-channel"], "--problems FOLDER"),
        (["evaluate", "."], "--problems FOLDER"),
        (["evaluate", ""], "There is no problem ''"),
        (["optimise", "./x", "--budget", "3"], "--problems FOLDER"),
        (["problems", "a/b"], "--problems FOLDER"),
        (["export", "a/b"], "--problems FOLDER"),
        (["export", "/tmp/out.csv"], "give -o /tmp/out.csv"),
        (["export", "out.csv"], "give -o out.csv"),
        (["picture", "a/b"], "Give an id, not a path"),
        (["artefacts", "a/b"], "Give an id, not a path"),
        (["evaluate", "quick", "--design", "1"], "Give 2: x, y"),
        (["evaluate", "quick", "--design", "d.csv"], "A file goes after --designs"),
        (["evaluate", "quick", "--design", ""], "Give 2: x, y"),
        (["evaluate", "quick", "--design", "1,1", "--sample", "2"], "only one of"),
        (["evaluate", "quick", "--fidelity", "fine"], "standard"),
        (["evaluate", "quick", "--timeout", "nan"], "timeout_s"),
        (["evaluate", "quick", "--workers", "2"], "FOAMWRIGHT_URL names a server"),
        (["evaluate", "quick", "-o", "r.xls"], ".csv"),
        (["evaluate", "quick", "--designs", "d.csv", "-o", "./d.csv"], "overwrite"),
    ],
)
def test_mistake_exits_with_2_and_a_remedy(run, arguments, words):
    assert words in run(*arguments, status=2)
    assert run.captured.out == ""


def test_setup_solves_a_case(run):
    assert "It solved a test case" in run("setup")


def test_progress_and_notices_go_to_standard_error(capsys, monkeypatch):
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("COLUMNS", "120")
    with display.progress_bar("Evaluating") as report:
        report(Progress(3, 8, "[/no] worker"))
    out, err = capsys.readouterr()
    assert out == ""
    assert "[/no] worker" in err
    assert "3/8" in err
