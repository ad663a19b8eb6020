"""The region, the wall and its STL."""

import itertools

import numpy as np
import pytest
from scipy.interpolate import BSpline
from scipy.spatial import Delaunay
from stl import Mesh

from foamwright_cases.pitzdaily import region, wall
from foamwright_service.worker.attempt import run_attempt
from tests.pitzdaily.designs import BEST, NARROW, OUTSIDE, RANDOM

POLYGON = [
    (0, 0),
    (0.025, 0.01),
    (0.22, 0.014),
    (0.276, -0.0180675),
    (0.21, -0.05),
    (-0.002, -0.05),
]


def test_region_agrees_with_a_triangulation_of_the_published_polygon(pitzdaily):
    bounds = pitzdaily.variables.lower, pitzdaily.variables.upper
    designs = np.random.default_rng(0).uniform(*bounds, (20_000, 10))
    inside = (Delaunay(POLYGON).find_simplex(designs.reshape(-1, 5, 2)) >= 0).all(axis=1)
    assert np.array_equal(pitzdaily.admissible(designs), inside)
    assert inside.mean() == pytest.approx(0.32, abs=0.02)


def test_the_polygons_edges_are_inside_and_a_nanometre_beyond_is_not():
    start = np.array(POLYGON)
    edge = np.roll(start, -1, axis=0) - start
    on_edge = start + np.linspace(0, 1, 101)[:, None, None] * edge
    outward = edge[:, ::-1] * [-1, 1] / np.linalg.norm(edge, axis=1, keepdims=True)
    assert region.inside(on_edge).all()
    assert not region.inside(on_edge + 1e-9 * outward).any()


def test_a_design_outside_is_refused_by_its_point_with_no_solve(pitzdaily):
    outcome = run_attempt(pitzdaily, OUTSIDE)
    assert (outcome.reason, outcome.objective, outcome.cpu_s) == ("out_of_region", None, 0)
    assert "point 2, (0.286618, 0.00508879)" in outcome.evidence


def test_wall_approaches_the_cubic_b_spline_of_its_control_points():
    design = np.array([0.2, -0.03, 0.05, 0.005, 0.15, -0.045, 0.1, -0.01, 0.02, -0.02])
    control = [-0.01, 0, 0.02 - 0.02j, 0.05 + 0.005j, 0.1 - 0.01j, 0.15 - 0.045j, 0.2 - 0.03j]
    control += [0.276 - 0.0180675j, 0.287397 - 0.0168678j]
    # Mirroring a neighbour in each end makes the spline stop there.
    padded = [2 * control[0] - control[1], *control, 2 * control[-1] - control[-2]]
    limit = BSpline(np.arange(-3.0, 12), padded, 3)(np.linspace(0, 8, 513))
    assert np.abs(wall.curve(design) - limit).max() < 5e-6


@pytest.mark.parametrize("design", [BEST, NARROW, [0.1, -0.01] * 2 + [0.1, -0.02] * 3])
def test_any_order_of_the_points_is_the_same_wall(design):
    orders = itertools.permutations(np.reshape(design, (5, 2)))
    assert len({wall.curve(np.ravel(order)).tobytes() for order in orders}) == 1


def test_ribbon_has_the_benchmarks_opposed_normals(tmp_path):
    curve = wall.curve(np.array(RANDOM[0.226952]))
    wall.write_stl(curve, tmp_path / "wall.stl")
    ribbon = Mesh.from_file(tmp_path / "wall.stl")
    normals = ribbon.get_unit_normals()
    assert len(normals) == 1024
    assert np.allclose(normals[0::2], -normals[1::2], atol=1e-6)
    assert ribbon.areas.sum() == pytest.approx(0.1 * np.abs(np.diff(curve)).sum(), 1e-5)
