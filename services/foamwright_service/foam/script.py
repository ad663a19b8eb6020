"""Follows one script, such as an Allrun, through the programs that it calls."""

import contextlib
import dataclasses
import os
import re
import shutil
from collections.abc import Callable, Collection
from pathlib import Path

from foamwright_service.errors import Fault
from foamwright_service.foam import calls, failures, log, mending
from foamwright_service.foam.calls import Call
from foamwright_service.foam.log import LOG_BYTES
from foamwright_service.foam.standins import Failure, Request, StandIns
from foamwright_service.foam.workspace import Workspace
from foamwright_service.problems import scripts
from foamwright_service.problems.programs import is_mesher
from foamwright_service.problems.spec import Step

_DECOMPOSERS = ("decomposePar", "reconstructPar", "reconstructParMesh")
_SHELLS = ("sh", "bash")
# What the shell and its file tools print when they fail, in the C locale.
_COMPLAINT = re.compile(
    r"(?m)^(?:(?:cp|mv|ln|cat|sed|gzip|gunzip|tar|unzip|awk): (?!warning|.*same file).*"
    r"(?:cannot|can't|No such file|error|Error|unterminated|unknown|not in gzip|unexpected).*"
    r"|\S+: (?:line )?\d+: .*(?:not found|Permission denied|No such file or directory"
    r"|can't cd to .*|cannot (?:create|open) .*|Syntax error.*))$"
)
_ANNOUNCED = re.compile(r"(?m)^Running (\S+) on (/.*)$")  # by runApplication

# Runs a program for the script, given its log and its input. False ends the script there.
Serve = Callable[[Call, Path, Path], bool]


def prepare_files(call: Call, root: Path) -> list[str]:
    """Makes the scripts under `root` that a step reaches fit to run, and gives their code."""
    files = {str(path): path for path in root.rglob("*") if path.is_file()}
    reached = scripts.reached(files, [" ".join([call.program, *call.arguments])])
    own = Path(os.path.normpath(call.case / call.program))
    has_openfoam = "WM_PROJECT_DIR" in call.environment
    for name in reached:
        mending.make_runnable(files[name], files[name] != own, has_openfoam)
    program = shutil.which(call.program, path=call.environment["PATH"])
    others = [Path(word) for word in [program or "", *call.arguments] if word.startswith("/")]
    return [*reached.values(), *map(scripts.code, filter(scripts.is_script, others))]


class Script:
    """Any failure inside it is raised at once, even if the script would go on and exit with 0."""

    def __init__(
        self, step: Step, call: Call, output: Path, stand_ins: StandIns, code: Collection[str]
    ) -> None:
        self._step = step
        self._call = call
        self._output = output
        self._lasting_output = stand_ins.folder / "log"  # a link, since a script may clean its case
        self._stand_ins = stand_ins
        self._code = code
        needs_ranks = scripts.need_their_ranks(code, end_at_first_solver=step.solver_run == 1)
        self._is_serial = not (step.parallel or needs_ranks)
        self._is_wanted = True

    def run(self, workspace: Workspace, serve: Serve) -> bool:
        """Says whether it ran to its end."""

        def keep_running() -> bool:
            for request in self._stand_ins.requests():
                self._raise_failures()
                self._is_wanted = self._answer(request, serve)
                if not self._is_wanted:
                    break
            return self._is_wanted

        command = [self._call.program, *self._call.arguments]
        environment = {**self._call.environment, "PATH": self._stand_ins.path}
        self._output.touch()
        self._lasting_output.hardlink_to(self._output)
        try:
            status = workspace.run(
                command, self._output, environment, keep_running, self._call.case
            )
        finally:
            with contextlib.suppress(OSError):
                self._output.hardlink_to(self._lasting_output)
        if self._is_wanted:
            self._raise_failures(status)
        return self._is_wanted

    def _answer(self, request: Request, serve: Serve) -> bool:
        known = self._stand_ins.programs
        call = calls.from_words(request.words, request.folder, request.environment, known)
        if self._is_serial:
            if call.name in _DECOMPOSERS:
                request.answer(None)
                return True
            call = dataclasses.replace(call, ranks=1)
        output = _log_for(call, request)
        goes_on = serve(call, output, request.stdin)
        if goes_on:
            request.answer(output)
        return goes_on

    def _raise_failures(self, status: int = 0) -> None:
        """A script that fails has less to say about the cause than what failed inside it."""
        failed = [each for each in self._stand_ins.failures() if not self._is_harmless(each)]
        printed = log.excerpt(self._lasting_output, LOG_BYTES)
        if all(each.words[0] in _SHELLS for each in failed):
            self._raise_complaints(printed)
        for each in failed:
            said = log.excerpt(each.stderr, LOG_BYTES) if each.stderr.is_file() else printed
            raise self._judged(_subject(each), each.status, said)
        if status and self._step.role == "solve":  # It may have called the solver by a path.
            failure = failures.of_unwatched_solver(self._call.name, status, printed)
            raise failure or self._judged(self._call.name, status, printed)
        if status:
            raise self._judged(self._call.name, status, printed)

    def _raise_complaints(self, printed: str) -> None:
        for program, folder in _ANNOUNCED.findall(printed):
            if program not in self._stand_ins.programs:
                for path in Path(folder).glob(f"log.{Path(program).name}*"):
                    printed += log.excerpt(path, LOG_BYTES)
        for complaint in _COMPLAINT.findall(printed):
            if not scripts.expects_failure(self._code, complaint.partition(":")[0]):
                raise Fault(f"A command failed in {self._call.name}: {complaint}")

    def _is_harmless(self, failure: Failure) -> bool:
        program, *arguments = failure.words
        if program == "foamDictionary" and not {"-set", "-add", "-remove"} & set(arguments):
            return True
        return scripts.expects_failure(self._code, _subject(failure))

    def _judged(self, program: str, status: int, said: str) -> Exception:
        if self._step.role == "mesh" or is_mesher(program):
            return failures.of_mesher(program, status, said) or Fault(said)
        return failures.fault(program, status, said)


def _subject(failure: Failure) -> str:
    """An interpreter's failure is that of the script that it was given."""
    program, *arguments = failure.words
    if program.startswith(("python", "perl", *_SHELLS)) and "-c" not in arguments:
        return Path(next((each for each in arguments if each[:1] != "-"), program)).name
    return program


def _log_for(call: Call, request: Request) -> Path:
    """The script's own choice if that is a new file, or else one that runApplication ignores."""
    chosen = request.stdout
    is_its_own = chosen.parent == call.target and chosen.name.startswith(f"log.{call.name}")
    if is_its_own and chosen.is_file() and not chosen.stat().st_size:
        return chosen
    if call.name in calls.FILTERS:
        return request.spare_log
    folder = call.target if call.target.is_dir() else call.case
    earlier = list(folder.glob(f"log.{call.name}.call*"))
    return folder / f"log.{call.name}.call{len(earlier) + 1}"
