"""Small problems for tests. Each builder writes `parent/name`, and returns that folder."""

import shutil
import textwrap
from pathlib import Path

from foamwright_service import artefacts
from foamwright_service.catalogue import load_problem
from foamwright_service.worker.attempt import run_attempt

EXAMPLES = Path(__file__).parents[2] / "examples/problems"


def write(folder, files):
    """Files that open with #! are made executable."""
    for name, text in files.items():
        (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text := textwrap.dedent(text).lstrip("\n"))
        if text.startswith("#!"):
            path.chmod(0o755)
    return folder


def edit(path, old, new):
    text = path.read_text()
    assert old in text, f"{path} does not hold {old!r}"
    path.write_text(text.replace(old, new))


def quick(parent, name="quick"):
    """No solver: minimises x² + y² on [−5, 5]², where x + y ≤ 8. It diverges where y < −4."""
    toml = """
        python = "hooks.py"
        constraints = ["x + y <= 8"]
        example = [1, 2]
        variables.x = { lower = -5, upper = 5 }
        variables.y = { lower = -5, upper = 5 }
        outputs.square = {}
        objective.minimise = "square"
    """
    hooks = """
        from foamwright_service.errors import Infeasible

        def measure(values):
            if values["y"] < -4:
                raise Infeasible("diverged", "y was below -4.")
            return {"square": values["x"] ** 2 + values["y"] ** 2}
    """
    return write(parent / name, {"problem.toml": toml, "hooks.py": hooks})


def sleeper(parent, name="sleeper"):
    """Runs `sleep` for `seconds`, and answers with `label`. It needs no OpenFOAM."""
    toml = """
        openfoam = "none"
        steps = ["sleep {{seconds}}"]
        example = [0.1, 1]
        variables.seconds = { lower = 0, upper = 3600 }
        variables.label = { lower = 0, upper = 1e9 }
        objective.minimise = "label"
    """
    return write(parent / name, {"problem.toml": toml})


def channel(parent, name="channel"):
    """Real OpenFOAM in a fraction of a second. A design is [height, flow], such as [0.1, 0.01]."""
    shutil.copytree(EXAMPLES / "channel", folder := parent / name)
    edit(folder / "problem.toml", 'name = "channel"', f'name = "{name}"')
    return folder


def extend(folder, toml):
    with (folder / "problem.toml").open("a") as file:
        file.write(textwrap.dedent(toml))


def solve(folder, design=None, **options):
    problem = load_problem(folder)
    return run_attempt(problem, design or problem.example, **options)


def artefact(outcome, name, folder):
    outcome.archive.seek(0)
    (packed := folder / "packed").write_bytes(outcome.archive.read())
    return b"".join(artefacts.read(packed, name))
