"""What the pictures show is what was solved."""

import numpy as np
import pytest
from matplotlib.colors import to_hex
from matplotlib.contour import ContourSet

from foamwright_cases.esp.plane import TARGET
from foamwright_service.catalogue import BUILT_IN
from foamwright_service.pictures import Case, Missing
from foamwright_service.pictures.convergence import history
from foamwright_service.pictures.plane import Plane
from tests.pictures.drawing import drawn, solved
from tests.support import problems

PITZDAILY, ESP = BUILT_IN / "pitzdaily", BUILT_IN / "esp"
OPEN_STEP = [0.0, -0.045, 0.01, -0.045, 0.1, -0.045, 0.15, -0.045, 0.2, -0.045]


@pytest.mark.parametrize("writing", ["ascii", "binary", "ascii; writeCompression on"])
def test_a_channels_fields_and_streamlines_are_poiseuilles(tmp_path, writing):
    folder = problems.channel(tmp_path)
    with (folder / "case/system/controlDict").open("a") as control:
        control.write(f"writeFormat {writing};\n")
    case = solved(folder, tmp_path, [0.1, 0.01]).case
    assert (case.folder / "constant/polyMesh/points.gz").exists() == ("Compression" in writing)

    x, y, _ = case.centres.T
    share = (y - case.points[:, 1].min()) / 0.1
    last = x > x.max() - 1e-9
    assert case.field("U")[last, 0] == pytest.approx(0.6 * (share * (1 - share))[last], abs=3e-3)
    plane = Plane(case)
    late = (plane.triangles.x > 0.8 * x.max()) & (plane.triangles.x < x.max())
    share = (plane.triangles.y[late] - plane.triangles.y.min()) / 0.1
    expected = 0.01 * (3 * share**2 - 2 * share**3)
    assert plane.stream_function()[late] == pytest.approx(expected, abs=1e-4)
    assert plane.at_points(x)[late] == pytest.approx(plane.triangles.x[late])
    with pytest.raises(Missing, match="/T"):
        case.field("T")


def test_start_fields_are_never_shown_as_the_flow():
    with pytest.raises(Missing, match="wrote no fields"):
        Case(problems.EXAMPLES / "channel/case").field("U")


def test_pitzdailys_flow_has_an_eddy_behind_an_open_step(tmp_path):
    subject = solved(PITZDAILY, tmp_path, OPEN_STEP, "coarse")
    axes = drawn(subject, "flow", PITZDAILY).axes[0]
    through, eddy = (each for each in axes.collections if isinstance(each, ContourSet))
    for share, path in zip(through.levels, through.get_paths(), strict=True):
        inlet, outlet = path.vertices[np.argsort(path.vertices[:, 0])[[0, -1]]]
        assert inlet == pytest.approx([-20.6, 25.4 * share], abs=0.3)  # the inflow is uniform
        assert outlet[0] == pytest.approx(290)
    x, y = np.concatenate([path.vertices for path in eddy.get_paths()]).T
    assert 0 < x.min() < x.max() < 220
    assert y.max() < 1


def test_a_history_ends_at_the_verdict_with_the_objective(tmp_path):
    subject = solved(PITZDAILY, tmp_path, fidelity="coarse")
    top, residuals = drawn(subject, "history").axes
    iterations, objective = subject.evaluation["iterations"], subject.evaluation["objective"]
    assert top.lines[0].get_xydata()[-1] == pytest.approx([iterations, objective])
    assert [text.get_text() for text in top.texts] == [f"converged at {iterations}"]
    assert {"Ux", "p", "k"} <= {line.get_label() for line in residuals.lines}


def test_a_history_has_the_objective_where_another_value_is_watched(tmp_path):
    problems.extend(folder := problems.channel(tmp_path), '[convergence]\nwatch = "pressure_drop"')
    subject = solved(folder, tmp_path)
    objective, watched, _ = drawn(subject, "history").axes
    assert objective.lines[0].get_ydata()[-1] == pytest.approx(subject.evaluation["objective"])
    assert watched.get_ylabel() == "pressure_drop, m²/s²"


def test_a_history_tells_a_mean_over_time_from_the_last_value(tmp_path):
    subject = solved(problems.EXAMPLES / "windbreak", tmp_path, [500])
    top, _wind, _residuals = drawn(subject, "history").axes
    (curve, level), labels = top.get_legend_handles_labels()
    objective = subject.evaluation["objective"]
    assert curve.get_ydata()[-1] > 2 * objective
    assert level.get_ydata() == [objective] * 2
    assert labels == ["at each step", f"reported,\n{objective:.5g}"]
    assert top.texts[0].get_text() == "converged at 10 s"


