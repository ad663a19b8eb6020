"""The slots, the meshes and the measuring plane."""

import numpy as np
import pytest

from benchmarks.esp_variants import FOLDER, solve, to_convergence, variant
from foamwright_cases.esp import plane
from foamwright_cases.esp.hooks import plant_of
from foamwright_cases.esp.plant import HEIGHT, STATIONS, VANES, WIDTH

PUBLISHED_ORDER = [
    *"LBo10 LBo11 LBo12 LBo20 LBo21 LBo22 LBu10 LBu11 LBu12".split(),
    *(f"Y{row}Z{level:02}" for row, count in enumerate([16, 16, 8]) for level in range(count)),
]


def settings(fidelity):
    return variant(fidelity).fidelities[fidelity].recipe.settings


def test_reference_and_standard_share_a_mesh_of_at_least_20000_cells():
    assert plant_of(settings("reference")) is plant_of(settings("standard"))
    assert plant_of(settings("standard")).block.cells.size >= 20_000


@pytest.mark.parametrize("fidelity", ["standard", "coarse"])
def test_every_slot_is_resolved_and_the_plates_fill_the_hood(fidelity):
    plant = plant_of(settings(fidelity))
    assert list(plant.slots) == list(variant(fidelity).spec.variables) == PUBLISHED_ORDER
    slots = list(plant.slots.values())
    assert min(len(slot.faces) for slot in slots) >= 4
    for ids in ([slot.faces for slot in slots], [slot.louvre for slot in slots]):
        assert len(np.unique(np.concatenate(ids))) == sum(map(len, ids))
    wall = np.concatenate([slot.faces for slot in slots[VANES:]])
    assert len(wall) == plant.block.cells[0].size
    assert plant.block.mesh.points[plant.block.mesh.faces[wall], 0] == pytest.approx(3.0)


@pytest.mark.parametrize("fidelity", ["standard", "coarse"])
def test_shipped_start_fits_its_mesh(fidelity):
    """The start is a mean of solved flows, so each section of the hood carries the inflow."""
    start = np.load(FOLDER / settings(fidelity)["start"]).astype(float)
    block = plant_of(settings(fidelity)).block
    assert start.shape == (block.cells.size, 6)
    assert np.isfinite(start).all()
    corners = block.lattice[:, -1, -1]
    areas = (corners[1:, 1:] + corners[:-1, 1:]).prod(axis=1)
    flows = start[block.cells, 0].mean(axis=(1, 2)) * areas
    assert flows[corners[1:, 0] < STATIONS["plane"]] == pytest.approx(7.92 * 1.45 * 3, rel=0.02)


def test_our_baffles_give_the_flow_that_those_of_createbaffles_give():
    design = np.arange(49) % 8
    theirs = solve(to_convergence("reference", 5), design, "reference")
    problem = to_convergence("reference", 5, cut_baffles=True)
    chosen = problem.fidelities["reference"]
    chosen.recipe = chosen.recipe.model_copy(update={"steps": chosen.recipe.steps[1:]})
    ours = solve(problem, design, "reference")
    assert "case/log.createBaffles" in theirs.files.keys() - ours.files.keys()
    assert ours.velocities().shape == (5, 18, 18)
    assert ours.velocities() == pytest.approx(theirs.velocities(), abs=1e-4)


@pytest.mark.parametrize(("across", "up"), [(6, 32), (9, 48), (12, 64)])
def test_blocks_weigh_faces_by_the_area_they_share(across, up):
    velocity = np.random.default_rng(0).random((across, up))
    blocks = plane.block_velocities(velocity * WIDTH * HEIGHT / velocity.size)
    split = velocity.T.repeat(18, axis=0).repeat(18, axis=1)
    assert blocks == pytest.approx(split.reshape(18, up, 18, across).mean(axis=(1, 3)))


def test_target_rises_from_four_fifths_to_six_fifths_of_the_mean():
    assert plane.deviation(np.broadcast_to(plane.TARGET, (18, 18))) == 0
    slope, floor = np.polyfit((np.arange(18) + 0.5) / 18, plane.TARGET.ravel(), 1)
    assert (floor, floor + slope) == pytest.approx((0.8 * 1.32, 1.2 * 1.32))
