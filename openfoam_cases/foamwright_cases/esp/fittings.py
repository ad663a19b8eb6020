"""What a design puts into the slots, and how OpenFOAM is told of it."""

import math
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from .mesh import Index
from .plant import LOUVRE_DEPTH, Plant

OPEN, BLOCKED, ANGLED = 0, 1, 7
PLATE_LENGTH = 0.03
PLATES = {2: "plate146", 3: "plate99", 4: "plate66", 5: "plate44", 6: "plate28"}
# porousBafflePressure's I, per metre. The pressure drop is ½ I PLATE_LENGTH u².
INERTIA = dict(zip(PLATES.values(), (146.0, 99.0, 66.4, 44.0, 28.0), strict=True), screen=66.4)
LOUVRE_ANGLE = math.radians(30)
_SLIP_PAST_LOUVRE = 0.06  # the share of the flow across its blades that comes through
_COLLECTOR_RESISTANCE = 4.0  # Forchheimer's f across the collecting plates, per metre


@dataclass(frozen=True)
class Fittings:
    blocked: Index
    permeable: Mapping[str, Index]  # faces: of the plates, the screen and the measuring plane
    zones: Mapping[str, Index]  # cells

    @classmethod
    def of(cls, plant: Plant, options: Mapping[str, int]) -> Self:
        blocked = [np.empty(0, np.int32)]
        permeable = defaultdict(list, plane=[plant.plane], screen=[plant.screen])
        zones = defaultdict(list, collector=[plant.collector])
        for name, slot in plant.slots.items():
            if options[name] == BLOCKED:
                blocked.append(slot.faces)
            elif options[name] == ANGLED:
                zones["upwards" if slot.is_high else "downwards"].append(slot.louvre)
            elif options[name] != OPEN:
                permeable[PLATES[options[name]]].append(slot.faces)
        return cls(
            np.sort(np.concatenate(blocked)),
            {name: np.sort(np.concatenate(ids)) for name, ids in permeable.items()},
            {name: np.sort(np.concatenate(ids)) for name, ids in zones.items()},
        )

    def baffles_dictionary(self) -> str:
        """For createBaffles, which finds each set of faces in a zone of its name."""
        sides = {"blocked": ("name walls; type wall;",) * 2} if len(self.blocked) else {}
        for name in self.permeable:
            front, back = f"{name}_front", f"{name}_back"
            pair = "name {}; type cyclic; neighbourPatch {};"
            sides[name] = pair.format(front, back), pair.format(back, front)
        baffles = "".join(
            f"    {name} {{ type faceZone; zoneName {name}; "
            f"patches {{ master {{ {master} }} slave {{ {slave} }} }} }}\n"
            for name, (master, slave) in sides.items()
        )
        return f"internalFacesOnly true;\nnoFields true;\nbaffles\n{{\n{baffles}}}\n"

    def sources_dictionary(self, louvre_cells: int) -> str:
        """fvOptions. An angled baffle resists only the flow across its blades.

        With upwinding, each of its `louvre_cells` divides that flow by 1 + ½ f Δx cos θ.
        """
        cos, sin = math.cos(LOUVRE_ANGLE), math.sin(LOUVRE_ANGLE)
        step = LOUVRE_DEPTH / louvre_cells
        across = (_SLIP_PAST_LOUVRE ** (-1 / louvre_cells) - 1) / (0.5 * step * cos)
        resistances = {
            "collector": (f"0 {_COLLECTOR_RESISTANCE} 0", "1 0 0"),
            "upwards": (f"0 0 {across:.6g}", f"{cos:.9f} 0 {sin:.9f}"),
            "downwards": (f"0 0 {across:.6g}", f"{cos:.9f} 0 {-sin:.9f}"),
        }
        return "".join(
            f"{name}\n{{\n    type explicitPorositySource;\n"
            f"    explicitPorositySourceCoeffs\n    {{\n"
            f"        selectionMode cellZone; cellZone {name};\n"
            f"        type DarcyForchheimer; d (0 0 0); f ({f});\n"
            f"        coordinateSystem {{ origin (0 0 0); e1 ({axis}); e2 (0 1 0); }}\n"
            "    }\n}\n"
            for name, (f, axis) in resistances.items()
            if name in self.zones
        )


def plate_conditions(name: str, relaxation: float) -> tuple[str, str]:
    """The pressure's boundary condition on the two sides of a plate.

    The jump is explicit, and feeds back on the flux in proportion to the loss coefficient. So it
    is relaxed in inverse proportion.
    """
    inertia = INERTIA[name]
    shared = (
        f"type porousBafflePressure; patchType cyclic; D 0; I {inertia}; "
        f"length {PLATE_LENGTH}; value uniform 0;"
    )
    relax = min(relaxation / (inertia * PLATE_LENGTH), 1)
    return f"{shared} relax {relax:.4g};", shared