def calibrated_channel(parent):
    """Three operating points, whose setting a derived value needs."""
    toml = (folder := problems.channel(parent)) / "problem.toml"
    problems.edit(toml, '"flow / height"', '"load * flow / height"')
    problems.edit(toml, '[objective]\nminimise = "pressure_drop + 10 * height"', "")
    for load in (1, 2, 3):
        point = f"settings.load = {load}\ntargets.pressure_drop = 3\n"
        problems.extend(folder, f"[[objective.calibrate]]\n{point}")
    return folder


def test_a_calibration_is_drawn_at_its_last_operating_point(tmp_path):
    subject = solved(calibrated_channel(tmp_path), tmp_path, [0.1, 0.01])
    assert subject.values["speed"] == pytest.approx(0.3)
    assert subject.case.field("U")[:, 0].mean() == pytest.approx(0.3, rel=0.02)
    top, residuals = drawn(subject, "history").axes
    assert top.lines[1].get_ydata() == pytest.approx(subject.outputs["pressure_drop"][-1:])
    assert residuals.get_xlabel() == "iteration (operating point 3 of 3)"


def test_a_calibration_that_stops_before_a_later_solve_offers_no_history(tmp_path):
    toml = (folder := calibrated_channel(tmp_path)) / "problem.toml"
    problems.edit(
        toml, '"blockMesh",', '"blockMesh", { run = "test {{load}} = 1", role = "mesh" },'
    )
    subject = solved(folder, tmp_path, [0.1, 0.01])
    assert (subject.point, subject.values["load"], subject.case.folder.name) == (2, 2, "point2")
    assert subject.lacks(history) == "Its last run ended before the solver started. It is bad_mesh."


def test_a_history_can_be_drawn_whatever_a_diverging_run_reached(tmp_path):
    subject = solved(problems.channel(tmp_path), tmp_path)
    subject.evaluation.update(feasible=False, reason="diverged", evidence=r"$\frac{$ grew")
    values = np.array([1, 1, 2, -1e12, 1e300, np.inf, np.nan])
    steps = np.arange(1.0, 8)
    vars(subject)["history"] = {"iteration": steps, "time": steps, "y": values}
    subject.history.update({"residual_p": abs(values), "residual_$^$": 0 * steps + 1})
    figure = drawn(subject, "history")
    figure.draw_without_rendering()
    assert figure.axes[0].get_yscale() == "symlog"
    assert figure.axes[0].texts[0].get_text() == "diverged at 7"


def test_a_point_outside_the_region_is_marked(tmp_path):
    subject = solved(PITZDAILY, tmp_path, [0.28, 0.01, *OPEN_STEP[2:]])
    marks = {
        each.get_label(): each for each in drawn(subject, "wall", PITZDAILY).axes[0].collections
    }
    assert marks["outside"].get_offsets().tolist() == [[280, 10]]
    assert len(marks["control point"].get_offsets()) == 4


def test_the_esps_pictures_put_a_blockage_and_its_wake_in_the_same_corner(tmp_path):
    design = [0] * 9 + [2] * 10 + ["blocked"] * 6 + [2] * 24  # the top of row Y0
    subject = solved(ESP, tmp_path, design, "coarse")
    hood, vanes, plates, _ = drawn(subject, "slots", ESP).axes
    assert (len(vanes.patches), len(plates.patches)) == (9, 40)
    assert len(hood.patches) > 49
    colour = to_hex(plates.patches[10].get_facecolor())
    blocked = [each.get_xy() for each in plates.patches if to_hex(each.get_facecolor()) == colour]
    y, z = np.concatenate(blocked).T
    assert (len(blocked), y.max() < 0, z.min() > 0) == (6, True, True)

    velocity, target, *_ = drawn(subject, "plane", ESP).axes
    assert velocity.xaxis_inverted() == plates.xaxis_inverted()
    shown = velocity.images[0].get_array()
    assert shown[12:, :6].mean() < min(shown[12:, 12:].mean(), shown[:6, :6].mean())
    assert (target.images[0].get_array() == TARGET).all()

    speed = drawn(subject, "flow", ESP).axes[0].images[0].get_array()
    assert speed[len(speed) // 2, 0] == pytest.approx(7.92, rel=0.05)  # at the inlet
