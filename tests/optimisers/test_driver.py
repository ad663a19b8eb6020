"""Budgets, fidelities, and runs on disk."""

import json
import math
import os
from dataclasses import replace

import numpy as np
import pytest

from foamwright_optimisers import (
    FunctionTarget,
    Optimiser,
    OptimiserError,
    Proposal,
    SettingError,
    Settings,
    Space,
    create,
    drive,
    read_run,
    run_file,
)
from foamwright_optimisers.preparing import space_for

DE = Settings(method="de", budget=40)


class Ramp(FunctionTarget):
    """x, which fails above 0.7 and is known to be out of region above 0.9. Reference adds 10."""

    def __init__(self, sense="minimise"):
        space = Space([0], [1], constraint=lambda xs: xs[:, 0] <= 0.9)
        super().__init__("ramp", lambda x: None if x[0] > 0.7 else x[0], space, sense)
        self.description.fidelities = ["standard", "reference", "coarse"]
        self.solves = 0

    def evaluate(self, designs, fidelity):
        for each in super().evaluate(designs, fidelity):
            self.solves += 1
            if fidelity == "reference":
                each = replace(each, objectives=[each.objective + 10])
            yield each


class Script(Optimiser):
    def __init__(self, target, settings, proposals):
        super().__init__(space_for(target, settings), settings.budget)
        self.proposals, self.answers = iter(proposals), []

    def _ask(self, n):
        return [next(self.proposals)]

    def _tell(self, proposal, answer):
        self.answers.append((answer.value, answer.cost))


def scripted(target, proposals, **settings):
    settings = Settings(**settings)
    proposals = (p if isinstance(p, Proposal) else Proposal(np.array([p])) for p in proposals)
    script = Script(target, settings, proposals)
    return drive(target, settings, optimiser=script), script


def answers(run):
    return [(record.design, record.objective, record.cost) for record in run.records]


def test_solver_runs_are_charged_when_they_fail_and_refused_designs_are_not():
    run, script = scripted(Ramp(), [0.95, 0.8, 0.5, 0.2, 0.1], budget=3)
    assert script.answers == [(math.inf, 0), (math.inf, 1), (0.5, 1), (0.2, 1)]
    assert run.best_at([1, 2, 3]).tolist() == [math.inf, 0.5, 0.2]


def test_the_papers_rule_charges_every_call_and_never_reports_the_penalty_as_a_result():
    run, script = scripted(Ramp(), [0.95, 0.8, 0.5, 0.2], budget=3, count="calls", penalty=0.25)
    assert script.answers == [(0.25, 1), (0.25, 1), (0.5, 1)]
    assert script.space.constraint is None
    assert run.best.objective == 0.5


def test_a_maximised_problem_is_negated_for_the_method_alone():
    run, script = scripted(Ramp("maximise"), [0.8, 0.5, 0.2], budget=3)
    assert script.answers == [(math.inf, 1), (-0.5, 1), (-0.2, 1)]
    assert run.best_at([1, 3]).tolist() == [-math.inf, 0.5]


def test_a_coarse_proposal_costs_its_share_and_cannot_be_the_winner():
    coarse = [Proposal(np.array([x]), "coarse", 0.25) for x in (0.01, 0.02, 0.03)]
    run, script = scripted(Ramp(), [*coarse, 0.5, 0.4], budget=2, coarse_cost=0.25)
    assert script.space.cheaper == {"coarse": 0.25}
    assert [record.fidelity for record in run.records] == ["coarse"] * 3 + ["standard"]
    assert (run.spent, run.best.objective) == (1.75, 0.5)


def test_the_winner_is_confirmed_at_reference_free_of_charge():
    run, _ = scripted(Ramp(), [0.5, 0.25], budget=2)
    assert run.verdict() == "f = 0.25 at standard, and 10.25 at reference."
    assert run.spent == 2
    assert scripted(Ramp(), [0.5], budget=1, confirm=False)[0].confirmed is None
    assert scripted(Ramp(), [0.8], budget=1)[0].verdict() == "No design was feasible."


def test_a_run_that_has_only_coarse_values_does_not_call_its_designs_infeasible():
    run, _ = scripted(
        Ramp(), [Proposal(np.array([0.5]), "coarse", 0.5), 0.8], budget=1, coarse_cost=0.5
    )
    assert run.verdict() == "No design has a value at standard, only at coarse."


@pytest.mark.parametrize("sense", ["maximise", "maximize", "Maximize"])
def test_a_function_is_maximised_in_either_spelling(sense):
    assert scripted(Ramp(sense), [0.5, 0.25], budget=2)[0].best.objective == 0.5


def test_an_unknown_sense_is_refused_and_not_minimised():
    with pytest.raises(SettingError, match=r"sense is 'max'\. Give minimise or maximise"):
        Ramp("max")


