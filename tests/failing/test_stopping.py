"""Every output has settled when a steady run ends, on real OpenFOAM."""

import pytest

from tests.failing.cases import build
from tests.support.openfoam import run, tutorial
from tests.support.problems import edit, extend, solve, write

DESIGN = [0.1, 0.01]
SUM_OF_FLUX = "operation sum; fields (phi); writeFields false;"
RIGHT = pytest.approx(2.410, 5e-3)


@pytest.fixture
def slow(tmp_path):
    return build("output-still-moving", tmp_path)


def test_output_that_hardly_moves_the_objective_settles_too(slow):
    outcome = solve(slow, DESIGN)
    assert outcome.outputs["pressure_drop"] == RIGHT
    assert outcome.iterations < 2000


@pytest.mark.parametrize("stop", ["true", "false"])
def test_run_goes_on_past_residual_targets_that_are_too_loose(slow, stop):
    targets = 'residualControl { p 1e-1; "(U|k)" 1e-1; }'
    edit(slow / "case/system/fvSolution", "consistent no;", f"consistent no; {targets}")
    extend(slow, f"\n[convergence]\nstop = {stop}")
    outcome = solve(slow, DESIGN)
    assert outcome.outputs["pressure_drop"] == RIGHT
    assert outcome.iterations < 2000


def test_run_to_its_own_end_waits_for_tight_residual_targets(slow):
    early = solve(slow, DESIGN)
    edit(slow / "case/system/fvSolution", "no;", "no; residualControl { U 1e-7; }")
    extend(slow, "\n[convergence]\nstop = false")
    assert early.iterations < solve(slow, DESIGN).iterations < 6000


def test_steady_run_that_its_own_control_ends_is_judged_on_its_outputs(slow):
    condition = "type equationInitialResidual; fields (p); mode minimum; value 1e-1;"
    guard = (
        f"type runTimeControl; libs (utilityFunctionObjects); conditions {{ c {{ {condition} }} }}"
    )
    control = slow / "case/system/controlDict"
    control.write_text(control.read_text() + f"functions {{ guard {{ {guard} }} }}")
    extend(slow, "\n[convergence]\nstop = false")
    outcome = solve(slow, DESIGN)
    assert outcome.reason == "not_converged"
    assert "runTimeControl" in outcome.evidence
    edit(control, "1e-1", "1e-6")
    assert solve(slow, DESIGN).outputs["pressure_drop"] == RIGHT


def test_output_that_the_case_writes_rarely_is_followed_in_every_iteration(slow):
    """Its field comes from another function object, which would hold it still in between."""
    control = slow / "case/system/controlDict"
    rarely = "executeControl timeStep; executeInterval 500; writeControl writeTime;"
    supplier = f"size {{ type mag; libs (fieldFunctionObjects); field p; {rarely} }}"
    edit(control, "functions\n{", f"functions\n{{ {supplier}")
    edit(control, "(p);", "(mag(p)); writeControl writeTime;")
    outcome = solve(slow, DESIGN)
    assert outcome.outputs["pressure_drop"] == RIGHT
    assert outcome.iterations < 2000


def test_output_of_a_later_step_is_followed_in_the_solver(slow):
    function = "patchAverage(name=inlet,p)"
    edit(slow / "problem.toml", '"simpleFoam"', f'"simpleFoam", "postProcess -func {function}"')
    edit(slow / "problem.toml", "inletPressure", function)
    assert solve(slow, DESIGN).outputs["pressure_drop"] == RIGHT


def test_output_that_only_a_script_writes_is_not_cut_short_by_loose_residual_targets(slow):
    script = """#!/bin/sh
        mkdir -p postProcessing/own/0
        tail -n 1 postProcessing/inletPressure/0/*.dat > postProcessing/own/0/own.dat"""
    write(slow, {"case/summarise": script})
    edit(slow / "problem.toml", '"simpleFoam"', '"simpleFoam", "./summarise"')
    edit(slow / "problem.toml", "inletPressure", "own")
    edit(slow / "case/system/controlDict", "endTime 6000", "endTime 100")
    assert "written only once" in solve(slow, DESIGN).evidence
    edit(slow / "case/system/controlDict", "endTime 100", "endTime 6000")
    edit(slow / "case/system/fvSolution", "no;", "no; residualControl { U 1e-1; }")
    assert solve(slow, DESIGN).outputs["pressure_drop"] == RIGHT


