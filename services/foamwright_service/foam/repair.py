"""Mends the arithmetic of conda-forge's OpenFOAM v2412.

OpenFOAM promises the compiler that a field's result overlaps none of its operands, and then reuses
a temporary operand as the result. In this build, five vectorised kernels therefore read entries
that they have already overwritten. The worst is the transpose, which spoils the viscous stress of
any flow with a z-component.

The kernels are local to each file, so they cannot be replaced by preloading a library. We write
the loops of `scripts/kernels.s` over them instead. `repairs.json` pins each place, and each file's
checksum before and after.
"""

import fcntl
import hashlib
import json
import os
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from foamwright_service.errors import Unavailable

REPAIRS = Path(__file__).with_name("repairs.json")


def apply(prefix: Path) -> None:
    """Repairs the conda prefix, unless that has been done.

    One process at a time replaces whole files, and marks the prefix last. So a running solver keeps
    the files that it has open, and the next call finishes a repair that was interrupted.
    """
    pinned = REPAIRS.read_bytes()
    mark = prefix / f".repaired-{_checksum(pinned)[:8]}"
    if mark.exists():
        return
    repairs = json.loads(pinned)
    try:
        with (prefix / ".repair.lock").open("w") as turn:
            fcntl.flock(turn, fcntl.LOCK_EX)
            for name, repair in repairs["files"].items():
                _repair_file(prefix / name, repair, repairs["kernels"])
            mark.touch()
    except OSError as error:
        raise Unavailable(
            f"Could not repair the OpenFOAM in {prefix}: {error}. Run `foamwright setup` as a user "
            "who can write there, or set FOAMWRIGHT_CACHE_DIR to a folder of your own."
        ) from error


def _repair_file(file: Path, repair: Mapping[str, Any], kernels: Mapping[str, str]) -> None:
    content = bytearray(file.read_bytes())
    checksum = _checksum(content)
    if checksum == repair["after"]:
        return
    for place, name in repair["places"].items():
        offset = int(place)
        code = bytes.fromhex(kernels[name])
        content[offset : offset + len(code)] = code
    if checksum != repair["before"] or _checksum(content) != repair["after"]:
        raise Unavailable(
            f"{file} is not the file that conda-forge published for OpenFOAM v2412, so it cannot "
            "be repaired. Delete that installation, and run `foamwright setup`."
        )
    # A new file, because the old one may be a hard link into conda's cache of packages.
    draft = file.with_name(f".{file.name}.draft")
    with draft.open("wb") as output:
        output.write(content)
        output.flush()
        os.fsync(output.fileno())
    shutil.copymode(file, draft)
    draft.replace(file)


def _checksum(content: bytes | bytearray) -> str:
    return hashlib.sha256(content).hexdigest()
