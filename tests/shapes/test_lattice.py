"""The deformation itself, against what a B-spline must do."""

import numpy as np
import pytest

from foamwright_service.shapes.lattice import Lattice
from foamwright_service.shapes.spec import ShapeSpec

BOX = [[-2, -1, 0], [2, 1, 1]]


def lattice_of(**changes):
    table = {"patches": "wall", "box": BOX, "points": [6, 3, 2], "move": {"y": 1, "z": 1}}
    spec = ShapeSpec(**table | changes)
    return spec, Lattice(spec)


def random_movements(spec, lattice):
    controls = spec.controls("wall").values()
    distances = np.random.default_rng(0).uniform(-1, 1, len(controls))
    return lattice.movements(dict(zip(controls, distances, strict=True)))


@pytest.mark.parametrize("degree", [1, 2, 3])
def test_an_affine_movement_of_the_control_points_is_followed_exactly(degree):
    _, lattice = lattice_of(degree=degree)
    rng = np.random.default_rng(0)
    matrix, shift = rng.normal(size=(3, 3)), rng.normal(size=3)
    points = rng.uniform(*lattice.core, (50, 3))
    moved = lattice.displacement(points, lattice.control_points @ matrix + shift)
    assert moved == pytest.approx(points @ matrix + shift)


def test_nothing_moves_outside_the_box_and_a_wall_through_it_is_not_creased():
    spec, lattice = lattice_of()
    x = np.linspace(-3, 3, 60_001)
    line = np.column_stack([x, np.full_like(x, 0.2), np.full_like(x, 0.4)])
    moved = lattice.displacement(line, random_movements(spec, lattice))[:, 1]
    assert not moved[abs(x) >= 2].any()
    slope = np.gradient(moved, x)
    assert abs(np.diff(slope)).max() < 0.01 * abs(slope).max()


@pytest.mark.parametrize("symmetry", [["y"], ["y", "z"]])
def test_a_symmetric_lattice_mirrors_its_movement(symmetry):
    spec, lattice = lattice_of(symmetry=symmetry)
    movements = random_movements(spec, lattice)
    points = np.random.default_rng(1).uniform(*BOX, (50, 3))
    moved = lattice.displacement(points, movements)
    assert abs(moved).max() > 0.1
    for axis in map("xyz".index, symmetry):
        flip = np.where(np.arange(3) == axis, -1, 1)
        middle = np.mean(BOX, axis=0)
        mirrored = lattice.displacement(middle + flip * (points - middle), movements)
        assert mirrored == pytest.approx(flip * moved)


def test_variables_are_named_by_direction_and_point_and_can_be_held():
    spec, _ = lattice_of(points=[3, 1, 2], move={"z": 1}, held=["wall_z_1_*", "wall_z_3_2"])
    assert list(spec.controls("wall")) == ["wall_z_2_1", "wall_z_2_2", "wall_z_3_1"]
