"""A problem with [shapes], from its file to its exported case."""

import numpy as np
import pytest
import stl

from foamwright_service.casekit import Case, foamfile
from foamwright_service.catalogue import load_problem
from foamwright_service.drafting import baselines
from foamwright_service.errors import Fault, ProblemError
from tests.shapes import bend
from tests.support import openfoam, problems


def surveyed(folder):
    baselines.survey(load_problem(folder), folder, designs=0)
    return folder


@pytest.fixture(scope="module")
def shaped(tmp_path_factory):
    return problems.solve(bend.problem(tmp_path_factory.mktemp("shaped")), bend.DESIGN)


def test_all_zeros_is_the_users_own_case_to_the_bit(tmp_path, shaped):
    own = bend.problem(tmp_path / "own", "variables.x = { lower = 0, upper = 1 }", shape="")
    problems.edit(own / "problem.toml", 'minimise = "pressure"', 'minimise = "pressure + 0 * x"')
    at_rest = bend.problem(tmp_path / "at rest")
    assert load_problem(at_rest).example == [0] * 8
    outcomes = [problems.solve(folder) for folder in (own, at_rest)]
    cases = [bend.unpacked(each, tmp_path / str(n)) for n, each in enumerate(outcomes)]
    assert len({foamfile.read(case / "constant/polyMesh/points") for case in cases}) == 1
    assert outcomes[0].objective == outcomes[1].objective != shaped.objective
    measures = [outcomes[1].outputs[f"corner_{each}"] for each in ("volume", "area")]
    assert measures == pytest.approx([0.001, 0.1])


@pytest.mark.parametrize("form", ["writeFormat binary;", "writeCompression on;", "decomposed"])
def test_the_form_of_the_mesh_does_not_change_the_answer(tmp_path, shaped, form):
    folder = bend.problem(tmp_path)
    if form == "decomposed":
        parallel = '"decomposePar", { run = "simpleFoam", cores = 2 }'
        problems.edit(folder / "problem.toml", '"simpleFoam"', parallel)
        (folder / "case/system/decomposeParDict").write_text(
            "FoamFile { format ascii; class dictionary; object decomposeParDict; }\n"
            "numberOfSubdomains 2; method simple; coeffs { n (2 1 1); }\n"
        )
    else:
        with (folder / "case/system/controlDict").open("a") as control:
            control.write(form)
    outcome = problems.solve(folder, bend.DESIGN)
    assert outcome.outputs == pytest.approx(shaped.outputs, rel=5e-3)
    assert outcome.outputs["corner_volume"] == pytest.approx(shaped.outputs["corner_volume"])
    assert Case(bend.unpacked(outcome, tmp_path)).is_decomposed == (form == "decomposed")


def test_the_exported_case_solves_by_hand_and_its_stl_is_the_meshs_wall(tmp_path, shaped):
    case = bend.unpacked(shaped, tmp_path)
    openfoam.run(case, "./Allrun")
    last_row = np.loadtxt(case / "postProcessing/inlet/0/surfaceFieldValue.dat")[-1]
    assert last_row[0] > shaped.iterations
    assert last_row[1] == pytest.approx(shaped.objective, rel=5e-3)

    (tmp_path / "corner.stl").write_bytes(problems.artefact(shaped, "corner.stl", tmp_path))
    corners = stl.Mesh.from_file(tmp_path / "corner.stl").vectors.reshape(-1, 3)
    mesh = Case(case).mesh
    wall = mesh.points[mesh.faces.take(mesh.faces_of("corner")).vertices]
    assert np.array_equal(np.unique(corners, axis=0), np.unique(wall.astype("f4"), axis=0))


@pytest.mark.parametrize(("share", "words"), [(1, "inside out"), (0.31, "The shape ")])
def test_a_spoilt_mesh_is_bad_mesh_before_the_solver(tmp_path, share, words):
    design = share * np.array([0, 0, 0, 0, 0.4, -0.3, 0.4, -0.3])
    design[2:4] = share * np.array([-0.4, 0.4])
    outcome = problems.solve(bend.problem(tmp_path), design.tolist())
    assert (outcome.reason, outcome.iterations) == ("bad_mesh", 0)
    assert words in outcome.evidence


