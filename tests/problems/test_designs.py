import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from foamwright.errors import DesignError
from foamwright_service.catalogue import load_problem
from foamwright_service.errors import ProblemError
from tests.support.problems import edit, quick, write

TOML = """
    constraints = ["count * width <= 6"]
    case = "case"
    variables.width = { lower = -1, upper = 2 }
    variables.count = { kind = "integer", lower = 1, upper = 5 }
    variables.model = { options = ["laminar", "kEpsilon", "kOmega"] }
    derived.size = "[width, count, 0]"
    objective.minimise = "width"
    fidelities.coarse = {}
"""


@pytest.fixture(scope="module")
def problem(tmp_path_factory):
    files = {"problem.toml": TOML, "case/file": "{{ model }} {{count}} {{size}} ${{ width }}"}
    return load_problem(write(tmp_path_factory.mktemp("mixed"), files))


def key(problem, design, fidelity="standard", timeout_s=None):
    return problem.key(problem.canonical([design])[0], fidelity, timeout_s)


def test_designs_that_mean_the_same_share_a_key(problem):
    spellings = [[0, 2, 1], [-0.0, 2.4, " KEPSILON"], [0.0, 1.5, 0.5]]
    assert len({key(problem, design) for design in spellings}) == 1


@given(st.floats(-1, 1.9))
def test_key_covers_every_bit_the_fidelity_and_the_limit(problem, width):
    design, next_door = [width, 2, 1], [math.nextafter(width, 2), 2, 1]
    keys = [key(problem, design, "coarse"), key(problem, design, timeout_s=5)]
    assert len({key(problem, design), key(problem, next_door), *keys}) == 4


@pytest.mark.parametrize("value", [math.nan, math.inf, 10**400, True, None, "1", [1], 2.001])
def test_bad_value_is_named_with_its_bounds(problem, value):
    with pytest.raises(DesignError, match=r"width is .*from -1 to 2") as refusal:
        problem.canonical([[0, 1, 1], [value, 1, 1]])
    assert (refusal.value.index, refusal.value.variable) == (1, "width")


def test_unknown_option_is_answered_with_the_known_ones(problem):
    with pytest.raises(DesignError, match="one of laminar, kEpsilon, kOmega"):
        problem.canonical([[0, 1, '#include "x"']])


def test_constraints_see_the_rounded_design(problem):
    designs = problem.canonical([[2, 3.4, 0], [2, 3.6, 0]])
    assert problem.admissible(designs).tolist() == [True, False]
    assert problem.refusals(designs)[1] == "The design breaks the constraint count * width <= 6."


@pytest.mark.parametrize("total", ["x + y", "sum(x, y)", "sum([x, y])", "2 * mean([x, y])"])
def test_a_constraint_judges_each_design_alone(tmp_path, total):
    folder = quick(tmp_path)
    edit(folder / "problem.toml", "x + y", total)
    problem = load_problem(folder)
    assert problem.admissible(problem.canonical([[4, 4], [5, 4]])).tolist() == [True, False]


def test_values_reach_the_case_in_openfoams_spelling(problem, tmp_path):
    fidelity = problem.fidelities["standard"]
    design = problem.variables.numbered(problem.canonical([[0.1 + 0.2, 2.2, 2]])[0])
    fidelity.write_case(tmp_path, fidelity.values(design))
    assert (tmp_path / "file").read_text() == "kOmega 2 (0.30000000000000004 2 0) ${{ width }}"


def numbered(folder, text, options='["0.1", "0.2"]'):
    toml = f"""
        variables.x = {{ lower = 0, upper = 1 }}
        variables.nu = {{ options = {options} }}
        {text}
    """
    return load_problem(write(folder, {"problem.toml": toml}))


@pytest.mark.parametrize(
    "text",
    [
        'objective.minimise = "x * nu"',
        'objective.minimise = "x * [1, 2][nu] + nu"',
        'derived.twice = "2 * nu"\nobjective.minimise = "x * twice"',
        'constraints = ["nu < 0.15"]\nobjective.minimise = "x"',
    ],
)
def test_option_named_like_a_number_is_refused_in_arithmetic(tmp_path, text):
    with pytest.raises(ProblemError, match=r"0\.1 would count as 0.*\[0\.1, 0\.2\]\[nu\]"):
        numbered(tmp_path, text)


@pytest.mark.parametrize(
    ("options", "term", "value"),
    [('["0.1", "0.2"]', "[0.1, 0.2][nu]", 0.2), ('["0", "1"]', "nu", 1)],
)
def test_option_named_like_a_number_may_stand_for_its_value(tmp_path, options, term, value):
    problem = numbered(tmp_path, f'objective.minimise = "x * {term}"', options)
    assert problem.fidelities["standard"].objectives[0]({"x": 1, "nu": 1}) == value


def test_option_named_like_a_number_goes_into_a_step_by_name(tmp_path):
    problem = numbered(tmp_path, 'steps = ["echo {{nu}}"]\nobjective.minimise = "x"')
    standard = problem.fidelities["standard"]
    assert standard.command(standard.recipe.steps[0], {"x": 1, "nu": 1}) == ["echo", "0.2"]