def test_lift_of_a_symmetric_channel_settles_as_zero(tmp_path):
    folder = build("forces-column", tmp_path)
    drag_alone = solve(folder, [0.1])
    lift = '[outputs.lift]\nfunction = "load"\nfile = "force.dat"\ncolumn = "total_y"'
    extend(folder, f'{lift}\n[outputs.ratio]\nexpression = "lift / drag"')
    outcome = solve(folder, [0.1])
    assert abs(outcome.outputs["ratio"]) < 1e-5
    assert outcome.iterations < 2 * drag_alone.iterations


def test_oscillating_run_says_so_and_its_mean_can_be_scored(slow):
    swinging = "uniformFixedValue; uniformValue { type sine; frequency 0.025; amplitude 0.01;"
    inlet = f"{{ type {swinging} scale (0.1 0 0); level (0.1 0 0); }} value uniform (1 0 0); }}"
    edit(slow / "case/0/U", "{ type fixedValue; value uniform (1 0 0); }", inlet)
    edit(slow / "case/system/controlDict", "endTime 6000", "endTime 800")
    edit(slow / "case/system/fvSolution", "U 0.3", "U 0.7")
    outcome = solve(slow, DESIGN)
    assert outcome.reason == "not_converged"
    assert "oscillating by ±" in outcome.evidence
    assert "every 40 iterations" in outcome.evidence
    edit(slow / "case/system/controlDict", "endTime 800", "endTime 4000")
    edit(slow / "problem.toml", '"inletPressure"', '"inletPressure", over = "mean", start = 400')
    assert solve(slow, DESIGN).outputs["pressure_drop"] == pytest.approx(2.41, 0.02)


@pytest.mark.parametrize("option", ["", "-withFunctionObjects"])
def test_potential_flow_needs_no_iterations(tmp_path, option):
    folder = build("forces-column", tmp_path)
    system = folder / "case/system"
    flux = "type surfaceFieldValue; libs (fieldFunctionObjects); regionType patch; name outlet;"
    edit(system / "controlDict", "load {", f"out {{ {flux} {SUM_OF_FLUX} }} load {{ enabled no;")
    edit(system / "fvSolution", '"p.*"', '"(p|Phi)"')
    edit(system / "fvSolution", "relTol 0.01", "relTol 0")
    edit(
        folder / "problem.toml",
        '"simpleFoam"',
        f'{{ run = "potentialFoam -writephi {option}", role = "solve" }}',
    )
    edit(folder / "problem.toml", '"load", file = "force.dat", column = "total_x"', '"out"')
    assert solve(folder, [0.1]).objective == pytest.approx(0.1 * 0.1 * 0.01, 1e-4)


def test_conduction_has_converged_after_two_iterations(tmp_path):
    folder = build("probe-outside-mesh", tmp_path)
    case = folder / "case"
    inlet = "inlet { type fixedValue; value uniform 1; }"
    write(case, {"0/T": (case / "0/p").read_text().replace("inlet { type zeroGradient; }", inlet)})
    edit(case / "constant/transportProperties", "nu ", "DT ")
    edit(case / "system/fvSolution", '"p.*"', "T")
    edit(case / "system/fvSolution", "relTol 0.01", "relTol 0")
    edit(case / "system/controlDict", "(p)", "(T)")
    edit(case / "system/controlDict", "endTime 400", "endTime 2")
    edit(folder / "problem.toml", "simpleFoam", "laplacianFoam")
    assert solve(folder, [0.1]).objective == pytest.approx(1 - 7.5 / 24, 1e-4)


def test_circuit_board_is_not_converged_while_it_drifts(tmp_path):
    """From iteration 900 to 1,600 its mean speed is flat to 0.2%, and yet 2.7% out."""
    case = tutorial("heatTransfer/buoyantSimpleFoam/circuitBoardCooling", tmp_path)
    surfaces = "$WM_PROJECT_DIR/tutorials/resources/geometry/baffle[13]D.stl.gz"
    run(case, f"mkdir constant/triSurface; cp {surfaces} constant/triSurface")
    library = "libs (fieldFunctionObjects); writeFields false;"
    problem = f"""
        case = "circuitBoardCooling"
        steps = ["blockMesh", "createBaffles -overwrite", "buoyantSimpleFoam"]
        variables.end = {{ lower = 100, upper = 2500 }}
        outputs.speed = {{ function = "speed" }}
        objective.minimise = "speed"
        [entries."system/controlDict"]
        endTime = "{{{{end}}}}"
        "+functions/size" = "{{ type mag; field U; {library} writeControl none; }}"
        "+functions/speed" = '''{{ type volFieldValue; operation volAverage; fields (mag(U));
            {library} }}'''
    """
    outcome = solve(write(tmp_path, {"problem.toml": problem}), [1000])
    assert (outcome.reason, outcome.iterations) == ("not_converged", 1000)
    assert "speed was still moving" in outcome.evidence
