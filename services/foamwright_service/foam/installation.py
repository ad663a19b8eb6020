"""Which OpenFOAM to run, and the environment that it needs."""

import functools
import os
import platform
import re
import shutil
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from foamwright_service.errors import Unavailable
from foamwright_service.foam import conda, repair, self_test
from foamwright_service.problems.problem import Problem
from foamwright_service.problems.spec import Spec

VERSION = "v2412"
LOCK = Path(__file__).with_name("openfoam.lock")
SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin"
# Nothing else of a worker's environment, such as its tokens, may reach a case.
_NEEDED = re.compile(r"(WM|FOAM|MPI|OMPI|OPAL|UCX|FI)_\w+|PATH|LD_LIBRARY_PATH")


@dataclass(frozen=True)
class Installation:
    version: str
    environment: Mapping[str, str]
    rank_prefix: tuple[str, ...] = ()  # what mpirun must put before a program

    @property
    def folder(self) -> Path:
        return Path(self.environment["WM_PROJECT_DIR"])

    @property
    def tutorials(self) -> Path:
        return Path(self.environment.get("FOAM_TUTORIALS") or self.folder / "tutorials")


def require(problem: Problem) -> Installation | None:
    """The OpenFOAM that the problem names, proven sound, or None if the problem needs none."""
    return proven(named_in(problem.spec)) if problem.openfoam else None


def proven(found: Installation) -> Installation:
    """Repairs the installation if it is ours, and raises Unavailable if it fails the self-test."""
    if found.folder == conda.prefix_of(LOCK):
        repair.apply(found.folder)
    self_test.require_passed(found.environment)
    return found


def named_in(spec: Spec) -> Installation:
    """The version that the problem names, and never another."""
    found: Installation | None
    if spec.installation:
        found = from_script(Path(spec.installation).expanduser())
    elif _is_same(spec.openfoam, VERSION):
        found = default()
    else:
        found = _sourced()
    if found and _is_same(found.version, spec.openfoam):
        return found
    source = spec.installation or "the environment"
    instead = f"{source} gives {found.version}" if found else "none is sourced"
    raise Unavailable(
        f"Problem {spec.name} names OpenFOAM {spec.openfoam}, but {instead}. Source that version, "
        "or set `installation` in problem.toml to its etc/bashrc."
    )


def tutorials_for(spec: Spec) -> Path:
    """They are only files. So a gateway on ARM, which cannot run our OpenFOAM but whose workers
    can, fetches the same packages and reads the same tutorials."""
    names_ours = not spec.installation and _is_same(spec.openfoam, VERSION)
    if names_ours and not _runs_here() and not _sourced_default():
        return conda.install(LOCK) / "tutorials"
    return named_in(spec).tutorials


def is_ready() -> bool:
    """Whether `default` needs no download."""
    return _sourced_default() is not None or conda.is_installed(LOCK)


def default(on_progress: conda.OnProgress | None = None) -> Installation:
    """A sourced v2412 if there is one, or else conda-forge's, fetched and repaired on first use."""
    sourced = _sourced_default()
    if sourced:
        return sourced
    if not _runs_here():
        raise Unavailable(
            f"conda-forge has no OpenFOAM {VERSION} for {platform.system()} on "
            f"{platform.machine()}. On Linux, install it from openfoam.com and source its "
            "etc/bashrc. Otherwise use WSL 2 or the Docker cluster, or reach a Foamwright server "
            "on another machine with --url."
        )
    prefix = conda.install(LOCK, on_progress)
    repair.apply(prefix)
    return _in_conda_prefix(prefix)


@functools.cache
def from_script(script: Path) -> Installation:
    found = _described(_after_sourcing(script, {"PATH": SYSTEM_PATH})) if script.is_file() else None
    if not found:
        raise Unavailable(
            f"{script} does not set up OpenFOAM on this machine. Set `installation` in "
            "problem.toml to the etc/bashrc that you source."
        )
    return found


@functools.cache
def _in_conda_prefix(prefix: Path) -> Installation:
    start = {"CONDA_PREFIX": str(prefix), "PATH": f"{prefix}/bin:{SYSTEM_PATH}"}
    script = prefix / "etc/conda/activate.d/openfoam_activate.sh"
    found = _described(_after_sourcing(script, start))
    if not found:
        raise Unavailable(f"The OpenFOAM in {prefix} is damaged. Delete that folder and try again.")
    return found


def _runs_here() -> bool:
    """Whether this machine can run conda-forge's build."""
    return (platform.system(), platform.machine()) == ("Linux", "x86_64")


def _sourced() -> Installation | None:
    return _described(os.environ)


def _sourced_default() -> Installation | None:
    found = _sourced()
    return found if found and _is_same(found.version, VERSION) else None


def _described(variables: Mapping[str, str]) -> Installation | None:
    environment = {name: value for name, value in variables.items() if _NEEDED.fullmatch(name)}
    version = environment.get("WM_PROJECT_VERSION")
    folder = environment.get("WM_PROJECT_DIR")
    if not (version and folder and shutil.which("blockMesh", path=environment.get("PATH", ""))):
        return None
    if not (Path(folder) / "conda-meta").is_dir():
        return Installation(version, environment)
    # conda-forge's build names no compiler for a case's own code, and keeps its headers apart.
    # Without __restrict__, that code is compiled free of the fault that repair.py mends.
    for source in Path(folder).glob("include/OpenFOAM-*/src"):
        environment |= {
            "GXX": "g++",
            "MAKEFLAGS": f"LIB_SRC={source}",
            "LD_RUN_PATH": f"{folder}/lib",
            "FOAM_EXTRA_CXXFLAGS": "-D__restrict__=",
        }
    # Its programs also find the dummy MPI layer first, which suits serial runs: they start sooner.
    layers = ":".join(map(str, Path(folder).glob("lib/mpich*/libPstream.so")))
    return Installation(version, environment, ("env", f"LD_PRELOAD={layers}"))


def _after_sourcing(script: Path, start: dict[str, str]) -> dict[str, str]:
    # The script is $0, because OpenFOAM's bashrc would take any argument for a setting.
    shell = ["bash", "-c", '. "$0" >/dev/null 2>&1; env -0', str(script)]
    start = {"HOME": str(Path.home()), "USER": os.environ.get("USER", "user"), **start}
    try:
        listing = subprocess.run(shell, env=start, capture_output=True, timeout=60).stdout
    except subprocess.TimeoutExpired as error:
        raise Unavailable(f"Sourcing {script} did not finish in {error.timeout:g} s.") from error
    return dict(item.split("=", 1) for item in os.fsdecode(listing).split("\0") if "=" in item)


def _is_same(version: str, other: str) -> bool:
    return version.lower().removeprefix("v") == other.lower().removeprefix("v")
