"""What a design puts into the slots."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from .mesh import Index
from .plant import Plant

OPEN = 0
BLOCKED = 1
ANGLED = 7
PLATES = {2: "plate146", 3: "plate99", 4: "plate66", 5: "plate44", 6: "plate28"}
PLATE_LENGTH = 0.03
# porousBafflePressure's I, per metre. The kinematic pressure drop is ½ I PLATE_LENGTH u².
INERTIA = {
    "plate146": 146.0,
    "plate99": 99.0,
    "plate66": 66.4,
    "plate44": 44.0,
    "plate28": 28.0,
    "screen": 66.4,
}


@dataclass(frozen=True)
class Fittings:
    blocked: Index  # faces
    permeable: Mapping[str, Index]  # faces: of the plates, the screen and the measuring plane
    porous: Mapping[str, Index]  # cells: of the collector and the angled baffles
    louvre_cells: int  # how many cells deep an angled baffle is

    @classmethod
    def of(cls, plant: Plant, options: Mapping[str, int]) -> Self:
        blocked = [np.empty(0, np.int32)]
        permeable = defaultdict(list, plane=[plant.plane], screen=[plant.screen])
        porous = defaultdict(list, collector=[plant.collector])
        for name, slot in plant.slots.items():
            if options[name] == BLOCKED:
                blocked.append(slot.faces)
            elif options[name] == ANGLED:
                porous["upwards" if slot.is_high else "downwards"].append(slot.louvre)
            elif options[name] != OPEN:
                permeable[PLATES[options[name]]].append(slot.faces)
        return cls(
            np.sort(np.concatenate(blocked)),
            {name: np.sort(np.concatenate(ids)) for name, ids in permeable.items()},
            {name: np.sort(np.concatenate(ids)) for name, ids in porous.items()},
            plant.louvre_cells,
        )

    @property
    def plates(self) -> dict[str, Index]:
        """The permeable faces that resist the flow."""
        return {name: faces for name, faces in self.permeable.items() if name in INERTIA}
