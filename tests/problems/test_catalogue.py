import os

import pytest

from foamwright_service.catalogue import Catalogue, load_problem
from foamwright_service.errors import Fault, ProblemError
from foamwright_service.gateway.intake import Intake
from foamwright_service.gateway.refusals import Refusal
from foamwright_service.problems import snapshot
from foamwright_service.problems.problem import Problem
from foamwright_service.worker.attempt import run_attempt
from tests.support import problems
from tests.support.problems import edit, write


def test_an_edit_is_seen_even_with_the_same_size_and_date(tmp_path):
    hooks = problems.quick(tmp_path) / "hooks.py"
    catalogue, status = Catalogue([tmp_path]), hooks.stat()
    before = catalogue.get("quick")
    edit(hooks, '["x"] ** 2', '["x"] ** 3')
    os.utime(hooks, ns=(status.st_atime_ns, status.st_mtime_ns))
    after = catalogue.get("quick")
    assert after.fingerprint != before.fingerprint
    assert [run_attempt(each, [2, 0]).objective for each in (before, after)] == [4, 8]


def test_a_case_outside_the_problems_folder_is_fingerprinted_too(tmp_path):
    folder = problems.channel(tmp_path)
    (folder / "case").rename(tmp_path / "elsewhere")
    edit(folder / "problem.toml", 'case = "case"', 'case = "../elsewhere"')
    before = load_problem(folder).fingerprint
    edit(tmp_path / "elsewhere/constant/transportProperties", "0.01", "0.02")
    assert load_problem(folder).fingerprint != before


def test_results_of_a_run_by_hand_are_left_out(tmp_path):
    folder = problems.channel(tmp_path)
    before = load_problem(folder).fingerprint
    left = ["500/U", "log.simpleFoam", "postProcessing/a/0/a.dat", "processor0/0/U", ".git/HEAD"]
    write(folder / "case", dict.fromkeys(left, "old"))
    assert load_problem(folder).fingerprint == before


def test_results_saved_beside_the_problem_keep_its_stored_answers(tmp_path):
    folder = problems.channel(tmp_path)
    before = load_problem(folder).fingerprint
    write(folder, {"results.csv": "height,flow", "study/run.json": "{}"})
    assert load_problem(folder).fingerprint == before
    edit(folder / "case/constant/transportProperties", "0.01", "0.02")
    assert load_problem(folder).fingerprint != before


@pytest.mark.parametrize("reader", ['python = "hooks.py"\nsteps = [', 'steps = ["cp {}/data .", '])
def test_a_file_beside_the_problem_counts_where_it_can_be_read(tmp_path, reader):
    folder = write(problems.channel(tmp_path), {"hooks.py": "import os; os.listdir()", "data": "1"})
    edit(folder / "problem.toml", "steps = [", reader.format(folder))
    before = load_problem(folder).fingerprint
    write(folder, {"data": "2"})
    assert load_problem(folder).fingerprint != before


def test_a_constraint_that_is_a_number_is_not_taken_as_met(tmp_path):
    folder = problems.quick(tmp_path)
    edit(folder / "problem.toml", "x + y <= 8", "x + y - 8")
    with pytest.raises(Fault, match=r"line 2: .*Give a condition, such as x \+ y - 8 <= 0"):
        problems.solve(folder, [5, 5])


def test_a_broken_problem_does_not_hide_the_others_and_heals(tmp_path):
    problems.quick(tmp_path)
    toml = problems.quick(tmp_path, "broken") / "problem.toml"
    edit(toml, "example =", "example ==")
    catalogue = Catalogue([tmp_path])
    assert catalogue.get("quick").name == "quick"
    with pytest.raises(ProblemError, match="line 3"):
        catalogue.get("broken")
    edit(toml, "example ==", "example =")
    assert catalogue.get("broken").name == "broken"


def test_a_mistake_that_hides_a_problems_name_is_shown_to_whoever_asks_for_it(tmp_path):
    folder = problems.channel(tmp_path).rename(tmp_path / "draft")
    edit(folder / "problem.toml", "steps", "stpes")
    with pytest.raises(Refusal, match=r"draft/problem.toml, line 4: .*Did you mean steps"):
        Intake([folder]).problem("channel")


def test_a_case_given_in_place_of_a_problem_is_named(tmp_path):
    with pytest.raises(Refusal, match=r"channel/case holds no problem\.toml"):
        Intake([problems.channel(tmp_path) / "case"]).problem("channel")


