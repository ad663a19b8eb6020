"""The files that a case starts from, by their names from the folder where its steps begin."""

import posixpath
import re
from collections.abc import Iterable
from pathlib import Path

from foamwright_service.problems import selection, snapshot

ORIGINAL = re.compile(r"(.+?)\.orig(?=/|$)")
_RESTORES_FIELDS = re.compile(r"restore0Dir|0\.orig/?\"? +(\./)?0/?(\s|;|$)")


def layered(folder: Path, cases: Iterable[str]) -> dict[str, Path]:
    """From the snapshot in `folder`. Later cases lie on top, and neighbours are named by `../`."""
    files: dict[str, Path] = {}
    for case in cases:
        files |= snapshot.contents(folder / selection.location(case))
        for name, path in snapshot.contents(folder / selection.surroundings(case)).items():
            height, _, rest = name.partition("/")
            files["../" * int(height) + rest] = path
    return files


def start_folder(folder: Path, cases: Iterable[str]) -> str:
    """Where the case lies below the top of its files, so that its neighbours fit around it."""
    homes = snapshot.Manifest.of(folder).homes
    deepest = max((homes.get(case, "") for case in cases), key=_depth, default="")
    return re.sub(r"[^\w./+-]", "_", deepest) or "."


def _depth(path: str) -> int:
    return len(Path(path).parts)


def restored(files: dict[str, Path], code: str) -> dict[str, Path]:
    """`0.orig` stands for an absent `0`, unless the scripts, whose `code` is given, see to it.

    Where they do, a `0` is left from an earlier run.
    """
    restores_fields = bool(_RESTORES_FIELDS.search(code))
    result = dict(files)
    originals = {match[0] for match in map(ORIGINAL.match, files) if match}
    for original in originals:
        plain = original.removesuffix(".orig")
        base = posixpath.basename(original)
        if base == "0.orig" and restores_fields:
            result = {name: path for name, path in result.items() if not is_within(name, plain)}
        elif base not in code and not any(is_within(name, plain) for name in files):
            for name in [name for name in files if is_within(name, original)]:
                result[plain + name.removeprefix(original)] = result.pop(name)
    return result


def is_within(name: str, folder: str) -> bool:
    return name == folder or name.startswith(f"{folder}/")


def without_orig(name: str) -> str:
    return re.sub(r"\.orig(?=/|$)", "", name)


def included_file(name: str, written: str) -> str:
    """The file that `#include "written"` means in the file `name`."""
    case = re.sub(r"(^|/)(system|constant|[\d.]+(\.orig)?)/.*", "", name) or "."
    written = re.sub(r"^<(system|constant)>", r"<case>/\1", written)
    from_case = re.match(r"(<case>|\$\{?FOAM_CASE\}?)/(.*)", written)
    if from_case:
        return posixpath.normpath(posixpath.join(case, from_case[2]))
    return posixpath.normpath(posixpath.join(posixpath.dirname(name), written))
