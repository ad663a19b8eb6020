"""Proves that a build of OpenFOAM gets its arithmetic right, before any answer comes from it.

The test solves two equal channels, one in the x-y plane and one in the x-z plane. A build with the
fault that `repair.py` describes gives them different pressures.
"""

import contextlib
import hashlib
import re
import shutil
import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path

from foamwright_service.errors import Fault, Unavailable
from foamwright_service.places import cache_dir

CASE = Path(__file__).with_name("self_test_case")
# A sound build agrees to 1e-12, and conda-forge's, unrepaired, is 80% out.
_TOLERANCE = 1e-4
_TIMEOUT_S = 300
_LIBRARIES = ["libOpenFOAM.so", "libfiniteVolume.so", "libincompressibleTurbulenceModels.so"]
_INTERNAL_FIELD = re.compile(r"internalField[^(]*\(([^)]*)\)")
_passed: set[str] = set()


def require_passed(environment: Mapping[str, str]) -> None:
    """Raises Unavailable for a faulty build. A pass is remembered until its files change."""
    identity = _identity(environment)
    record = cache_dir() / "self-tests" / identity
    if identity in _passed or record.exists():
        return
    difference = difference_between_planes(environment)
    if not difference <= _TOLERANCE:
        folder = Path(environment["WM_PROJECT_DIR"])
        raise Unavailable(
            f"The OpenFOAM in {folder} gets its arithmetic wrong: one flow, solved in the x-y and "
            f"in the x-z plane, gave pressures that differ by {difference:.1%}. {_remedy(folder)}"
        )
    _passed.add(identity)
    with contextlib.suppress(OSError):  # With a read-only cache, each process tests once.
        record.parent.mkdir(parents=True, exist_ok=True)
        record.touch()


def difference_between_planes(environment: Mapping[str, str]) -> float:
    """The largest difference between the two channels' pressures, over the largest pressure."""
    with tempfile.TemporaryDirectory(prefix="foamwright-self-test-") as folder:
        case = Path(folder, "case")
        shutil.copytree(CASE, case, copy_function=shutil.copyfile)
        for program in ("blockMesh", _solver(environment)):
            _run(program, case, environment)
        listed = _INTERNAL_FIELD.findall((case / "5/p").read_text())[0]
    pressures = [float(word) for word in listed.split()]
    half = len(pressures) // 2
    pairs = zip(pressures[:half], pressures[half:], strict=True)
    return max(abs(flat - upright) for flat, upright in pairs) / max(map(abs, pressures))


def _run(program: str, case: Path, environment: Mapping[str, str]) -> None:
    # OpenFOAM refuses a path that holds a space, which this name for the folder never does.
    place = {"PWD": "/proc/self/cwd", "HOME": "/proc/self/cwd", "LC_ALL": "C"}
    try:
        subprocess.run(
            [program],
            cwd=case,
            env={**environment, **place},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            timeout=_TIMEOUT_S,
            check=True,
        )
    except (OSError, subprocess.SubprocessError) as error:
        printed = getattr(error, "output", None) or b""
        ending = " ".join(printed[-400:].decode(errors="replace").split())
        raise Fault(
            f"The OpenFOAM in {environment['WM_PROJECT_DIR']} could not solve a small test case, "
            f"so its answers cannot be trusted. Check that {program} runs there. {error} {ending}"
        ) from error


def _solver(environment: Mapping[str, str]) -> str:
    return "foamRun" if shutil.which("foamRun", path=environment["PATH"]) else "simpleFoam"


def _identity(environment: Mapping[str, str]) -> str:
    """Changes when the build is moved, recompiled, upgraded or repaired."""
    solver = shutil.which(_solver(environment), path=environment["PATH"]) or ""
    libraries = Path(environment.get("FOAM_LIBBIN", ""))
    facts = [environment["WM_PROJECT_DIR"], environment.get("LD_LIBRARY_PATH", "")]
    for file in [Path(solver), *(libraries / name for name in _LIBRARIES)]:
        if file.is_file():
            status = file.stat()
            facts.append(f"{file} {status.st_size} {status.st_mtime_ns}")
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:32]


def _remedy(folder: Path) -> str:
    if (folder / "conda-meta").is_dir():
        remedy = f"Run `foamwright setup --repair {folder}` to mend it."
    else:
        remedy = "Compile it again with FOAM_EXTRA_CXXFLAGS=-D__restrict__= set."
    return (
        f"{remedy} Or use Foamwright's own v2412: start from a shell with no OpenFOAM sourced, and "
        "leave `installation` and `openfoam` out of problem.toml."
    )
