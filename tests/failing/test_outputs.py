"""Forces by name, samples, labelled rows and probes, from real function objects."""

import numpy as np
import pytest

from foamwright_service.errors import Fault
from tests.failing.cases import build
from tests.support.problems import edit, extend, solve

LINE = "type uniform; axis x; start (0.1 0.05 0.005); end (0.9 0.05 0.005); nPoints 5;"
SAMPLING = "libs (sampling); writeControl writeTime; interpolationScheme cell; fields (p U);"


def with_outputs(tmp_path, functions, **outputs):
    folder = build("forces-column", tmp_path)
    edit(folder / "case/system/controlDict", "load {", f"{functions}\nload {{")
    lines = "".join(f"{name} = {{ {keys} }}\n" for name, keys in outputs.items())
    edit(folder / "problem.toml", "[outputs]\n", f"[outputs]\n{lines}")
    return folder


def test_force_columns_go_by_name(tmp_path):
    force = 'function = "load", file = "force.dat", column = '
    folder = with_outputs(tmp_path, "", total=force + '"total"', friction=force + '"viscous_x"')
    outputs = solve(folder, [0.1]).outputs
    assert outputs["drag"] == pytest.approx(0.12199932, 5e-3)
    assert outputs["total"] == pytest.approx([outputs["friction"], 0, 0], abs=1e-5)


def test_sampled_line_gives_its_values(tmp_path):
    folder = build("sampled-line", tmp_path)
    with pytest.raises(Fault, match=r"has 5 values.* They are \[0\.1"):
        solve(folder, [0.1])
    edit(folder / "problem.toml", 'minimise = "dp"', 'minimise = "dp[0]"')
    pressures = solve(folder, [0.1]).outputs["dp"]
    cell_centres = (np.array([2, 7, 12, 16, 21]) + 0.5) / 24
    assert pressures == pytest.approx(0.12 * (1 - cell_centres), abs=6e-3)


@pytest.mark.parametrize("style", ["raw", "vtk"])
def test_lines_and_surfaces_go_by_name_in_any_format(tmp_path, style):
    across = "type uniform; axis y; start (0.9 0.01 0.005); end (0.9 0.09 0.005); nPoints 3;"
    functions = f"""
        lines {{ type sets; {SAMPLING} setFormat {style};
            sets {{ mid {{ {LINE} }} across {{ {across} }} }} }}
        cuts {{ type surfaces; {SAMPLING} surfaceFormat {style};
            surfaces {{ in {{ type patch; patches (inlet); }}
                out {{ type patch; patches (outlet); }} }} }}
    """
    folder = with_outputs(
        tmp_path,
        functions,
        place='function = "lines", file = "mid_p_U.xy", column = "x"',
        profile='function = "lines", file = "across", column = "U", component = 0',
        all='function = "lines", file = "mid"',
        leaving='function = "cuts", file = "out", column = "U"',
        entering='function = "cuts", file = "p_in.raw"',
    )
    outputs = solve(folder, [0.1]).outputs
    assert outputs["place"] == pytest.approx([0.1, 0.3, 0.5, 0.7, 0.9])
    assert outputs["profile"][1] == pytest.approx(0.15, 0.03)
    assert np.shape(outputs["all"]) == (5, 4)
    assert np.mean(outputs["leaving"], axis=0) == pytest.approx([0.1, 0, 0], abs=1e-5)
    assert np.mean(outputs["entering"]) == pytest.approx(0.123334, 5e-3)


def test_sample_can_be_averaged_over_a_transient_run(tmp_path):
    folder = build("transient-cut-short", tmp_path)
    inlet = "surfaces { in { type patch; patches (inlet); } }"
    function = (
        f"cut {{ type surfaces; {SAMPLING} writeControl timeStep; surfaceFormat vtk; {inlet} }}"
    )
    edit(folder / "case/system/controlDict", "inP {", f"{function} inP {{")
    extend(folder, '[outputs.faces]\nfunction = "cut"\ncolumn = "p"\nover = "mean"')
    outputs = solve(folder, [0.2]).outputs
    assert np.mean(outputs["faces"]) == pytest.approx(outputs["dp"], 1e-4)


def test_table_with_a_row_for_each_field_or_patch(tmp_path):
    library = "libs (fieldFunctionObjects);"
    functions = f"""
        extremes {{ type fieldMinMax; {library} fields (p U); }}
        wall {{ type yPlus; {library} writeControl writeTime; }}"""
    extreme = 'function = "extremes", column = "max"'
    folder = with_outputs(
        tmp_path,
        functions,
        fastest=f'{extreme}, row = "U"',
        highest=f'{extreme}, row = "p"',
        both=extreme,
        y_plus='function = "wall", row = "plates", column = "average"',
    )
    outputs = solve(folder, [0.1]).outputs
    assert outputs["fastest"] == pytest.approx(0.15, 0.03)
    assert sorted(outputs["both"]) == sorted([outputs["fastest"], outputs["highest"]])
    assert outputs["y_plus"] == pytest.approx(0.1 / 24 * np.sqrt(6 * 0.1 / 0.1 / 1e-3), 0.03)
    edit(folder / "problem.toml", '"plates"', '"plate"')
    with pytest.raises(Fault, match=r"names the row plate.*Did you mean plates"):
        solve(folder, [0.1])


def test_probe_outside_the_mesh_is_a_fault(tmp_path):
    folder = build("probe-outside-mesh", tmp_path)
    with pytest.raises(Fault, match=r"Probe 0 \(0.3 0.07 0.005\), which is outside the mesh"):
        solve(folder)
    edit(folder / "case/system/controlDict", "((0.3", "((0.3 0.01 0.005) (0.3")
    edit(folder / "problem.toml", '"tap"', '"tap", column = 1')
    assert solve(folder).feasible
    edit(folder / "case/system/controlDict", "fields", "includeOutOfBounds false; fields")
    with pytest.raises(Fault, match="outside the mesh"):
        solve(folder)


@pytest.mark.parametrize(
    "function",
    [
        "type sets; setFormat raw; sets { a { type cloud; axis xyz; points ((5 5 5)); } }",
        "type surfaces; surfaceFormat raw; "
        "surfaces { a { type cuttingPlane; point (5 5 5); normal (1 0 0); } }",
    ],
)
def test_sample_outside_the_mesh_is_a_fault(tmp_path, function):
    folder = with_outputs(tmp_path, f"far {{ {function} {SAMPLING} }}", far='function = "far"')
    with pytest.raises(Fault, match="outside the mesh"):
        solve(folder, [0.1])