def test_a_problem_travels_whole_to_another_cache(tmp_path, monkeypatch):
    folder = write(problems.quick(tmp_path), {"tool": "#!/bin/sh"})
    problems.extend(folder, 'uses = ["tool"]')
    problem = load_problem(folder)
    bundle = snapshot.pack(problem.snapshot)
    monkeypatch.setenv("FOAMWRIGHT_CACHE_DIR", str(tmp_path / "other"))
    assert snapshot.find(problem.fingerprint) is None
    with pytest.raises(Fault, match=r"damaged|fingerprint"):
        snapshot.unpack(bundle[: len(bundle) // 2], problem.fingerprint)
    arrived = snapshot.unpack(bundle, problem.fingerprint)
    assert os.access(arrived / "tool", os.X_OK)
    assert run_attempt(Problem(arrived), [1, 2]).objective == 5


@pytest.mark.parametrize(
    ("file", "old", "new", "line", "remedy"),
    [
        ("problem.toml", "steps", "stpes", 4, "Did you mean steps?"),
        ("problem.toml", "lower = 0.05", "lower = 0.5", 7, "must be below upper"),
        ("problem.toml", "lower = 0.05", "Lower = 0.05", 7, "Did you mean lower?"),
        ("problem.toml", "lower = 0.05", "lower = nan", 7, "finite"),
        ("problem.toml", "lower = 0.05", "lower = 0,05", 7, "not TOML"),
        ("problem.toml", "flow / height", "flow / hieght", 11, "Did you mean height?"),
        ("problem.toml", "inlet/value", "inlt/value", 15, "Did you mean inlet?"),
        ("problem.toml", '"0/U"', '"0/u"', 15, "Did you mean 0/U?"),
        ("problem.toml", '"0/U"', '"../U"', 15, "inside the case"),
        ("problem.toml", "{{speed}}", "{{sped}}", 15, "Did you mean speed?"),
        ("problem.toml", "flow / height", "0.1 / height", 8, "has no effect"),
        ("problem.toml", "[derived]", 'constraints = ["flow < 1"]', 10, "belongs at the top"),
        ("problem.toml", "speed =", 'constraints = "flow < 1"\nspeed =', 11, "belongs at the top"),
        ("problem.toml", "minimise", "example = [1, 2]\nminimise", 21, "belongs at the top"),
        ("problem.toml", "steps", "transient = true\nsteps", 4, "belongs under [convergence]"),
        ("problem.toml", "lower = 0.05", "from = 0.05", 7, "Choose from: kind, lower, upper,"),
        ("problem.toml", "[derived]", "x = [0, 1]\n[derived]", 10, "keys from: kind, lower,"),
        ("problem.toml", "lower = 0.05, upper = 0.3", "options = [1, 2]", 7, "[0.1, 0.2][i]"),
        ("problem.toml", "d/inlet/value", "d.inlet.value", 15, 'Write "boundaryField/inlet/value"'),
        (
            "problem.toml",
            '"boundaryField/inlet/value"',
            "boundaryField.inlet",
            15,
            "quote the path",
        ),
        ("problem.toml", "{{speed}}", "{{2 * speed}}", 15, "Compute it under [derived]"),
        ("problem.toml", "flow / height", "log(flow, height)", 11, "log takes 1 value"),
        ("problem.toml", '"blockMesh"', '"runApplication blockMesh"', 4, "the program alone"),
        ("problem.toml", '"inletPressure"', '"inletPressure", range = [5, 0]', 18, "[low, high]"),
        ("problem.toml", '"inletPressure"', '"inletPressure", start = 6', 18, "start needs over"),
        ("problem.toml", "{{speed}}", "1", 8, "has no effect. Put {{speed}} in"),
        ("problem.toml", '"inletPressure"', '"inletPressure", column = 0', 18, "is the time"),
        ("problem.toml", '"simpleFoam"', '"simpleFoam > log"', 4, "not a shell line"),
        ("problem.toml", 'case = "case"', 'case = "Case"', 3, "no folder"),
        ("problem.toml", "pressure_drop +", "drop +", 21, "not defined"),
        ("case/0/p", "uniform 0;\n\n", "uniform {{Flow}};\n\n", 4, "Did you mean flow?"),
    ],
)
def test_a_mistake_is_explained_by_file_line_and_remedy(tmp_path, file, old, new, line, remedy):
    folder = problems.channel(tmp_path)
    edit(folder / file, old, new)
    with pytest.raises(ProblemError) as mistake:
        load_problem(folder)
    assert str(mistake.value).startswith(f"{folder / file}, line {line}: ")
    assert remedy in str(mistake.value)


@pytest.mark.parametrize(
    "steps",
    [
        'steps = ["./Allmesh", "simpleFoam"]',
        'steps = ["simpleFoam"]\nfidelities.reference.steps = ["blockMesh", "simpleFoam"]',
    ],
)
def test_a_dictionary_may_be_read_by_a_script_or_at_another_fidelity(tmp_path, steps):
    folder = problems.channel(tmp_path)
    edit(folder / "problem.toml", 'steps = ["blockMesh", "simpleFoam"]', steps)
    assert load_problem(folder).name == "channel"


def test_toml_as_windows_saves_it_is_the_same_problem(tmp_path):
    toml = problems.channel(tmp_path) / "problem.toml"
    expected = load_problem(toml.parent).spec
    toml.write_text(toml.read_text(), "utf-8-sig", newline="\r\n")
    assert load_problem(toml.parent).spec == expected


@pytest.mark.parametrize(
    ("typed", "named"), [("\xa0", "no-break space"), ("“", "left double quotation mark")]
)
def test_a_look_alike_character_is_named(tmp_path, typed, named):
    folder = problems.channel(tmp_path)
    edit(folder / "problem.toml", 'case = "', f"case = {typed}")
    with pytest.raises(ProblemError, match=f"line 3: .*Retype the {named}"):
        load_problem(folder)
