"""Which edits of a problem keep its stored answers, and which keep its stored outputs."""

import shutil

import pytest

from tests.support import problems

DESIGN = [0.1, 0.01]


def test_new_objectives_and_limits_are_put_to_stored_outputs(client, wing, shelf):
    designs = [[0.61, 0.1], [0.21, 0.1], [0.61, 0]]
    folder = wing(shelf / "rescored", 'minimise = "drag[cruise]"')
    before = client.problem("rescored").evaluate_many(designs)
    wing(folder, 'maximise = "lift[cruise] / drag[climb]"\nsubject_to = "lift[climb] >= 0.8"')
    problem = client.problem("rescored")
    after = problem.evaluate_many(designs)
    assert [each.cached for each in after] == [True] * 3
    assert [each.reason for each in after] == ["converged", "unmet_constraint", "diverged"]
    assert after[0].revision == problem.revision != before[0].revision
    for reused, solved in zip(after, problem.evaluate_many(designs, fresh=True), strict=True):
        for name in ("objective", "objectives", "margins", "outputs", "evidence"):
            assert getattr(reused, name) == getattr(solved, name)
    assert [client.evaluation(each.id) for each in before + after] == before + after


def test_a_new_known_constraint_refuses_a_stored_design(client, shelf):
    toml = problems.quick(shelf, "narrowed") / "problem.toml"
    designs = [[1, 1], [3, 3], [4.5, 4.5]]
    client.problem("narrowed").evaluate_many(designs)
    problems.edit(toml, "x + y <= 8", "x + y != 6")
    after = client.problem("narrowed").evaluate_many(designs)
    assert [each.reason for each in after] == ["converged", "out_of_region", "converged"]
    assert [each.cached for each in after] == [True, False, False]


def test_a_flow_is_solved_again_only_for_an_objective_that_has_not_settled(client, shelf):
    toml = problems.channel(shelf, "reused") / "problem.toml"
    first = client.problem("reused").evaluate(DESIGN)
    drop = first.outputs["pressure_drop"]
    aim = f'minimise = "{client.problem("reused").objective}"'

    problems.edit(toml, aim, cubed := 'minimise = "pressure_drop ** 3 / height"')
    second = client.problem("reused").evaluate(DESIGN)
    assert (second.cached, second.objective) == (True, pytest.approx(drop**3 / 0.1))
    assert client.artefact(second, "log") == client.artefact(first, "log")

    problems.edit(toml, cubed, f'minimise = "pressure_drop - {0.99 * drop}"')
    assert not client.problem("reused").evaluate(DESIGN).cached


@pytest.mark.parametrize(
    ("file", "old", "new", "is_kept"),
    [
        ("problem.toml", "example = [1, 2]", "# Why?\nexample  =  [2, 2]", True),
        ("problem.toml", "outputs.square = {}", 'outputs.square = { unit = "m²" }', True),
        ("hooks.py", "def measure(values):", "def measure(\n    values,\n):  # Why?", True),
        ("hooks.py", '["y"] ** 2', '["y"] ** 4', False),
        ("problem.toml", "outputs.square = {}", "outputs.square = { range = [0, 1] }", False),
    ],
)
def test_only_an_edit_that_can_move_an_answer_changes_the_revision(
    client, shelf, file, old, new, is_kept
):
    folder = problems.quick(shelf, "edited")
    before = client.problem("edited").evaluate([1, 2], fresh=True)
    problems.edit(folder / file, old, new)
    after = client.problem("edited").evaluate([1, 2])
    assert after.fingerprint != before.fingerprint
    assert (after.cached, after.revision == before.revision) == (is_kept, is_kept)
    shutil.rmtree(folder)