def test_numpys_numbers_serve_as_settings_of_a_saved_run(tmp_path):
    seed, population, budget = np.array([3, 5, 12])
    settings = Settings(method="de", budget=budget, seed=seed, options={"population": population})
    drive(Ramp(), settings, path=tmp_path / "run.jsonl")
    plain = Settings(method="de", budget=12, seed=3, options={"population": 5})
    assert read_run(tmp_path / "run.jsonl").settings == plain


@pytest.mark.parametrize(
    ("name", "value"), [("seed", 1.5), ("seed", None), ("batch", 2.5), ("budget", "10")]
)
def test_a_setting_of_the_wrong_type_is_named(name, value):
    with pytest.raises(SettingError, match=f"{name} is {value!r}. Give a"):
        replace(DE, **{name: value})


def test_a_nan_proposal_or_an_empty_region_is_an_error_not_a_hang():
    with pytest.raises(OptimiserError, match="not all numbers"):
        scripted(Ramp(), [math.nan], budget=1)
    nowhere = FunctionTarget("nowhere", sum, Space([0], [1], constraint=lambda xs: xs[:, 0] > 2))
    with pytest.raises(OptimiserError, match="meet the known constraints"):
        drive(nowhere, DE)


def test_a_file_cut_at_any_byte_resumes_to_the_same_run_and_repeats_no_solve(tmp_path):
    whole = drive(Ramp(), DE, path=(path := tmp_path / "run.jsonl"))
    assert read_run(path) == whole
    content = path.read_bytes()
    for cut in [0, 4, 50, *np.linspace(content.index(b"\n"), len(content) - 1, 9, dtype=int)]:
        path.write_bytes(content[:cut])
        kept = run.spent + len(run.confirmations) if (run := run_file.begun_run(path)) else 0
        resumed = drive(target := Ramp(), DE, path=path)
        assert answers(resumed) == answers(whole) == answers(read_run(path))
        assert target.solves == DE.budget - kept + 1


def test_an_error_within_a_generation_loses_no_answer(tmp_path):
    def fragile(x):
        if len(seen) == 7:
            raise OSError("The disk is full.")
        seen.append(x.tolist())
        return x[0]

    seen, path = [], tmp_path / "run.jsonl"
    with pytest.raises(OSError, match="disk is full"):
        drive(FunctionTarget("fragile", fragile, Space([0], [1])), DE, path=path)
    assert [record.design for record in read_run(path).records] == seen


def test_a_stored_run_that_the_method_no_longer_follows_is_kept_aside(tmp_path, caplog):
    whole = drive(Ramp(), DE, path=(path := tmp_path / "run.jsonl"))
    lines = path.read_text().splitlines(keepends=True)[:25]
    lines[15] = json.dumps(json.loads(lines[15]) | {"design": [0.123]}) + "\n"
    path.write_text("".join(lines))
    assert answers(drive(Ramp(), DE, path=path)) == answers(whole) == answers(read_run(path))
    assert "after 14 evaluations" in caplog.text
    assert next(tmp_path.glob("*.old")).read_text() == "".join(lines)


def test_a_file_of_another_run_format_or_kind_is_refused_and_left_alone(tmp_path):
    drive(Ramp(), DE, path=(path := tmp_path / "run.jsonl"))
    with pytest.raises(SettingError, match="budget was 40 and is now 30"):
        drive(Ramp(), replace(DE, budget=30), path=path)
    with pytest.raises(SettingError, match="the problem has changed"):
        drive(Ramp("maximise"), DE, path=path)
    newer = path.read_text().replace('"format":2', '"format":3')
    for text, message in [(newer, "has format 3"), ("my notes", "not a run file")]:
        path.write_text(text)
        with pytest.raises(OptimiserError, match=message):
            drive(Ramp(), DE, path=path)
        assert path.read_text() == text


def test_a_run_file_has_one_writer_and_is_never_a_pipe(tmp_path, monkeypatch):
    monkeypatch.setattr(run_file, "LOCK_PATIENCE_S", 0.1)
    with run_file.writer(path := tmp_path / "run.jsonl"):
        with pytest.raises(SettingError, match="Another process is running"):
            drive(Ramp(), DE, path=path)
        assert not path.read_bytes()
    assert drive(Ramp(), DE, path=path).finished
    os.mkfifo(pipe := tmp_path / "pipe")
    with pytest.raises(SettingError, match="not an ordinary file"):
        drive(Ramp(), DE, path=pipe)


def test_a_saved_conversation_is_not_restored_into_another_seed():
    saved = create("de", Space([0], [1]), 20, seed=1)
    saved.ask()
    with pytest.raises(OptimiserError, match="went another way"):
        create("de", Space([0], [1]), 20, seed=2).restore(saved.save())
