"""The pictures that every OpenFOAM problem has."""

import numpy as np
import pytest
from matplotlib.collections import LineCollection, TriMesh
from matplotlib.figure import Figure

from foamwright_cases.esp.mesh import Block
from foamwright_service.casekit import Mesh
from foamwright_service.casekit.section import Section
from foamwright_service.pictures import flow, shapes
from tests.pictures.drawing import solved
from tests.shapes import bend


@pytest.fixture(scope="module")
def subject(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bend")
    return solved(bend.problem(folder), folder, bend.DESIGN)


def test_the_shape_is_the_solved_wall_over_the_baselines(subject):
    figure = Figure()
    shapes.shape.draw(figure, subject)
    _, baseline, _, design = figure.subfigs[0].axes[0].collections
    mesh = subject.case.mesh
    wall = mesh.points[mesh.faces.take(mesh.faces_of("corner")).vertices, :2]
    drawn = np.concatenate(design.get_segments())
    assert np.unique(drawn.round(9), axis=0) == pytest.approx(np.unique(wall.round(9), axis=0))
    x, y = np.concatenate(baseline.get_segments()).T
    assert np.all(np.isin(x.round(9), [0, 0.1]) | np.isin(y.round(9), [0, 0.1]))


def test_the_flow_shows_the_speed_and_the_pressure_at_the_inlet(subject):
    figure = Figure()
    flow.flow.draw(figure, subject)
    assert [axes.get_title("center") for axes in figure.axes] == ["speed, m/s", "pressure, m²/s²"]
    for axes, expected in zip(figure.axes, [1, subject.evaluation["objectives"][0]], strict=True):
        shading, walls = axes.collections
        assert isinstance(shading, TriMesh)
        assert isinstance(walls, LineCollection)
        at_inlet = shading._triangulation.x < -0.3999
        assert shading.get_array()[at_inlet].mean() == pytest.approx(expected, rel=0.06)


def test_a_section_of_a_sheared_cube_has_its_area_and_follows_a_field(tmp_path):
    line = np.linspace(0, 1, 7)
    points = np.stack(np.meshgrid(line, line, line, indexing="ij"), axis=-1)
    points[..., 0] += 0.5 * points[..., 2]
    Block(points).mesh.write(tmp_path)
    section = Section(Mesh.read(tmp_path), axis=0, position=0.25)
    triangles = section.triangles
    corners = np.column_stack([triangles.x, triangles.y])[triangles.triangles]
    assert abs(np.linalg.det(corners[:, 1:] - corners[:, :1])).sum() / 2 == pytest.approx(0.5)
    y_of_cells = np.tile(np.repeat((line[1:] + line[:-1]) / 2, 6), 6)
    is_inner = (triangles.x > 0.01) & (triangles.x < 0.99)
    assert section.at_points(y_of_cells)[is_inner] == pytest.approx(triangles.x[is_inner])
