"""Small programs at the front of a script's PATH, which tell us what the script does.

The stand-in for one of OpenFOAM's programs does not run it. It leaves a request and waits, while
we run the program just as we would a step. The stand-in for a helper, such as Python, runs the
helper and reports only a failure.
"""

import functools
import os
import re
import shlex
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from foamwright_service.foam.calls import FILTERS, LAUNCHERS, Call, application
from foamwright_service.problems.programs import OTHER_MESHERS, is_mesher

_HELPERS = ("sh", "bash", "m4", "perl", "wmake", "foamDictionary", *OTHER_MESHERS)
# The system's programs that may make a case's input. Others, such as grep, fail in ordinary use.
_MAKERS = re.compile(
    r"make|cmake|g?cc|[gc]\+\+|gfortran|octave|Rscript|julia|ruby|node|java|blender"
)
_PYTHONS = ("python", "python3")
# The foam… tools that are left out answer questions, or are scripts that call other programs.
_PROGRAM = re.compile(
    r"(?!foam[A-Z]|paraFoam|mpirun)([A-Za-z0-9]*[a-z0-9][A-Z][A-Za-z0-9]*|[A-Z]+(Foam|Mesh))"
    r"|foam(Run|MultiRun|PostProcess|To\w+|FormatConvert|RestoreFields)"
)
# A filter in a pipeline runs where it is, since we serve only one program at a time.
_ASK = """#!/bin/sh
[ -p /dev/stdin ] && [ "${{0##*/}}" = m4 ] && exec {helpers}/m4 "$@"
mail={mail}/$$
mkfifo "$mail.reply" && printf '%s\\0' "${{0##*/}}" "$@" > "$mail.words" && : > "$mail.asks" &&
    {{ read -r status; read -r log; }} < "$mail.reply" || exit 126
[ -z "$log" ] || cat "$log"
exit "$status"
"""
_REPORT = """#!/bin/sh
{program} "$@" && exit
status=$?
output=$(readlink /proc/$$/fd/2)
printf '%s\\0' "$status" "$output" "${{0##*/}}" "$@" > {mail}/$$.words && : > {mail}/$$.failed
exit "$status"
"""


@functools.cache
def programs_on(path: str) -> frozenset[str]:
    """OpenFOAM's programs on this PATH, with the user's own solvers and meshers."""
    folders = [Path(folder) for folder in path.split(":") if Path(folder).is_dir()]
    found: set[str] = set()
    for folder in folders:
        names = [name for name in os.listdir(folder) if _PROGRAM.fullmatch(name)]  # noqa: PTH208
        if "blockMesh" not in names:
            names = [name for name in names if name.endswith("Foam") or is_mesher(name)]
        found.update(names)
    return frozenset(found)


@dataclass(frozen=True)
class Request:
    """A script waits for this program to be run."""

    words: list[str]
    folder: Path
    environment: dict[str, str]
    stdin: Path
    stdout: Path
    _reply: Path

    @property
    def spare_log(self) -> Path:
        """A place for its output that is outside the case."""
        return self._reply.with_name(f"log.{self.words[0]}.{self._reply.stem}")

    def answer(self, output: Path | None) -> None:
        """Lets the script go on, and gives it the program's output."""
        is_delivered = output is None or output == self.stdout
        self._reply.write_text(f"0\n{'' if is_delivered else output}\n")
        self._reply.unlink()


@dataclass(frozen=True)
class Failure:
    words: list[str]
    status: int
    stderr: Path


class StandIns:
    def __init__(
        self,
        scratch: Path,
        script: Call,
        code: Iterable[str],
        programs: frozenset[str],
        has_own_path: bool,
    ) -> None:
        """Unless the problem sets its own PATH, `python` is the one that runs Foamwright."""
        folder = self.folder = Path(tempfile.mkdtemp(prefix="stand-ins-", dir=scratch))
        path = script.environment["PATH"]
        named = application(script.case) or ""
        self.programs = programs | {named} if programs and named.isalnum() else programs
        self._bin = folder / "programs"
        self._mail = folder / "mail"
        for part in (self._bin, self._mail, folder / "helpers"):
            part.mkdir()
        self.helpers_path = f"{folder / 'helpers'}:{path}"
        self.path = f"{self._bin}:{self.helpers_path}"
        helpers = {name: shutil.which(name, path=path) for name in _HELPERS + _PYTHONS}
        helpers |= _own_programs(path, code)
        if not has_own_path:
            helpers |= dict.fromkeys(_PYTHONS, sys.executable)
        for name, program in helpers.items():
            if program:
                text = _REPORT.format(program=shlex.quote(program), mail=self._mail)
                _write_program(folder / "helpers" / name, text)
        if self.programs:
            _write_program(folder / "ask", _ASK.format(mail=self._mail, helpers=folder / "helpers"))
            filters = [name for name in FILTERS if helpers[name]]
            for name in self.programs.union(LAUNCHERS, filters):
                os.link(folder / "ask", self._bin / name)

    def requests(self) -> Iterator[Request]:
        for mail, words in self._collect("asks"):
            process = Path("/proc", mail.name)
            variables = os.fsdecode((process / "environ").read_bytes()).split("\0")
            environment = dict(each.split("=", 1) for each in variables if "=" in each)
            environment["PATH"] = environment.get("PATH", "").replace(f"{self._bin}:", "")
            yield Request(
                words,
                (process / "cwd").readlink(),
                environment,
                process / "fd/0",
                (process / "fd/1").readlink(),
                mail.with_suffix(".reply"),
            )

    def failures(self) -> Iterator[Failure]:
        for _, (status, stderr, *words) in self._collect("failed"):
            yield Failure(words, int(status), Path(stderr))

    def _collect(self, kind: str) -> Iterator[tuple[Path, list[str]]]:
        """Takes the messages of one kind, the oldest first."""
        names = os.listdir(self._mail)  # noqa: PTH208 (this is asked every few milliseconds)
        flags = [self._mail / name for name in names if name.endswith(kind)]
        for flag in sorted(flags, key=lambda flag: flag.stat().st_mtime_ns):
            words = flag.with_suffix(".words")
            content = os.fsdecode(words.read_bytes())
            words.unlink()
            flag.unlink()
            yield flag.with_suffix(""), content.split("\0")[:-1]


def _own_programs(path: str, code: Iterable[str]) -> dict[str, str]:
    """Those that the scripts name: the user's own, and the system's that may make an input."""
    folders = [each for each in path.split(":") if each not in ("/usr/bin", "/bin")]
    own = [each for each in folders if not Path(each, "blockMesh").exists()]
    words = {word for text in code for word in re.findall(r"\w[\w.+-]*", text)}
    present = {file.name for folder in own for file in Path(folder).glob("*")}
    wanted = (word for word in words if word in present or _MAKERS.fullmatch(word))
    found = {word: shutil.which(word, path=path) for word in wanted}
    return {word: program for word, program in found.items() if program}


def _write_program(path: Path, script: str) -> None:
    path.write_text(script)
    path.chmod(0o700)
