"""Tells the two lines of OpenFOAM apart: openfoam.com's v2412, and the Foundation's 12."""

import re
from pathlib import Path

from foamwright_service.casekit import dictionary
from foamwright_service.errors import Fault

_FOUNDATION_VERSION = re.compile(r"\d{1,2}(\.\w+)*|dev")
_BANNER = re.compile(r"openfoam\.org.*?Version:\s+(\d{1,2}|dev)\s", re.DOTALL)
# Files that only the Foundation's releases read, and what openfoam.com's read in their place.
_RENAMED = {
    "momentumTransport": ["turbulenceProperties"],
    "physicalProperties": ["transportProperties", "thermophysicalProperties"],
}


def is_foundation(version: str) -> bool:
    return bool(_FOUNDATION_VERSION.fullmatch(version))


def require_suited(case: Path, version: str) -> None:
    """Raises Fault if the case is written for the Foundation's releases, and `version` is not."""
    control = case / "system/controlDict"
    if is_foundation(version) or not control.is_file():
        return
    text = control.read_text("latin-1")
    clue = _foundation_clue(case, text)
    if not clue:
        return
    banner = _BANNER.search(text[:1000])
    release = banner[1] if banner else "12"
    raise Fault(
        f"This case is written for the OpenFOAM Foundation's releases (openfoam.org), since {clue}."
        f" OpenFOAM {version} cannot run it. Install the release that it was written for, and name "
        f'it in problem.toml, as in openfoam = "{release}" and installation = '
        f'"/opt/openfoam{release}/etc/bashrc".'
    )


def _foundation_clue(case: Path, control: str) -> str | None:
    """A banner proves nothing, since many of the Foundation's older cases run on either."""
    application = dictionary.lookup(control, "application")
    if application in ("foamRun", "foamMultiRun"):
        return f"its application is {application}"
    for key in ("solver", "regionSolvers"):
        if not application and dictionary.lookup(control, key):
            return f"its controlDict names a `{key}` and no application"
    if application == "electrostaticFoam":  # which has physicalProperties in both lines
        return None
    for name, others in _RENAMED.items():
        for file in [*case.glob(f"constant/{name}"), *case.glob(f"constant/*/{name}")]:
            if not any(any(file.parent.glob(f"{other}*")) for other in others):
                return f"it has {file.relative_to(case)}"
    return None
