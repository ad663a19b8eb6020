"""Reading study files."""

from pathlib import Path

import pytest

from foamwright_optimisers import SettingError
from foamwright_optimisers.registry import PUBLISHED
from foamwright_optimisers.study import load_study

EXAMPLES = Path(__file__).parents[2] / "examples/studies"
SOUND = {"problems": '["ackley-2"]', "methods": '["de"]', "budget": "20"}


@pytest.fixture
def load(tmp_path):
    def load(**keys):
        lines = (f"{key} = {value}\r\n" for key, value in (SOUND | keys).items() if value)
        (path := tmp_path / "my study.toml").write_text("".join(lines), "utf-8-sig")
        return load_study(path)

    return load


def test_three_keys_are_enough(load, tmp_path):
    study = load(problems='"ackley-2"')
    assert (study.seeds, study.checkpoints, study.title) == ([0, 1, 2, 3, 4], [20], "my study")
    assert study.jobs()[1].path == tmp_path / "my study-results/runs/ackley-2/de.1.jsonl"


def test_a_method_may_come_twice_under_labels_and_cannot_write_outside_the_results(load):
    wide = '{ method = "de", label = "a/../../b", batch = 2, options = { population = 30 } }'
    study = load(methods=f'["DE", {wide}]', batch="4", seeds="[7]")
    plain, other = study.jobs()
    assert (plain.label, plain.settings.batch, plain.settings.seed) == ("DE", 4, 7)
    assert (other.settings.batch, other.settings.options) == (2, {"population": 30})
    assert other.path == plain.path.with_name("a-b.7.jsonl")


def test_methods_may_be_named_as_the_paper_names_them(load):
    study = load(methods='["Random search", "differential evolution", "BiS–SAHA", "TL_SSLPSO"]')
    assert list(study.methods) == ["RS", "DE", "BiS-SAHA", "TL-SSLPSO"]


def test_a_suite_stands_for_its_problems(load):
    problems = load(problems='["bbob-5", "ackley-2"]').problems
    assert (len(problems), problems[7]) == (25, "bbob-f8-5")


def test_a_results_folder_may_begin_with_a_tilde(load, tmp_path):
    assert load(results='"~/out"').results == Path.home() / "out"
    assert load(results='"~draft 2"').results == tmp_path / "~draft 2"


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.toml")), ids=lambda path: path.stem)
def test_each_example_asks_for_runs_with_a_file_each(path):
    jobs = load_study(path).jobs()
    assert len({job.path for job in jobs}) == len(jobs) > 1


def test_the_papers_file_holds_its_protocol():
    study = load_study(EXAMPLES / "paper.toml")
    assert [each.method for each in study.methods.values()] == ["random", *PUBLISHED]
    assert (study.problems, study.checkpoints) == (["pitzdaily", "esp"], [500, 1000])
    settings = [job.settings for job in study.jobs()]
    assert len(settings) == 2 * 12 * 24
    assert {(each.budget, each.count, each.penalty) for each in settings} == {(1000, "calls", None)}


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"budget": None}, "budget is missing"),
        ({"budget": "0"}, "budget is 0"),
        ({"budget": "true"}, "budget is True. Give a whole number"),
        ({"budgte": "3"}, "no key 'budgte' here. Did you mean budget"),
        ({"budget": "["}, "is not TOML"),
        ({"methods": "[]"}, "methods is missing or empty"),
        ({"methods": '["lsad"]'}, "no method 'lsad'. Did you mean lsade"),
        (
            {"methods": '[{ method = "de", label = "DE+" }, { method = "de", label = "DE-" }]'},
            r"DE\+ is there 2 times, also as DE-. Give each its own label, with other letters",
        ),
        ({"methods": '["de", "DE"]'}, "Give each its own label"),
        ({"methods": '[{ label = "x" }]'}, "needs method"),
        ({"methods": '[{ method = "de", seeds = 3 }]'}, "seeds is inside a method"),
        ({"methods": '[{ method = "de", label = "=1+1" }]'}, "label is '=1\\+1'"),
        ({"methods": '[{ method = "de", options = { f = nan } }]'}, "nan or inf"),
        ({"methods": '["mine.py"]'}, "Add the class or function, as in mine.py:Mine"),
        ({"methods": "[3]"}, "methods holds 3"),
        ({"seeds": "0"}, "seeds is 0"),
        ({"seeds": "[1, 1]"}, "seed 1 is there 2 times"),
        ({"seeds": "[-1]"}, "seeds holds -1"),
        ({"seeds": "100000", "methods": '["de", "esa"]'}, "200,000 runs"),
        ({"checkpoints": "[21]"}, "checkpoints holds 21"),
        ({"targets": "[inf]"}, "finite numbers"),
        ({"count": '"all"'}, "runs or calls"),
    ],
)
def test_a_mistake_is_named_with_its_file(load, keys, message):
    with pytest.raises(SettingError, match=f"my study.toml.*{message}"):
        load(**keys)


def test_a_file_that_is_missing_or_not_text_is_named(tmp_path):
    with pytest.raises(SettingError, match="Cannot read"):
        load_study(path := tmp_path / "study.toml")
    path.write_text("budget = 1", "utf-16")
    with pytest.raises(SettingError, match="not UTF-8"):
        load_study(path)
