"""`foamwright optimise`, against a real server."""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

from foamwright_optimisers import fetch_run, read_run
from tests.support import problems
from tests.support.processes import until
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


def test_variables_that_end_at_a_bound_are_named(command, tmp_path):
    def summary(design):
        (tmp_path / "start.csv").write_text(design)
        start = ["--no-baseline", "--start", tmp_path / "start.csv"]
        return fields(command("optimise", "ellipsoid-3", "--budget=1", *start).out)

    assert summary("-5.12,0,5.1")["bounds"].endswith("At a bound: x1, x3")
    assert "bounds" not in summary("-4,0,4")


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
        ("quick --budget 5 --batch 2 --parallel 2", "either batch or parallel"),
        ("quick --budget 5 --start none.csv", "none.csv"),
        ("quick --budget 5 --detach --save run.jsonl", "takes no --save"),
        ("ackley-2 --budget 5 --detach", "is a cheap problem"),
        ("quick --budget 5 --feasibility yes", "--feasibility"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_evaluated(optimise, client, line, message):
    assert message in optimise(f"{line} --tag mistake", status=2).err
    assert not client.evaluations(tag="mistake")


def test_its_run_is_listed_as_a_search_and_keeps_that_id_when_it_is_extended(optimise, client):
    first = fields(optimise("quick --budget 8 --seed 11 --save run.jsonl").out)
    assert first["baseline"].startswith("square = 5. The best is")
    second = fields(optimise("quick --budget 10 --seed 11 --save run.jsonl").out)
    search = client.get_search(first["search"])
    assert second["search"] == search.id
    assert (search.runner, search.state, search.budget, search.spent) == ("client", "done", 10, 10)
    assert search.leader.id == second["evaluation"]
    assert len(client.evaluations(search=search.id)) == 10
    assert fetch_run(client, search.id).records == read_run("run.jsonl").records


def test_it_starts_from_stored_evaluations_for_free_and_from_a_file(optimise, client, folder):
    problem = client.problem(problems.quick(folder, "known").name)
    problem.evaluate_many([[1, 2], [0.001, 0], [3, -4.5], [0.001, 0]])
    Path("start.csv").write_text("y;x\n0;0,001\n2,5;-1\n")
    found = fields(optimise("known --budget 3 --from-stored --start start.csv --save run").out)
    firsts = [(each.design, each.origin, each.cost) for each in read_run("run").records[:3]]
    assert firsts == [([1, 2], "baseline", 0), ([0.001, 0], "stored", 0), ([3, -4.5], "stored", 0)]
    asked = client.evaluations(search=found["search"])
    assert (len(asked), asked[0].design) == (3, [-1, 2.5])
    assert read_run("run").best.objective <= 1e-6


def test_a_front_is_shown_with_the_variables_that_matter(command):
    printed = command("optimise", "branin-currin", "--method=random", "--budget=40", "--save=run")
    front = read_run("run").front
    assert f"{len(front)} designs that no other beats" in printed.out
    assert all(f"{record.objectives[1]:.6g}" in printed.out for record in front)
    assert fields(printed.out)["matters"].startswith("f1: x")


def test_a_detached_search_is_followed_extended_and_listed(optimise, command, gateway):
    def searches(*words, **expected):
        return command("searches", *words, "--url", gateway.url, **expected)

    identity = optimise("mixed --budget 4 --method random --detach").out.strip()
    found = fields(searches(identity, "--follow").out)
    assert (found["state"], found["spent"][:6]) == ("done", "4 of 4")
    assert "can only grow" in searches(identity, "--budget=3", status=2).err
    assert json.loads(searches(identity, "--budget=6", "--follow", "--json").out)["spent"] == 6
    assert searches().out.splitlines()[1].split()[:5] == [identity, "mixed", "RS", "done", "6/6"]


def test_without_a_server_a_detached_search_goes_on_in_the_background(command, folder):
    place = ["--problems", folder / "quick", "--data-dir=data"]
    identity = command("optimise", "quick", "--budget=3", "--detach", *place).out.strip()

    def has_ended():
        return not any(
            identity in (each.info["cmdline"] or []) for each in psutil.process_iter(["cmdline"])
        )

    until(has_ended, 120)
    assert fields(command("searches", identity, *place).out)["state"] == "done"


def test_stopping_a_clients_search_on_the_server_ends_the_command(optimise, client):
    def stop_it():
        [waiting] = until(lambda: client.evaluations(tag="stopped"), 60)
        client.get_search(waiting.search).stop()

    Path("long.csv").write_text("3000,1\n")
    with ThreadPoolExecutor() as threads:
        threads.submit(stop_it)
        line = "sleeper --budget 1 --no-baseline --start long.csv --tag stopped"
        assert "was stopped on the server" in optimise(line, status=1).err


def test_an_edit_during_a_search_fails_it_and_undoing_that_lets_it_resume(client, folder):
    problem = problems.quick(folder, "edited")
    search = client.search("edited", 2, method="random").wait(120)
    problems.edit(problem / "hooks.py", '["y"] ** 2', '["y"] ** 4')
    assert "no longer compare" in search.extend(3).wait(120).error
    assert (search.state, search.spent) == ("failed", 2)
    problems.edit(problem / "hooks.py", '["y"] ** 4', '["y"] ** 2')
    assert (search.extend().wait(120).state, search.spent) == ("done", 3)


def test_stored_outputs_serve_as_a_start_after_a_limit_is_edited(optimise, client, folder):
    problem = problems.quick(folder, "limited")
    problems.edit(problem / "hooks.py", "** 2}", "** 2 + 0}")
    client.problem("limited").evaluate_many([[3, 3]])
    problems.edit(problem / "hooks.py", "+ 0}", "+ 1}")
    client.problem("limited").evaluate_many([[0, 0], [2, 0]])
    problems.extend(problem, 'objective.subject_to = ["square >= 2"]\n')
    optimise("limited --budget 1 --from-stored --save run")
    found = [(each.design, each.reason, each.cost) for each in read_run("run").records]
    assert found == [
        ([0, 0], "unmet_constraint", 0),
        ([2, 0], "converged", 0),
        ([1, 2], "converged", 1),
    ]
    assert sum(not each.cached for each in client.evaluations("limited")) == 4
