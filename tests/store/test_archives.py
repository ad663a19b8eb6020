"""Which logs and cases are kept, who can read them, and what the user is told."""

import os
import shutil
from types import SimpleNamespace

import pytest

from foamwright.model import Objective, ProblemDescription, Result, Variable, Variables
from foamwright_service.store import Store
from tests.store.test_store import claim, submit

SIZE = 100


def problem(*senses, example=()):
    return ProblemDescription(
        name="p",
        variables=Variables([Variable(name="x", kind="continuous", lower=-1000, upper=1000)]),
        objectives=[Objective(f"f{number}", sense) for number, sense in enumerate(senses)],
        example=list(example),
    )


def solve(store, values, score=lambda value: [value], **fields):
    """Each with an archive. `score` gives a design's objectives, or None if it diverges."""
    ids = submit(store, values, **fields)
    for _ in ids:
        lease, value = claim(store)
        objectives = score(value)
        reason = "converged" if objectives else "diverged"
        draft = store.archives.draft(SIZE)
        if draft:
            draft.write_bytes(b"x" * SIZE)
        result = Result(reason=reason, objectives=objectives or [], artefacts=["log"])
        store.leases.answer(lease, result, archive=draft)
    return ids


def kept(store, ids, room):
    """The designs whose artefacts are left when there is room for so many."""
    store.archives.set_budget(room * SIZE)
    store.archives.trim()
    records = store.evaluations.get(ids)
    assert all(record.reason for record in records)
    assert all(bool(store.archives.find(each.id)) == bool(each.artefacts) for each in records)
    return [record.design[0] for record in records if record.artefacts]


def test_a_disk_that_another_program_fills_deletes_nothing(store, monkeypatch):
    ids = solve(store, range(9))
    with monkeypatch.context() as full:
        full.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=1000))
        ids += solve(store, [9])
        assert kept(store, ids, room=9) == list(range(9))
        assert "is nearly full" in store.archives.warning
    store.archives.set_budget(10 * SIZE)
    ids += solve(store, [10])
    assert kept(store, ids, room=10) == [*range(9), 10]
    assert store.archives.warning is None


@pytest.mark.parametrize(("sense", "sign"), [("minimise", 1), ("maximise", -1)])
def test_past_the_budget_the_oldest_go_first_and_the_best_last(store, tmp_path, sense, sign):
    description = problem(sense, example=[29])
    designs = [29, *range(29)]  # the baseline, and then ever worse
    ids = solve(store, designs, lambda x: [sign * x] if x != 28 else None, description=description)
    assert store.archives.warning is None
    assert kept(store, ids, room=13) == [29, *range(10), 27, 28]
    assert "Raise FOAMWRIGHT_ARTEFACT_BUDGET_MB" in store.archives.warning
    assert kept(store, ids, room=3) == [29, 0, 1]
    assert kept(store, ids, room=1) == [0]
    assert len(list((tmp_path / "data").rglob("*.tar.zst"))) == 1


def test_each_problem_keeps_its_best_however_its_values_compare_with_others(store):
    ids = solve(store, [501, 500, 502], description=problem("minimise"), fingerprint="large")
    ids += solve(store, range(20), description=problem("minimise"), fingerprint="small")
    assert kept(store, ids, room=2) == [500, 0]


def test_a_front_goes_last(store):
    scores = {0: [1, 1], 1: [5, 5], 2: [9, 9], 3: [2, 0], 4: [10, 8], 5: [6, 4]}
    ids = solve(store, scores, scores.get, description=problem("minimise", "maximise"))
    assert kept(store, ids, room=3) == [0, 1, 2]


def test_both_extremes_go_last_where_the_sense_was_not_stored(store):
    assert kept(store, solve(store, [-9, 9, 0, 1, 2]), room=2) == [-9, 9]


def readable_by_others(folder):
    """What another user can reach and read, given that they can enter `folder`."""
    found = []
    for path in folder.iterdir():
        if path.stat().st_mode & 0o077 and path.stat().st_size:
            found += readable_by_others(path) if path.is_dir() else [path.name]
    return found


def test_results_are_private_even_in_a_public_folder_and_from_an_older_release(tmp_path):
    tmp_path.chmod(0o755)
    usual = os.umask(0o022)
    try:
        store = Store(tmp_path)
        store.archives.set_budget(1e6)
        [only] = solve(store, [1])
    finally:
        os.umask(usual)
    assert readable_by_others(tmp_path) == []
    assert store.archives.find(only).stat().st_mode & 0o077 == 0

    for path in [
        tmp_path / "artefacts",
        *tmp_path.glob("artefacts/**/*"),
        *tmp_path.glob("*.sqlite*"),
    ]:
        if path.suffix != ".users":
            path.chmod(0o755)
    assert len(readable_by_others(tmp_path)) == 5
    Store(tmp_path).database.close()
    assert readable_by_others(tmp_path) == []
    store.database.close()
