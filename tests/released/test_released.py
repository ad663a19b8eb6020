"""What commit 9d3326c stored opens whole: store schema 0001, run file format 1, a study folder.

The archive was made by that commit. It also holds the problem `channel`, with pictures written to
that commit's manual, and what its server gave: `evaluations.jsonl`, and in `contents.json` each
evaluation's pictures and the checksums of its artefacts.
"""

import base64
import hashlib
import io
import json
import subprocess
import tarfile
from pathlib import Path

import pytest

import foamwright
from foamwright_optimisers import read_run


@pytest.fixture
def released(tmp_path):
    with tarfile.open(Path(__file__).with_name("9d3326c.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path


def lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def test_a_data_folder_opens_whole_with_its_artefacts_and_pictures(released):
    contents = json.loads((released / "contents.json").read_text())
    with foamwright.local(1, data_dir=released / "data", problems=released / "channel") as client:
        stored = client.evaluations()
        for now, then in zip(stored, lines(released / "evaluations.jsonl"), strict=True):
            found = json.loads(json.dumps(now.to_json()))
            assert {key: found[key] for key in then} == then
            for name, checksum in contents[now.id]["artefacts"].items():
                assert hashlib.sha256(client.artefact(now, name)).hexdigest() == checksum
        for name in ("pitzdaily", "esp", "channel"):
            first = next(each for each in stored if each.problem == name)
            case = tarfile.open(fileobj=io.BytesIO(client.artefact(first, "case.tar.gz")))  # noqa: SIM115
            assert "case/system/controlDict" in case.getnames()
            for picture in contents[first.id]["pictures"]:
                assert first.picture(picture).png.startswith(b"\x89PNG")

        again = client.problem("channel").evaluate(first.design)
        assert not again.cached
        assert again.objective == pytest.approx(first.objective, rel=0.005)


def test_a_run_file_opens_whole(released):
    header, *records, _ = lines(released / "run.jsonl")
    run = read_run(released / "run.jsonl")
    assert (run.finished, run.label, run.settings.budget) == (True, header["label"], 12)
    for now, then in zip(run.records, records, strict=True):
        assert {key: getattr(now, key) for key in then} == then
    assert run.best.objective == pytest.approx(0.081151561)


def test_a_study_folder_gives_its_report_with_its_picture(released):
    runs = {path: path.read_bytes() for path in released.glob("study/runs/*/*")}
    best = min(read_run(path).best.objective for path in runs)
    command = ["foamwright", "study", "study.toml", "--results", "study", "--report-only"]
    subprocess.run(command, cwd=released, check=True)
    report = (released / "study/report.html").read_text()
    [picture] = released.glob("study/pictures/*.png")
    assert base64.b64encode(picture.read_bytes()).decode() in report
    assert f"{best:.4g}" in report
    assert {path: path.read_bytes() for path in runs} == runs
