"""`foamwright optimise`, against a real server."""

import json

import pytest

from foamwright_optimisers import read_run
from tests.support import problems
from tests.support.servers import embedded

REFERENCE = """
[fidelities.reference.entries."0/U"]
"boundaryField/inlet/value" = "uniform ({{speed}} 0.001 0)"
"""


@pytest.fixture
def optimise(command, gateway):
    return lambda text, **expected: command(
        "optimise", *text.split(), "--url", gateway.url, **expected
    )


def fields(text):
    return dict(line.split(maxsplit=1) for line in text.splitlines())


def test_a_cheap_problem_needs_no_server_and_the_seed_decides_the_run(command, monkeypatch):
    monkeypatch.delattr("foamwright.local")
    first, again, other = (
        command("optimise", "ellipsoid-2", "--method=samso", "--budget=60", f"--seed={seed}").out
        for seed in (1, 1, 2)
    )
    assert first == again
    assert fields(first)["design"] != fields(other)["design"]
    x, y = map(float, fields(first)["design"].split(","))
    assert fields(first)["best"] == f"f = {x * x + 2 * y * y:.8g}."
    assert x * x + 2 * y * y < 0.01


def test_json_is_one_evaluation_a_line_in_order_and_refused_designs_are_free(optimise, client):
    printed = optimise("quick --method de --budget 60 --seed 3 --json --tag lines --save run.jsonl")
    lines = [json.loads(line) for line in printed.out.splitlines()]
    assert [each["id"] for each in lines] == [each.id for each in client.evaluations(tag="lines")]
    assert len(lines) == read_run("run.jsonl").spent == 60
    assert {each["reason"] for each in lines} == {"converged", "diverged"}
    best = min((each for each in lines if each["feasible"]), key=lambda each: each["objective"])
    assert fields(printed.err)["evaluation"] == best["id"]


def test_the_design_that_it_prints_can_be_evaluated_again(optimise, command, gateway):
    found = fields(optimise("mixed --budget 16").out)
    printed = command(
        "evaluate", "mixed", "--design", found["design"], "--json", "--url", gateway.url
    )
    assert found["best"].startswith(f"gain = {json.loads(printed.out)['objective']:.8g}")
    assert found["problem"] == "mixed (maximise gain)"


def test_a_saved_run_resumes_and_asks_only_for_what_it_lacks(optimise, tmp_path):
    line = "quick --method de --budget 25 --json --save run.jsonl"
    whole = optimise(line)
    stored = (tmp_path / "run.jsonl").read_text().splitlines(keepends=True)
    (tmp_path / "run.jsonl").write_text("".join(stored[:15]))
    left = 25 - read_run("run.jsonl").spent
    resumed = optimise(line)
    assert len(resumed.out.splitlines()) == left
    assert fields(resumed.err)["design"] == fields(whole.err)["design"]
    assert optimise(line).out == ""
    assert "seed was 0 and is now 1" in optimise(f"{line} --seed 1", status=2).err


def test_a_fault_in_the_confirmation_still_shows_what_was_found(command, tmp_path):
    folder = problems.sleeper(tmp_path / "problems")
    problems.edit(folder / "problem.toml", "upper = 3600", "upper = 0.1")
    problems.extend(folder, '[fidelities.reference]\nsteps = ["no-such-program {{seconds}}"]\n')
    line = ["sleeper", "--method=random", "--budget=2", "--problems", folder, "--data-dir=data"]
    printed = command("optimise", *line, status=1)
    assert "Stopped early." in printed.err
    assert "2 of 2 solver runs" in printed.err
    assert "no-such-program" in printed.err


def test_it_warns_of_a_budget_that_the_first_sample_uses_up(command, caplog):
    command("optimise", "ackley-2", "--method=lsade", "--budget=37")
    assert "LSADE begins with 100 random designs, so with a budget of 37" in caplog.text


@pytest.mark.parametrize("framework", ["offline", "online"])
def test_the_feasibility_option_puts_a_screen_before_the_method(optimise, framework):
    optimise(f"quick --method random --budget 80 --feasibility {framework} --save run.jsonl")
    run = read_run("run.jsonl")
    assert (run.label, run.spent) == (f"RS {framework}", 80)
    assert run.measures["screen"]["trainings"] >= 1


def test_the_winner_is_solved_again_at_reference_by_openfoam(command, tmp_path):
    folder = problems.channel(tmp_path / "problems")
    problems.extend(folder, REFERENCE)
    with embedded(tmp_path / "site", [folder]) as site:
        line = ["optimise", "channel", "--method=random", "--budget=3", "--url", site.gateway.url]
        printed = command(*line, "--json")
        assert "reference" not in command(*line, "--no-confirm").out
    *searched, confirmed = map(json.loads, printed.out.splitlines())
    best = min(searched, key=lambda each: each["objective"])
    assert (confirmed["fidelity"], confirmed["design"]) == ("reference", best["design"])
    assert confirmed["objective"] != best["objective"]
    assert fields(printed.err)["best"].endswith(
        f"= {best['objective']:.8g} at standard, and {confirmed['objective']:.8g} at reference."
    )


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("quik --budget 5", "quik"),
        ("quick --budget 0", "--budget"),
        ("quick --budget 5 --method lsad", "no method 'lsad'"),
        ("quick --budget 5 --fidelity fine", "no fidelity 'fine'"),
        ("quick --budget 5 --coarse-cost nan", "coarse_cost is nan"),
        ("quick --budget 5 --feasibility yes", "--feasibility"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_evaluated(optimise, client, line, message):
    assert message in optimise(f"{line} --tag mistake", status=2).err
    assert not client.evaluations(tag="mistake")
