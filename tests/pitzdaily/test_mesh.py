"""The NumPy mesher and the start field, on walls of every kind."""

import numpy as np
import pytest

from foamwright_cases.pitzdaily import mesh, region, start, wall
from foamwright_cases.pitzdaily.grid import base_grid, cross
from foamwright_cases.pitzdaily.profiles import Chart, gap
from foamwright_cases.pitzdaily.thinning import thinned
from tests.pitzdaily.designs import BEST, NARROW, RECORDED_DIVERGED


def awkward_designs():
    """Points near the polygon's edges and corners, where optimisers put them."""
    random = np.random.default_rng(5)
    points = [random.dirichlet(np.full(6, 0.15), 5) @ region.CORNERS for _ in range(24)]
    points += [np.full(5, corner) for corner in region.CORNERS]
    return [np.column_stack([each.real, each.imag]).ravel() for each in points]


@pytest.mark.parametrize("design", [BEST, NARROW, RECORDED_DIVERGED, *awkward_designs()])
@pytest.mark.parametrize("merged", [(1, 1), (3, 4)])
def test_cells_are_closed_fill_the_channel_and_start_with_a_finite_flow(merged, design):
    curve = wall.curve(np.array(design))
    made = mesh.generate(grid := thinned(curve, *merged), curve)

    first, second = made.points[made.ends]
    swept = cross(first, second) / 2
    enclosed = np.bincount(made.owner, swept)
    np.subtract.at(enclosed, made.neighbour, swept[: len(made.neighbour)])
    assert made.areas.min() > 0
    assert enclosed == pytest.approx(made.areas, rel=1e-6)
    assert (made.owner[: len(made.neighbour)] < made.neighbour).all()

    x = np.linspace(-0.0206, 0.29, 5000)
    floor, roof = gap(curve, x, x)
    assert made.areas.sum() == pytest.approx(np.trapezoid(roof - floor, x), rel=0.01)

    flow = Chart(grid, made, curve).flow(start.predict(curve))
    assert np.isfinite([flow.velocity, flow.pressure, flow.k, flow.epsilon]).all()
    assert min(flow.k.min(), flow.epsilon.min()) > 0


def test_a_wall_under_the_floor_leaves_the_base_grids_cells():
    below = np.linspace(-0.01, 0.287, 513) - 0.04j
    assert len(mesh.generate(base_grid(), below).areas) == 12_225


def test_thinning_drops_most_cells_but_none_at_the_lip():
    base, curve = base_grid(), wall.curve(np.array(BEST))
    assert np.array_equal(thinned(curve, 1, 1).points, base.points)
    coarse = thinned(curve, 3, 4)
    assert coarse.cells.sum() < base.cells.sum() / 2
    assert np.isin(base.points[np.abs(base.points) < 0.001], coarse.points).all()
