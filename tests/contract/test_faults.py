"""Our own failures are retried, and never become a verdict or lose an evaluation."""

from tests.contract.gates import hooked
from tests.support import problems
from tests.support.processes import running_under, until


def test_a_fault_is_tried_three_times_and_never_cached(site, gateway, tmp_path):
    broken = tmp_path / "broken"
    broken.touch()
    hooked(
        site.shelf, "faulty", f'if os.path.exists("{broken}"): raise OSError("\\0 \\udc80 disk")'
    )
    [found] = gateway.evaluate("faulty", [[1]])
    assert (found["state"], found["feasible"], found["attempts"]) == ("failed", None, 3)
    assert "disk" in found["error"]
    broken.unlink()
    [again] = gateway.evaluate("faulty", [[1]])
    assert (again["objective"], again["cached"]) == (1, False)


def test_a_design_whose_slot_is_killed_is_run_again(site, gateway, tmp_path):
    once = f'if not (mark := pathlib.Path("{tmp_path}/mark")).exists():'
    hooked(site.shelf, "mortal", f"{once} mark.touch(), os.kill(os.getpid(), 9)")
    [found] = gateway.evaluate("mortal", [[7]])
    assert (found["objective"], found["attempts"], found["error"]) == (7, 2, None)


def test_a_case_that_fills_the_disk_is_a_fault_and_its_space_comes_back(site, gateway):
    toml = """
        openfoam = "none"
        case = "case"
        steps = [{ run = "./write {{x}}", role = "mesh" }]
        limits.disk_mb = 1
        variables.x = { lower = 0, upper = 1 }
        objective.minimise = "x"
    """
    script = "#!/bin/sh\nhead -c 2000000 /dev/zero > fields\nexit 1\n"
    problems.write(site.shelf / "writer", {"problem.toml": toml, "case/write": script})
    [found] = gateway.evaluate("writer", [[0.5]])
    assert (found["state"], found["feasible"]) == ("failed", None)
    assert "disk_mb" in found["error"]
    until(lambda: not any(site.scratch.glob("foamwright-*")))


def test_acknowledged_evaluations_survive_kill_9_of_the_gateway(site, gateway, gate):
    designs = gate.designs(5)
    sent = gateway.submit("gate", designs, key="survivor")
    gate.reached(designs[0])
    gateway.kill()
    if not site.workers:
        until(lambda: not running_under(site.scratch))
    gate.open(*designs)
    gateway.start()
    assert [[each["objective"]] for each in gateway.finished(sent)] == designs
    assert gateway.submit("gate", designs, key="survivor") == gateway.finished(sent)


def test_stopping_the_gateway_costs_a_running_design_no_attempt(site, gateway, gate):
    [design] = gate.designs(1)
    sent = gateway.submit("gate", [design])
    gate.reached(design)
    assert gateway.stop() == 0
    assert bool(running_under(site.scratch)) == bool(site.workers)
    gate.open(design)
    [found] = gateway.start().finished(sent)
    assert (found["state"], found["attempts"]) == ("done", 1)
