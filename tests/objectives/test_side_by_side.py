"""Operating points of one design use the slots that are idle, and give the same answer."""

import io
import tarfile

import pytest

from foamwright_service.processes.seats import Seats
from tests.support import problems, servers


def meeting(parent):
    """Each point waits until the other has begun, so the design ends only if they overlap."""
    toml = f"""
        openfoam = "none"
        case = "case"
        steps = ["./meet {{{{me}}}} {{{{other}}}} {parent}"]
        limits.wall_s = 60
        variables.x = {{ lower = 0, upper = 1 }}
        points.first = {{ me = "a", other = "b" }}
        points.second = {{ me = "b", other = "a" }}
        objective.minimise = "x"
    """
    script = """
        #!/bin/sh
        touch "$3/$1"
        until [ -e "$3/$2" ]; do sleep 0.05; done
    """
    return problems.write(parent / "meeting", {"problem.toml": toml, "case/meet": script})


@pytest.mark.parametrize("site", [servers.embedded, servers.cluster])
def test_points_overlap_on_a_worker_with_an_idle_slot(site, tmp_path, tmp_path_factory):
    folder = meeting(tmp_path_factory.mktemp("meeting"))
    with site(tmp_path, problems=[folder]) as running:
        [found] = running.gateway.finished(running.gateway.submit("meeting", [[0.5]]))
    assert (found["reason"], found["objective"]) == ("converged", 0.5)


def channel_at_three_flows(parent, middle):
    folder = problems.channel(parent)
    toml = folder / "problem.toml"
    problems.edit(toml, '"flow / height"', '"share * flow / height"')
    problems.edit(toml, '"pressure_drop + 10 * height"', '"mean(pressure_drop)"')
    problems.edit(toml, 'unit = "m²/s²"', "range = [0, 100]")
    points = f"low = {{ share = 0.5 }}\nmiddle = {{ share = {middle} }}\nhigh = {{ share = 1.5 }}"
    problems.extend(folder, f"\n[points]\n{points}\n")
    return folder


@pytest.mark.parametrize(("middle", "reason", "kept"), [(1, "converged", 3), (-1, "diverged", 2)])
def test_the_answer_does_not_depend_on_the_idle_slots(tmp_path, middle, reason, kept):
    folder = channel_at_three_flows(tmp_path, middle)
    together = problems.solve(folder, seats=Seats(2))
    in_turn = problems.solve(folder)
    assert together.reason == reason
    for name in ("reason", "evidence", "objectives", "outputs", "iterations"):
        assert getattr(together, name) == getattr(in_turn, name)
    packed = io.BytesIO(problems.artefact(together, "case.tar.gz", tmp_path))
    with tarfile.open(fileobj=packed) as case:
        assert sum(name.endswith("/log.simpleFoam") for name in case.getnames()) == kept


def test_points_share_the_mesh_of_their_design(tmp_path):
    outcome = problems.solve(channel_at_three_flows(tmp_path, 1), [0.1234, 0.01], seats=Seats(2))
    log = problems.artefact(outcome, "log", tmp_path).decode().splitlines()
    programs = [line for line in log if line.startswith("Exec ")]
    processes = [line for line in log if line.startswith("PID ")]
    meshers = [pid for name, pid in zip(programs, processes, strict=True) if "blockMesh" in name]
    assert (len(meshers), len(set(meshers))) == (3, 1)
