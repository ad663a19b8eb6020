"""Small problems, each an example of a way to get a wrong score or to blame the wrong party.

A folder under `problems` holds only the files that differ from its base case.
"""

import shutil
from pathlib import Path

from tests.support.problems import EXAMPLES

PROBLEMS = Path(__file__).with_name("problems")
ON_THE_CHANNEL = {"mesher-out-of-memory", "output-still-moving", "transient-undeclared"}
WHOLE = {"forces-column", "new-multi-region", "optimiser-repeats-failed-point", "rotating-frame-xz"}


def build(name, parent):
    """Writes the whole problem as `parent/name`, and returns that folder."""
    folder = parent / name
    if name not in WHOLE:
        base = EXAMPLES / "channel" if name in ON_THE_CHANNEL else PROBLEMS / "forces-column"
        shutil.copytree(base / "case", folder / "case")
    shutil.copytree(PROBLEMS / name, folder, dirs_exist_ok=True)
    if name == "empty-folder-dropped":
        (folder / "case/constant/triSurface").mkdir(exist_ok=True)  # Git keeps no empty folder.
    return folder
