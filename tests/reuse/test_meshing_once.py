import pytest

from foamwright_service.foam.workspace import Workspace
from tests.support import problems

ALLRUN = """
    #!/bin/sh
    . ${WM_PROJECT_DIR:?}/bin/tools/RunFunctions
    restore0Dir
    runApplication blockMesh
    grep -q nCells log.blockMesh || exit 1
    runApplication simpleFoam
"""


@pytest.fixture
def started(monkeypatch):
    """The names of the programs that are really run."""
    names = []
    run = Workspace.run

    def noting(self, command, *arguments):
        names.append(command[0])
        return run(self, command, *arguments)

    monkeypatch.setattr(Workspace, "run", noting)
    return names


def new_channel(tmp_path):
    """No earlier test has meshed it."""
    return problems.write(problems.channel(tmp_path), {"case/origin": str(tmp_path)})


@pytest.mark.parametrize("scripted", [False, True])
def test_mesh_is_made_again_only_for_a_design_that_reaches_the_mesher(tmp_path, started, scripted):
    folder = new_channel(tmp_path)
    if scripted:
        (folder / "case/0").rename(folder / "case/0.orig")
        problems.write(folder, {"case/Allrun": ALLRUN})
        steps = '[{ run = "./Allrun", role = "solve" }]'
        problems.edit(folder / "problem.toml", '["blockMesh", "simpleFoam"]', steps)

    first = problems.solve(folder, [0.1, 0.01])
    faster = problems.solve(folder, [0.1, 0.02])
    again = problems.solve(folder, [0.1, 0.01])
    assert started.count("blockMesh") == 1
    assert again.outputs == first.outputs != faster.outputs
    assert b"nCells" in problems.artefact(again, "log", tmp_path)

    assert problems.solve(folder, [0.12, 0.01]).outputs != first.outputs
    assert started.count("blockMesh") == 2


def test_own_mesher_is_run_again_when_a_file_that_it_moves_has_changed(tmp_path, started):
    folder = new_channel(tmp_path)
    (folder / "case/given").mkdir()
    (folder / "case/system/blockMeshDict").rename(folder / "case/given/blocks")
    mesher = "#!/bin/sh\nmv given taken && blockMesh -dict taken/blocks\n"
    problems.write(folder, {"case/mesher": mesher})
    problems.edit(folder / "problem.toml", "system/blockMeshDict", "given/blocks")
    problems.edit(folder / "problem.toml", '"blockMesh"', '{ run = "./mesher", role = "mesh" }')

    designs = ([0.1, 0.01], [0.1, 0.02], [0.12, 0.02])
    objectives = [problems.solve(folder, design).objective for design in designs]
    assert started.count("./mesher") == 2
    assert (
        objectives[2] == problems.solve(problems.channel(tmp_path, "plain"), designs[2]).objective
    )


def test_stages_run_in_order_round_the_steps(tmp_path):
    hooks = """
        import inspect

        from foamwright_service.casekit import stages

        def note(case, word):
            has_mesh = (case / "constant/polyMesh/points").exists()
            with (case / "order").open("a") as file:
                file.write(f"{word}:{has_mesh} ")

        @stages.solve
        def last(case, values): note(case, "solve")

        @stages.initial_fields
        def start(case, values): note(case, "fields")

        def mesh(case, values): note(case, "a helper, which nobody calls")

        @stages.mesh
        def cells(case, values): note(case, "mesh")

        @stages.geometry
        def wall(case, values): note(case, "geometry")

        def build(case, values): note(case, "build")
    """
    folder = problems.write(problems.channel(tmp_path), {"hooks.py": hooks})
    keys = 'python = "hooks.py"\nartefacts.order = "order"\nsteps ='
    problems.edit(folder / "problem.toml", "steps =", keys)
    order = problems.artefact(problems.solve(folder), "order", tmp_path).decode().split()
    assert order == ["build:False", "geometry:False", "mesh:False", "fields:True", "solve:True"]
