"""The text that tells OpenFOAM of a design's fittings."""

import math

from .fittings import INERTIA, PLATE_LENGTH, Fittings
from .mesh import cyclic_pair
from .plant import LOUVRE_DEPTH

LOUVRE_ANGLE = math.radians(30)
_SLIP_PAST_LOUVRE = 0.05  # the share of the flow across its blades that comes through
_COLLECTOR_RESISTANCE = 4.0  # Forchheimer's f across the collecting plates, per metre


def baffles(fittings: Fittings) -> str:
    """createBafflesDict, which finds each set of faces in a zone of its name."""
    sides = {"blocked": ["name walls; type wall;"] * 2} if len(fittings.blocked) else {}
    for name in fittings.permeable:
        sides[name] = [f"name {side}; {entries}" for side, entries in cyclic_pair(name).items()]
    listed = "".join(
        f"    {name} {{ type faceZone; zoneName {name}; "
        f"patches {{ master {{ {master} }} slave {{ {slave} }} }} }}\n"
        for name, (master, slave) in sides.items()
    )
    return f"internalFacesOnly true;\nnoFields true;\nbaffles\n{{\n{listed}}}\n"


def pressure_jumps(fittings: Fittings, relaxation: float) -> str:
    """The pressure's boundary conditions at the plates.

    A jump lags by an iteration, and feeds back on the flux in proportion to the loss coefficient.
    So it is relaxed in inverse proportion.
    """
    listed = "".join(
        f"    {side} {{ type porousBafflePressure; patchType cyclic; D 0; I {INERTIA[name]}; "
        f"length {PLATE_LENGTH}; relax {min(relaxation / INERTIA[name] / PLATE_LENGTH, 1):.4g}; "
        "value uniform 0; }\n"
        for name in fittings.plates
        for side in cyclic_pair(name)
    )
    return f"\nboundaryField\n{{\n{listed}}}\n"


def resistances(fittings: Fittings) -> str:
    """fvOptions. An angled baffle resists only the flow across its blades.

    With upwinding, each of its cells divides that flow by 1 + ½ f Δx cos θ.
    """
    cos = math.cos(LOUVRE_ANGLE)
    sin = math.sin(LOUVRE_ANGLE)
    cells = fittings.louvre_cells
    across = (_SLIP_PAST_LOUVRE ** (-1 / cells) - 1) / (0.5 * LOUVRE_DEPTH / cells * cos)
    zones = {
        "collector": (_forchheimer(0, _COLLECTOR_RESISTANCE, 0), 0.0),
        "upwards": (_forchheimer(0, 0, across), sin / cos),
        "downwards": (_forchheimer(0, 0, across), -sin / cos),
    }
    return "".join(_source(name, name, *zones[name]) for name in fittings.porous)


def damping(fittings: Fittings, strength: float) -> str:
    """More fvOptions: two that cancel, and so under-relax the cells beside the plates.

    OpenFOAM treats an isotropic Forchheimer drag of c|U|U as 3c implicit less 2c explicit. A power
    law takes c away again, which leaves 2c|U|(U − U_old): nothing, once the flow has converged.
    Until then it stands in for the implicit part that a pressure jump lacks, so the jumps can be
    relaxed several times less. 2c is `strength` / Δx.
    """
    f = strength * fittings.louvre_cells / LOUVRE_DEPTH
    drag = _source("damping", "damped", _forchheimer(f, f, f))
    thrust = _source("undoDamping", "damped", f"type powerLaw; C0 {-f / 2:.9g}; C1 2;")
    return drag + thrust


def _forchheimer(x: float, y: float, z: float) -> str:
    return f"type DarcyForchheimer; d (0 0 0); f ({x:.9g} {y:.9g} {z:.9g});"


def _source(name: str, zone: str, model: str, slope: float = 0.0) -> str:
    return (
        f"{name}\n{{\n    type explicitPorositySource;\n    explicitPorositySourceCoeffs\n    {{\n"
        f"        selectionMode cellZone; cellZone {zone};\n        {model}\n"
        f"        coordinateSystem {{ origin (0 0 0); e1 (1 0 {slope:.9g}); e2 (0 1 0); }}\n"
        "    }\n}\n"
    )
