"""One call of one of OpenFOAM's programs, whether a step makes it or a script."""

import json
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from foamwright_service.casekit import dictionary
from foamwright_service.foam.installation import Installation
from foamwright_service.problems.programs import is_mesher, is_solver
from foamwright_service.processes import guard

LAUNCHERS = ("mpirun", "mpiexec")
FILTERS = ("m4",)  # What these print is their result.
_OF_ONE_ATTEMPT = ("PATH", "HOME", "TMPDIR", "PWD", "OLDPWD", "_", guard.MARK)
_RANK_OPTIONS = ("-n", "-np", "--n", "--np", "-c")
_SOLVES_NOTHING = re.compile(r"-postProcess|-dry-run.*|-help.*|-list.*|-doc.*")
# Ranks wait for each other by spinning, which is a hundred times slower when they share cores.
_SHARING_CORES = {
    "MPIR_CVAR_ENABLE_HEAVY_YIELD": "1",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
}


@dataclass(frozen=True)
class Call:
    program: str
    arguments: tuple[str, ...]
    case: Path  # where it runs
    environment: Mapping[str, str]
    ranks: int = 1  # with more, it works on the case's processor folders

    @property
    def name(self) -> str:
        return Path(self.program).name

    @property
    def target(self) -> Path:
        """The case that it works on, which `-case` may put elsewhere."""
        if "-case" in self.arguments[:-1]:
            return (self.case / self.arguments[self.arguments.index("-case") + 1]).resolve()
        return self.case

    @property
    def solved_part(self) -> Path:
        """Where the mesh and the fields are that it reads, or the first part of them."""
        return self.case / "processor0" if self.ranks > 1 else self.case

    def solves(self) -> bool:
        """Whether it is a solver's run. potentialFoam is one only where the case names it."""
        if is_mesher(self.name) or any(map(_SOLVES_NOTHING.fullmatch, self.arguments)):
            return False
        return is_solver(self.name) or self.name == application(self.target)

    def runs_functions(self) -> bool:
        """Whether OpenFOAM's program may run the function objects in controlDict."""
        words = " ".join([self.name, *self.arguments])
        return bool(re.search(r"(?i)postProcess|FunctionObjects|Foam\b", words))

    def identity(self, root: Path, installation: Installation | None) -> str | None:
        """What decides its result besides the files in `root`, wherever that folder is.

        None if an argument names a file elsewhere, which may differ from one call to the next.
        """
        known = [root, installation.folder] if installation else [root]
        for path in [self.case, *((self.case / word).resolve() for word in self.arguments)]:
            if not any(path.is_relative_to(folder.resolve()) for folder in known):
                return None
        environment = {k: v for k, v in self.environment.items() if k not in _OF_ONE_ATTEMPT}
        parts = [self.program, self.arguments, str(self.case), self.ranks, environment]
        return json.dumps(parts, sort_keys=True).replace(str(root), "")

    def in_its_case(self) -> "Call":
        """The same call, made from the case that it works on."""
        arguments = list(self.arguments)
        if "-case" in arguments[:-1]:
            place = arguments.index("-case")
            del arguments[place : place + 2]
        return Call(self.program, tuple(arguments), self.target, self.environment, self.ranks)

    def launch(self, installation: Installation | None) -> tuple[list[str], dict[str, str]]:
        """Its command line and its environment."""
        command = [self.program, *self.arguments]
        environment = dict(self.environment)
        if self.ranks == 1:
            return command, environment
        prefix = installation.rank_prefix if installation else ()
        if "-parallel" not in command:
            command.append("-parallel")
        if self.ranks > len(os.sched_getaffinity(0)):
            environment = _SHARING_CORES | environment
            if prefix:  # conda-forge's MPICH yields only when it is asked to allow threads
                command.append("-mpi-threads")
        return ["mpirun", "-np", str(self.ranks), *prefix, *command], environment


def application(case: Path) -> str | None:
    """The solver that the case names."""
    control = case / "system/controlDict"
    if not control.is_file():
        return None
    return dictionary.lookup(control.read_text("latin-1"), "application")


def post_processing(solver: Call) -> Call:
    """Runs the case's function objects on what a solver without a time loop has left."""
    times = sorted(solver.solved_part.glob("[0-9]*/"), key=lambda path: path.stat().st_mtime)
    files = [path for time in times[-1:] for path in time.iterdir() if path.is_file()]
    fields = " ".join(path.name.removesuffix(".gz") for path in files)
    arguments = ("-latestTime", "-fields", f"({fields})")
    return Call("postProcess", arguments, solver.case, solver.environment, solver.ranks)


def from_words(
    words: Sequence[str], folder: Path, environment: Mapping[str, str], known: frozenset[str]
) -> Call:
    """Looks through `mpirun`, if it starts just one of the `known` programs."""
    programs = [place for place, word in enumerate(words) if Path(word).name in known]
    counts = [words[place + 1] for place, word in enumerate(words[:-1]) if word in _RANK_OPTIONS]
    is_launched = words[0] in LAUNCHERS and programs and ":" not in words
    if not (is_launched and counts and counts[0].isdigit()):
        return Call(words[0], tuple(words[1:]), folder, environment)
    program, *arguments = words[programs[0] :]
    arguments = [argument for argument in arguments if argument != "-parallel"]
    return Call(program, tuple(arguments), folder, environment, int(counts[0]))
