"""Every file that a step uses counts towards a problem's revision, and no other does."""

import pytest

from foamwright_service.catalogue import load_problem
from foamwright_service.errors import Fault
from foamwright_service.worker.attempt import run_attempt
from tests.support import problems
from tests.support.problems import edit, extend, solve, write

TOML = """
    openfoam = "none"
    case = "../work/case"
    python = "hooks.py"
    steps = ["./run"]
    variables.x = { lower = 0, upper = 1 }
    outputs.number = {}
    objective.minimise = "number"
"""
HOOKS = """
    def measure(values):
        return {"number": float((values["case"] / "answer").read_text())}
"""
RUN_FILE = '{"format": 1, "problem": {}, "settings": {}}\n'


def copier(tmp_path, line, files):
    """A problem whose answer is whatever `line` writes to the file `answer`."""
    script = f"#!/bin/sh\n{line}\n".replace("@", str(tmp_path))
    write(tmp_path, {"problem/problem.toml": TOML, "problem/hooks.py": HOOKS, **files})
    write(tmp_path, {"work/case/run": script})
    return tmp_path / "problem"


@pytest.mark.parametrize(
    ("line", "used", "others"),
    [
        ("cp ../common/number answer", "work/common/number", {}),
        ('from=../../far; cp -r "$from" .; cp far/number answer', "far/number", {}),
        ("cp @/elsewhere/number answer", "elsewhere/number", {}),
        ('cp "@/my files/number" answer', "my files/number", {}),
        ("name=number; for n in $name; do cp @/shelf/$n answer; done", "shelf/number", {}),
        ("cp ~/models/number answer", "home/models/number", {}),
        ("cp $HOME/models/number answer", "home/models/number", {}),
        ("cat *.csv > answer", "work/case/table.csv", {}),
        ("cp .hidden answer", "work/case/.hidden", {}),
        ("../tool", "work/number", {"work/tool": "#!/bin/sh\ncp ../number answer"}),
        (
            "python @/bin/make.py > answer",
            "bin/size.py",
            {"bin/make.py": "import size", "bin/size.py": "print(1)"},
        ),
    ],
)
def test_edit_of_a_file_that_a_step_uses_is_seen(tmp_path, monkeypatch, line, used, others):
    monkeypatch.setenv("FOAMWRIGHT_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    folder = copier(tmp_path, line, {used: "1", **others})
    before = load_problem(folder)
    assert run_attempt(before, [0]).objective == 1
    edit(tmp_path / used, "1", "22")
    after = load_problem(folder)
    assert after.revision != before.revision
    assert run_attempt(after, [0]).objective == 22


def test_file_that_no_script_names_plainly_can_be_declared(tmp_path):
    folder = copier(tmp_path, "cp $(echo .. number | tr ' ' /) answer", {"work/number": "3"})
    with pytest.raises(Fault, match="cannot stat"):
        solve(folder)
    extend(folder, 'uses = ["../work/number"]')
    assert solve(folder).objective == 3


def test_outside_file_that_changed_after_submission_gives_no_answer(tmp_path):
    problem = load_problem(copier(tmp_path, "cp @/number answer", {"number": "1"}))
    write(tmp_path, {"number": "22"})
    with pytest.raises(Fault, match="has changed since"):
        run_attempt(problem, [0])


def test_file_that_a_step_writes_elsewhere_is_no_edit(tmp_path):
    folder = copier(tmp_path, "echo 1 > answer; date >> @/diary", {"diary": ""})
    before = load_problem(folder).revision
    assert solve(folder).objective == 1
    assert load_problem(folder).revision == before


@pytest.mark.parametrize(
    "line", ['open(DIARY, "a").close()', 'Path(DIARY).write_text("1")', "np.savetxt(DIARY, [1])"]
)
def test_file_that_a_hook_writes_elsewhere_is_no_edit(tmp_path, line):
    hooks = f'DIARY = "{tmp_path}/diary"\nTABLE = "{tmp_path}/table"\ndef never(): {line}'
    folder = write(problems.quick(tmp_path), {"more.py": hooks, "../diary": "", "../table": ""})
    edit(folder / "hooks.py", "from foam", "from . import more\nfrom foam")
    before = load_problem(folder).revision
    write(tmp_path, {"diary": "1"})
    assert load_problem(folder).revision == before
    write(tmp_path, {"table": "1"})
    assert load_problem(folder).revision != before


@pytest.mark.parametrize("place", [".", "case"])
def test_notes_and_results_are_no_edit(tmp_path, place):
    folder = write(problems.channel(tmp_path), {"hooks.py": '"""See notes.md."""\nDATA = "data"'})
    edit(folder / "problem.toml", "steps =", 'python = "hooks.py"\nsteps =')
    write(folder, {"data/table": "1"})
    before = load_problem(folder).fingerprint
    saved = ["notes.md", "results.csv", "plots/best.png", "plot.py", "nohup.out", "solved.tar.gz"]
    write(folder / place, dict.fromkeys(saved, "new") | {"search": RUN_FILE})
    write(folder, {"data/run.jsonl": RUN_FILE, "study/.lock": "", "study/runs/a": ""})
    (folder / place / "empty").mkdir()
    assert load_problem(folder).fingerprint == before
    write(folder, {"data/table": "2"})
    assert load_problem(folder).fingerprint != before


def test_hooks_bring_what_they_import_and_read(tmp_path):
    hooks = """
        from .parts import reader
        def measure(values):
            return {"square": reader.read(2)}
    """
    reader = """
        from pathlib import Path
        def read(number):
            return float((Path(__file__).parents[1] / f"table_{number}.csv").read_text())
    """
    files = {"hooks.py": hooks, "parts/reader.py": reader, "table_2.csv": "7", "best.csv": "1"}
    folder = write(problems.quick(tmp_path), files)
    assert solve(folder).objective == 7
    assert not (load_problem(folder).snapshot / "best.csv").exists()


def test_private_problem_stays_private(tmp_path, monkeypatch):
    monkeypatch.setenv("FOAMWRIGHT_CACHE_DIR", str(tmp_path / "cache"))
    (tmp_path / "cache/problems").mkdir(mode=0o755, parents=True)
    folder = problems.channel(tmp_path)
    folder.chmod(0o700)
    snapshot = load_problem(folder).snapshot
    files = [path for path in snapshot.rglob("*") if path.is_file()]
    assert not [path for path in [snapshot.parent, snapshot, *files] if path.stat().st_mode & 0o077]
