"""Keeps a fault in conda-forge's build of v2412 out of our answers.

The build transposes a tensor field wrongly when it does so in place: every second cell keeps its
zx entry. That spoils the viscous stress of any flow with a z-component, by tens of per cent in a
coarse channel. A cached gradient is never transposed in place, so we have it cached. OpenFOAM
caches nothing on a moving mesh, so there only flows in the x-y plane are sound.
"""

from pathlib import Path

from foamwright_service.casekit import dictionary
from foamwright_service.errors import Fault

_CACHE = r'cache { "grad\(U([.][[:alnum:]]+)?\)"; }'


def avoid(case: Path) -> None:
    for solution in case.glob("system/**/fvSolution"):
        with solution.open("a") as file:
            file.write(f"\n{_CACHE}\n")


def has_moving_mesh(case: Path) -> bool:
    return any(
        dictionary.lookup(path.read_text("latin-1"), "dynamicFvMesh") != "staticFvMesh"
        for path in case.glob("constant/**/dynamicMeshDict")
    )


def require_xy_plane(check_mesh_log: str) -> None:
    if "(non-empty) directions (1 1 0)" not in check_mesh_log:
        raise Fault(
            "conda-forge's OpenFOAM v2412 gets the viscous stress wrong on a moving mesh that is "
            "not flat in z. Install another build, and set `installation` in problem.toml to its "
            "etc/bashrc."
        )