@pytest.mark.parametrize(
    "top",
    [
        'constraints = ["corner_area <= 0.1"]',
        'objective.subject_to = ["corner_area <= 0.1", "pressure <= 99"]',
        'outputs.spare = "0.1 - corner_area"\nobjective.subject_to = ["spare >= 0"]',
    ],
)
def test_a_limit_on_the_geometry_costs_no_run(tmp_path, top):
    folder = bend.problem(tmp_path, top)
    designs = bend.random_designs(folder, 12, 0.05)
    with pytest.raises(ProblemError, match="foamwright shapes"):
        load_problem(folder).admissible(designs)
    allowed = load_problem(surveyed(folder)).admissible(designs)
    assert 0 < allowed.sum() < len(designs)
    refused = problems.solve(folder, designs[~allowed][0].tolist())
    assert (refused.reason, refused.cpu_s, refused.archive) == ("out_of_region", 0, None)
    solved = problems.solve(folder, designs[allowed][0].tolist())
    assert solved.feasible
    assert solved.outputs["corner_area"] <= 0.1


def test_a_limit_on_the_geometry_is_known_at_several_operating_points(tmp_path):
    top = """
        points = { slow = { speed = 0.5 }, fast = { speed = 1 } }
        entries."0/U"."boundaryField/inlet/value" = "uniform ({{speed}} 0 0)"
        objective.subject_to = ["corner_area[slow] <= 0.1"]
    """
    folder = bend.problem(tmp_path, top)
    problems.edit(folder / "problem.toml", 'minimise = "pressure"', 'minimise = "sum(pressure)"')
    allowed = load_problem(surveyed(folder)).admissible(bend.random_designs(folder, 12, 0.05))
    assert 0 < allowed.sum() < 12


def test_a_baseline_of_another_mesh_is_never_used(tmp_path):
    folder = surveyed(bend.problem(tmp_path))
    problems.edit(folder / "case/system/blockMeshDict", "0.6 0", "0.7 0")
    with pytest.raises(Fault, match=r"no longer the one.*foamwright shapes"):
        problems.solve(folder)
    assert problems.solve(surveyed(folder)).outputs["corner_area"] == pytest.approx(0.11)


def test_one_variable_can_have_a_range_of_its_own(tmp_path):
    top = "variables.corner_y_2_1 = { upper = 0.01 }\nvariables.k = { lower = 1, upper = 3 }"
    folder = bend.problem(tmp_path, top)
    problems.edit(folder / "problem.toml", 'minimise = "pressure"', 'minimise = "k * pressure"')
    problem = load_problem(folder)
    assert problem.example == [2] + [0] * 8
    assert problem.variables.upper.tolist() == [3, *[0.4] * 6, 0.01, 0.4]


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('["corner"]', '["korner"]', "no patch korner.*Choose from: inlet"),
        ('["corner"]', '["sides"]', "type empty"),
        ("[2, 2, 1]", "[2, 2, 2]", "one cell thick in z"),
        ("[[-0.35, -0.15, -1], [0.25, 0.45, 1]]", "[[5, 5, 5], [6, 6, 6]]", "holds none"),
        ("[-0.3, 0.4]", "[0.1, 0.4]", "must hold 0"),
        ("fade =", "fde =", "line 16.*Did you mean fade"),
        ("fade = 0.15", 'held = ["corner_z_*"]', "variables are corner_x_1_1"),
        ("fade = 0.15", "fade = 100", "none of it can move"),
        ('patches = ["corner"]', 'surface = "constant/corner.stl"', "no such file"),
    ],
)
def test_a_mistake_in_a_shape_is_explained(tmp_path, old, new, words):
    folder = bend.problem(tmp_path)
    problems.edit(folder / "problem.toml", old, new)
    with pytest.raises((Fault, ProblemError), match=words):
        problems.solve(folder)
