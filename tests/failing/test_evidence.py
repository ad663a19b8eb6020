"""A score needs the faces that its outputs read, and a transient run that reached its end."""

import pytest

from foamwright_service.errors import Fault
from tests.failing.cases import build
from tests.support.problems import edit, extend, solve, write

HEADER = "FoamFile { version 2.0; format ascii; class dictionary; object any; }"
INLET_PRESSURE = "functionObject inP; fields (areaAverage(inlet,p));"
MISSED = [0.01]
MESHED = [0.02]


@pytest.fixture
def pebble(tmp_path):
    return build("missing-patch-zero-drag", tmp_path)


def control(folder):
    return folder / "case/system/controlDict"


def test_body_that_the_mesher_missed_has_no_drag_at_all(pebble):
    outcome = solve(pebble, MISSED)
    assert (outcome.reason, outcome.objective) == ("bad_mesh", None)
    assert "no faces in the patch pebble" in outcome.evidence
    assert solve(pebble, MESHED).objective == pytest.approx(0.0806, 5e-3)


@pytest.mark.parametrize(
    "patches",
    ['("peb.*")', "(plates pebble)", "(bodies)", '("(plates|pebble)")', "$loaded", "(stones)"],
)
def test_missed_body_is_found_however_it_is_selected(pebble, patches):
    """The group `bodies` keeps its other member, and so does the second pattern."""
    system = pebble / "case/system"
    groups = "patchInfo { type wall; inGroups (bodies stones); }"
    edit(system / "snappyHexMeshDict", "level (1 1);", f"level (1 1); {groups}")
    edit(system / "blockMeshDict", "type wall;", "type wall; inGroups (bodies);")
    edit(control(pebble), "(pebble)", patches)
    edit(control(pebble), "functions", "loaded (pebble);\nfunctions")
    assert solve(pebble, MISSED).reason == "bad_mesh"


def test_missed_body_is_found_in_an_included_function_on_two_cores(pebble):
    text = control(pebble).read_text()
    function = text[text.index("type forces") : text.index("log false;")]
    control(pebble).write_text(text[: text.index("load {")] + "#includeFunc load\n}\n")
    parts = f"{HEADER} numberOfSubdomains 2; method simple; coeffs {{ n (2 1 1); }}"
    write(pebble, {"case/system/load": function, "case/system/decomposeParDict": parts})
    steps = '"decomposePar", { run = "simpleFoam", cores = 2 }'
    edit(pebble / "problem.toml", '"simpleFoam"', steps)
    assert solve(pebble, MISSED).reason == "bad_mesh"


def test_body_is_seen_in_collated_processor_files(pebble):
    parts = f"{HEADER} numberOfSubdomains 2; method simple; coeffs {{ n (2 1 1); }}"
    write(pebble, {"case/system/decomposeParDict": parts})
    meshing = '"decomposePar", { run = "snappyHexMesh -overwrite", cores = 2 }'
    steps = f'{meshing}, {{ run = "simpleFoam", cores = 2 }}'
    edit(pebble / "problem.toml", '"snappyHexMesh -overwrite", "checkMesh", "simpleFoam"', steps)
    extend(pebble, '[environment]\nFOAM_FILEHANDLER = "collated"')
    assert solve(pebble, MISSED).reason == "bad_mesh"
    with pytest.raises(Fault, match="simpleFoam"):  # The parts' fields lack the new patch.
        solve(pebble, MESHED)


def test_missed_body_is_found_when_a_script_is_itself_the_solver(pebble):
    programs = ["blockMesh", "snappyHexMesh -overwrite", "simpleFoam"]
    write(pebble, {"case/all": "#!/bin/sh\n" + "".join(f"$FOAM_APPBIN/{p}\n" for p in programs)})
    text = (pebble / "problem.toml").read_text()
    steps = text[text.index("steps") : text.index("[variables]")]
    edit(pebble / "problem.toml", steps, 'steps = [{ run = "./all", role = "solve" }]\n')
    assert solve(pebble, MISSED).reason == "bad_mesh"
    assert solve(pebble, MESHED).objective == pytest.approx(0.0806, 5e-3)


def test_misspelt_patch_is_the_cases_fault_but_a_spare_pattern_is_none(pebble):
    edit(control(pebble), "(pebble)", '(pebble "wing.*")')
    assert solve(pebble, MESHED).feasible
    edit(control(pebble), '"wing.*"', "paltes")
    with pytest.raises(Fault, match=r"reads the patch paltes.*Did you mean plates"):
        solve(pebble, MESHED)


