import io
import os
import shutil
import tarfile

import pytest

import foamwright
from tests.support import problems

SIZE = 3_000_000
TOML = """
    openfoam = "none"
    case = "case"
    steps = ["./step {{action}}"]
    artefacts.seen = "seen"
    variables.action = { kind = "integer", lower = 0, upper = 9 }
    objective.minimise = "action"
"""
STEP = """
    #!/bin/sh
    { stat -c %i big; cksum < big; } > seen
    case $1 in
        1) printf x | dd of=big conv=notrunc status=none ;;
        2) touch -r big stamp; printf x | dd of=big conv=notrunc status=none; touch -r stamp big ;;
        3) cp big copy ;;
    esac
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("FOAMWRIGHT_CACHE_DIR", str(tmp_path / "cache"))
    folder = problems.write(tmp_path / "large", {"problem.toml": TOML, "case/step": STEP})
    (folder / "case/big").write_bytes(b"-" + os.urandom(SIZE))
    return folder


def test_copy_passes_to_the_next_solve_unless_a_step_wrote_to_it(folder, tmp_path):
    seen = [
        problems.artefact(problems.solve(folder, [action]), "seen", tmp_path).split(b"\n")
        for action in (0, 0, 1, 0, 2, 0)
    ]
    assert seen[0][0] == seen[1][0]
    assert len({checksum for _, checksum, _ in seen}) == 1
    assert len(list(tmp_path.glob("cache/spares/*/copy-*"))) == 1


def test_store_keeps_one_copy_and_gives_whole_cases_after_the_cache_is_cleared(folder, tmp_path):
    data = tmp_path / "data"
    with foamwright.local(workers=1, problems=[folder], data_dir=data) as client:
        results = client.problem("large").evaluate_many([[0], [3], [4], [5]])
        shutil.rmtree(tmp_path / "cache")
        packed = client.artefact(results[1], "case.tar.gz")
    with tarfile.open(fileobj=io.BytesIO(packed)) as tar:
        for name in ("case/big", "case/copy"):
            assert tar.extractfile(name).read() == (folder / "case/big").read_bytes()
    assert sum(path.stat().st_size for path in data.rglob("*.zst")) < 1.1 * SIZE
