"""An answer moves only with its revision, and a revision only with what can move an answer."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.known_answers.samples import SAMPLES, SLOW, differences
from tests.support import problems

ROOT = Path(__file__).parents[2]
SOURCE = ["client", "services", "optimisers", "openfoam_cases"]
QUICK = [sample for sample in SAMPLES if sample not in SLOW]


@pytest.mark.parametrize("sample", QUICK, ids=lambda sample: sample.name)
def test_an_answer_is_the_one_on_record_for_its_revision(sample):
    sample.require_on_record(sample.result())


def test_a_small_change_of_any_number_counts_as_a_moved_answer():
    then = {"reason": "converged", "numbers": {"objectives": [2.0], "speed": [1.0, 0.0]}}
    assert not differences(then, then)
    assert differences(then, then | {"reason": "diverged"})
    assert differences(then, then | {"numbers": {"objectives": [2.0], "speed": [1.0, 1e-5]}})
    assert differences(then, then | {"numbers": {"objectives": [2.0]}})


def test_a_comment_in_every_source_file_leaves_stored_answers_in_use(tmp_path):
    copy = tmp_path / "source"
    for folder in SOURCE:
        shutil.copytree(ROOT / folder, copy / folder, ignore=shutil.ignore_patterns("*.pyc"))
    own = problems.quick(copy)
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join(str(copy / folder) for folder in SOURCE),
        "FOAMWRIGHT_DATA_DIR": str(tmp_path / "data"),
    }
    program = f"""if True:
        import json, foamwright
        assert foamwright.__file__.startswith({str(copy)!r})
        with foamwright.local(1, problems={str(own)!r}) as client:
            for name in ("pitzdaily", "esp", "engine", "quick"):
                problem = client.problem(name)
                fidelity = "coarse" if name in ("pitzdaily", "esp") else "standard"
                answer = problem.evaluate(problem.example, fidelity=fidelity)
                print(json.dumps([answer.cached, answer.fingerprint]))
    """

    def evaluate():
        command = [sys.executable, "-c", program]
        printed = subprocess.check_output(command, cwd=tmp_path, env=environment, text=True)
        return [json.loads(line) for line in printed.splitlines()]

    before = evaluate()
    for path in [*copy.rglob("*.py"), *copy.rglob("*.toml")]:
        path.write_text(f"{path.read_text()}\n# A comment.\n")
    after = evaluate()

    assert [cached for cached, _ in before] == [False] * 4
    assert [cached for cached, _ in after] == [True] * 4
    assert {files for _, files in before}.isdisjoint(files for _, files in after)
