"""Stronger under-relaxation in the few cells where SIMPLEC's long steps do harm.

OpenFOAM has no local relaxation factor, but a porous zone that resists only along z is one. It
exerts no force on a plane flow, because its resistance goes into the matrix's diagonal and comes
out again as a source.
"""

from pathlib import Path

import numpy as np

from foamwright_service.casekit import foamfile, write_zones

from .grid import Points
from .mesh import Mesh
from .wall import has_low_step

VISCOSITY = 1e-5
LIP = 0.0005 - 0.0002j
LIP_RADIUS = 0.0015
# In 1/s: about 0.4 of the rate at which the flow crosses a cell, as the published 0.7 gives.
RATES = {"lip": 4000, "outlet": 700}


def write(mesh: Mesh, wall: Points, folder: Path) -> None:
    """Write `fvOptions` and its cell zones into a case's `constant` folder."""
    # The pressure's level is set at the outlet, and would otherwise creep for 50 iterations.
    zones = {"outlet": np.sort(mesh.owner[mesh.patches["outlet"]])}
    # The eddy behind a step of one or two cells oscillates for ever. A taller step's does not,
    # until it is damped.
    if has_low_step(wall):
        zones["lip"] = np.flatnonzero(np.abs(mesh.centres - LIP) < LIP_RADIUS)
    write_zones(folder / "polyMesh/cellZones", zones)
    sources = [
        f"{name} {{ type explicitPorositySource; explicitPorositySourceCoeffs {{ "
        f"selectionMode cellZone; cellZone {name}; type DarcyForchheimer; "
        f"d (0 0 {RATES[name] / VISCOSITY:g}); f (0 0 0); "
        "coordinateSystem { origin (0 0 0); e1 (1 0 0); e2 (0 1 0); } } }\n"
        for name in zones
    ]
    foamfile.write(folder / "fvOptions", "dictionary", "".join(sources).encode())
