"""The precipitator's shape, and where its 49 slots lie. x is along the flow, and z is up."""

import functools
from dataclasses import dataclass

import numpy as np

from .mesh import Block, Index

WIDTH = 2.9
HEIGHT = 9.0
LOUVRE_DEPTH = 0.6
# The hood's mouth is rounded this far to each side. Behind a sharp corner the separation wanders,
# and the objective then depends on the solver's relaxation by several percent.
_ROUNDING = 0.9
# Each is a plane of the mesh at every fidelity.
STATIONS = {
    "inlet": -1.5,
    "mouth": -_ROUNDING,
    "hood": 0.0,
    "vane_louvres": 1.5 - LOUVRE_DEPTH,
    "vane_ends": 1.5,
    "plates": 3.0,
    "plate_louvre_ends": 3.0 + LOUVRE_DEPTH,
    "casing": 4.5,
    "plane": 5.8,
    "screen": 9.0,
    "outlet_duct": 11.5,
    "outlet": 13.0,
}
_VANE_LEVELS = {"LBo1": 10, "LBo2": 13, "LBu1": 5}  # in sixteenths of the hood's height
_PLATES_IN_ROW = (16, 16, 8)
VANES = 3 * len(_VANE_LEVELS)


@dataclass(frozen=True)
class Slot:
    faces: Index
    louvre: Index  # the cells that an angled baffle fills
    is_high: bool


class Plant:
    """All that does not depend on the design, at one resolution.

    `along` counts the cells between each two stations. `across` is a multiple of 3, and `up` of 16.
    """

    def __init__(self, along: tuple[int, ...], across: int, up: int) -> None:
        at = dict(zip(STATIONS, np.cumsum([0, *along]).tolist(), strict=True))
        x = np.interp(np.arange(sum(along) + 1), list(at.values()), list(STATIONS.values()))
        bends = [STATIONS[name] for name in ("hood", "casing", "screen", "outlet_duct")]
        eased = np.where(abs(x) < _ROUNDING, (x + _ROUNDING) ** 2 / (4 * _ROUNDING), x)
        width = np.interp(eased, bends, [1.45, WIDTH, WIDTH, 1.45])[:, None, None]
        height = np.interp(eased, bends, [3.0, HEIGHT, HEIGHT, 3.0])[:, None, None]
        y = width * np.linspace(-0.5, 0.5, across + 1)[:, None]
        z = height * np.linspace(-0.5, 0.5, up + 1)
        block = Block(np.stack(np.broadcast_arrays(x[:, None, None], y, z), axis=-1))
        self.block = block
        self.louvre_cells = at["plate_louvre_ends"] - at["plates"]
        self.plane = block.above[0][at["plane"] - 1].ravel()
        self.screen = block.above[0][at["screen"] - 1].ravel()
        self.collector = block.cells[at["plane"] : at["screen"]].ravel()

        rows = [slice(row * across // 3, (row + 1) * across // 3) for row in range(3)]
        self.slots: dict[str, Slot] = {}
        for name, level in _VANE_LEVELS.items():
            k = level * up // 16
            layers = slice(k - up // 16, k + up // 16)
            for number, row in enumerate(rows):
                faces = block.above[2][at["hood"] : at["vane_ends"], row, k - 1]
                cells = block.cells[at["vane_louvres"] : at["vane_ends"], row, layers]
                self.slots[f"{name}{number}"] = Slot(faces.ravel(), cells.ravel(), level > 8)
        for number, (row, count) in enumerate(zip(rows, _PLATES_IN_ROW, strict=True)):
            for level in range(count):
                span = slice(level * up // count, (level + 1) * up // count)
                faces = block.above[0][at["plates"] - 1, row, span]
                cells = block.cells[at["plates"] : at["plate_louvre_ends"], row, span]
                slot = Slot(faces.ravel(), cells.ravel(), 2 * level >= count)
                self.slots[f"Y{number}Z{level:02}"] = slot


plant_at = functools.cache(Plant)