@pytest.mark.parametrize(
    ("function", "zone"),
    [
        ("type volFieldValue; regionType cellZone;", "cellZoneSet; source setToCellZone; set c;"),
        (
            "type surfaceFieldValue; regionType faceZone;",
            "faceZoneSet; source setToFaceZone; faceSet f;",
        ),
    ],
)
def test_zone_that_a_design_leaves_empty_is_bad_mesh(tmp_path, function, zone):
    folder = build("forces-column", tmp_path)
    box = "box (0 0 0) (1 {{reach}} 1);"
    actions = f"""{HEADER} actions (
        {{ name c; action new; type cellSet; source boxToCell; {box} }}
        {{ name f; action new; type faceSet; source boxToFace;
            box (0.49 0 0) (0.51 {{{{reach}}}} 1); }}
        {{ name porous; action new; type {zone} }});"""
    write(folder, {"case/system/topoSetDict": actions})
    mean = "libs (fieldFunctionObjects); name porous; operation average; fields (p);"
    edit(control(folder), "load {", f"mean {{ {function} {mean} writeFields false; }} load {{")
    edit(folder / "problem.toml", '"blockMesh",', '"blockMesh", "topoSet",')
    extend(folder, '[derived]\nreach = "speed - 0.1"\n[outputs.mean]\nfunction = "mean"')
    assert "in the" in solve(folder, [0.1]).evidence
    assert solve(folder, [0.1]).reason == "bad_mesh"
    assert solve(folder, [0.2]).outputs["mean"] > 0


def test_geometry_that_swallows_location_in_mesh_is_bad_mesh(tmp_path):
    folder = build("location-inside-body", tmp_path)
    assert solve(folder, [0.025]).feasible
    # With a reference pressure, OpenFOAM would solve the inside of the body, and find no drag.
    for _ in range(2):
        outcome = solve(folder, [0.04])
        assert outcome.reason == "bad_mesh"
        assert "locationInMesh" in outcome.evidence
        edit(folder / "case/system/fvSolution", "SIMPLE {", "SIMPLE { pRefCell 0; pRefValue 0;")


def test_inside_of_a_body_in_a_closed_box_is_bad_mesh(tmp_path):
    folder = build("location-inside-body", tmp_path)
    edit(folder / "case/0/U", "fixedValue; value uniform (0.1 0 0);", "noSlip;")
    edit(folder / "case/0/p", "fixedValue", "zeroGradient")
    assert solve(folder, [0.04]).reason == "bad_mesh"


def test_body_that_blocks_the_passage_is_bad_mesh(pebble):
    edit(pebble / "problem.toml", "upper = 0.045", "upper = 0.2")
    outcome = solve(pebble, [0.15])
    assert outcome.reason == "bad_mesh"
    assert "no faces on inlet" in outcome.evidence


def test_transient_run_that_its_own_guard_ends_is_infeasible(tmp_path):
    outcome = solve(build("transient-cut-short", tmp_path), [4])
    assert (outcome.reason, outcome.objective) == ("diverged", None)
    assert "(minTimeStep: tiny) ended it at t = 0.0148" in outcome.evidence


@pytest.mark.parametrize(
    ("condition", "reason"),
    [
        ("type maxDuration; duration 0.1;", "not_converged"),
        (
            f"type minMax; {INLET_PRESSURE} mode minimum; value 1e9;",
            "not_converged",
        ),
        ("type minTimeStep; minValue 1; } } satisfiedAction abort; unused { unused {", "diverged"),
    ],
)
def test_transient_run_that_is_ended_in_any_other_way_is_infeasible(tmp_path, condition, reason):
    folder = build("transient-cut-short", tmp_path)
    edit(control(folder), "type minTimeStep; minValue 0.01;", condition)
    outcome = solve(folder, [0.2])
    assert outcome.reason == reason
    assert " of 3" in outcome.evidence


def test_transient_run_may_be_ended_once_its_mean_has_settled(tmp_path):
    folder = build("transient-cut-short", tmp_path)
    edit(folder / "problem.toml", ', over = "mean"', "")
    edit(control(folder), "endTime 3;", "endTime 30;")
    edit(control(folder), "minValue 0.01", "minValue 0")
    whole = solve(folder, [0.2])
    settled = f"type average; {INLET_PRESSURE} tolerance 1e-8;"
    edit(control(folder), "type minTimeStep; minValue 0;", f"{settled} window 1; windowType exact;")
    outcome = solve(folder, [0.2])
    assert outcome.iterations < whole.iterations
    assert outcome.objective == pytest.approx(whole.objective, 5e-3)


def test_the_case_says_whether_it_is_transient(tmp_path):
    outcome = solve(build("transient-undeclared", tmp_path), [0.1])
    assert outcome.outputs["pressure_drop"] == pytest.approx(4.774, 5e-3)
    assert outcome.iterations == 1000


def test_steady_case_must_settle_even_if_it_is_declared_transient(tmp_path):
    folder = build("output-still-moving", tmp_path)
    edit(control(folder), "endTime 6000", "endTime 60")
    extend(folder, "\n[convergence]\ntransient = true")
    assert solve(folder, [0.1, 0.01]).reason == "not_converged"


def test_end_time_is_the_one_that_the_solver_reads(tmp_path):
    folder = build("transient-undeclared", tmp_path)
    by_program = "_pimpleFoam 0.1; _blockMesh 1; _foamDictionary 9; endTime ${_${FOAM_EXECUTABLE}};"
    edit(control(folder), "endTime 20;", by_program)
    assert "reached its end time, 0.1," in solve(folder, [0.1]).evidence
