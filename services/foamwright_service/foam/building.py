"""The programs and libraries that a case's scripts compile with `wmake`.

They are built among the attempt's own files. In the user's folders, or in the installation where
conda-forge's build would put them, one design could run what another has compiled.
"""

import re
from collections.abc import Mapping
from pathlib import Path

_PROGRAM = re.compile(r"(?m)^EXE\s*=.*/([\w.+-]+)")


def environment_for(root: Path, environment: Mapping[str, str]) -> dict[str, str]:
    programs = root / "platforms/bin"
    libraries = root / "platforms/lib"
    searched = [str(libraries), environment.get("LD_LIBRARY_PATH")]
    return {
        **environment,
        "FOAM_USER_APPBIN": str(programs),
        "FOAM_USER_LIBBIN": str(libraries),
        "PATH": f"{programs}:{environment['PATH']}",
        "LD_LIBRARY_PATH": ":".join(filter(None, searched)),
    }


def programs_in(root: Path) -> set[str]:
    """The names of those that have their source under `root`."""
    recipes = (path.read_text("latin-1") for path in root.rglob("Make/files"))
    return {name for recipe in recipes for name in _PROGRAM.findall(recipe)}
