"""Whose failure it is when a program fails: the design's, or ours and the case's.

A verdict is stored and teaches classifiers, so it needs evidence against the design. All else is a
fault.
"""

import re
import signal

from foamwright.model import Reason
from foamwright_service.errors import Fault, Infeasible
from foamwright_service.foam import verdict
from foamwright_service.foam.log import SolverLog

_FATAL = re.compile(
    r"--> FOAM FATAL (?P<io>IO )?ERROR[^\n]*\n(?P<what>.*?)(?:\n[^\n]* From |\Z)", re.DOTALL
)
# What the machine can lack, by the words of C, C++, OpenFOAM, MPI and Python for it.
_SHORTAGES = {
    "ran out of memory": (
        r"cannot satisfy memory request|bad_alloc|out of memory|cannot allocate|unable to allocate"
        r"|MemoryError|failed to map segment|memory exhausted|not enough memory"
        r"|insufficient memory|alloc\w* fail|failed to allocate"
    ),
    "ran out of disk space": r"no space left|disk quota|file too large|file size limit",
    "ran out of processes or open files": (
        r"too many open files|resource temporarily unavailable|can(not|'t) fork|pthread_create"
    ),
}
# Mistakes in a path, a dictionary, a command line or a script, which no other design would avoid.
_BROKEN_CASE = re.compile(
    r"permission denied|read-only file system|input/output error|stale file handle"
    r"|no such file or directory|file name too long|stripInvalid|invalid fileName|error writing"
    r"|(cannot|could ?not|unable to) (find|load|open|read|write|create (file|dir))"
    r"|not found|unknown \w+( \w+)? type"
    r"|not in enumeration|as a (sub-dictionary|primitive)|wrong token type|syntax error"
    r'|dereference nullptr|"/[^"\n]+"'
    r"|invalid option|-help' for usage|error while loading shared|symbol lookup error"
    r"|(Import|ModuleNotFound|Syntax|Indentation|Name|Attribute|Type|Key)Error|FATAL IO ERROR"
    r"|processors but decomposition|number of processor|MPI_Init|not enough slots",
    re.IGNORECASE,
)
_BLOWN_UP = re.compile(r"(?i)\b-?(nan|inf)\b|negative initial temperature|maximum number of iterat")
_BAD_CELLS = re.compile(r"\*\*\*((?:Zero or negative cell volume|Open cells|Boundary openness).*)")
# mpirun passes on a rank's signal in words, and as an exit status that could be anything.
_RANK_SIGNAL = re.compile(
    r"(?:\(signal|exited on signal|= +EXIT CODE:(?= (?:[4-9]|1[15])\b)) (\d+)"
)
_ENDED = re.compile(r"^ *End\s*$", re.MULTILINE)
_ENDING_LENGTH = 3000
_SHELL_COULD_NOT_RUN = (126, 127)


def of_solver(program: str, status: int, log: str, iterations: int) -> Exception | None:
    """A solver that fails before it iterates has a broken case, whatever the design."""
    if _has_finished(status, log):
        return None
    fatal = _FATAL.search(log)
    if iterations and _is_arithmetic_trap(status, log):
        return Infeasible(Reason.DIVERGED, f"The arithmetic overflowed in iteration {iterations}.")
    if iterations and fatal and _BLOWN_UP.search(fatal["what"]):
        said = _one_line(fatal["what"])
        return Infeasible(Reason.DIVERGED, f"{program} gave up in iteration {iterations}: {said}")
    return fault(program, status, log)


def of_unwatched_solver(program: str, status: int, log: str) -> Exception | None:
    """For a solver that prepares the way for the watched one. It may diverge and exit with 0."""
    progress = SolverLog()
    progress.feed(log)
    for number in range(1, progress.finished + 1):
        evidence = verdict.divergence(progress.iterations, number)
        if evidence:
            return Infeasible(Reason.DIVERGED, f"{program}: {evidence}")
    return of_solver(program, status, log, len(progress.iterations))


def of_mesher(program: str, status: int, log: str) -> Exception | None:
    if _has_finished(status, log):
        cells = _BAD_CELLS.search(log)  # checkMesh exits with 0 whatever it finds
        return Infeasible(Reason.BAD_MESH, f"{program}: {_one_line(cells[1])}") if cells else None
    failure = fault(program, status, log)
    return Infeasible(Reason.BAD_MESH, str(failure)) if _blames_geometry(status, log) else failure


def of_tool(program: str, status: int, log: str) -> Fault | None:
    return None if _has_finished(status, log) else fault(program, status, log)


def fault(program: str, status: int, log: str) -> Fault:
    """Says how the program ended, and quotes its last words."""
    fatal = _FATAL.search(log)
    number = _signal(status, log)
    how = f"was ended by signal {number}" if number else f"exited with {status}"
    shortage = _shortage(log)
    if shortage:
        how = f"{shortage}, and {how}"
    elif number == signal.SIGKILL:
        how += ", as happens when memory runs out"
    elif number == signal.SIGXFSZ:
        how += ", for passing the limit on the size of a file"
    said = _one_line(fatal["what"] if fatal else "\n".join(log.strip().splitlines()[-3:]))
    return Fault(f"{program} {how}: {said}" if said else f"{program} {how} and printed nothing.")


def _has_finished(status: int, log: str) -> bool:
    """Some programs crash as they free their memory, after they have done their work."""
    if status == 0:
        return True
    has_crashed = _signal(status, log) in (signal.SIGSEGV, signal.SIGABRT)
    last_start = max(log.rfind("\nExec "), 0)  # of the last program, if the log is a script's
    return has_crashed and bool(_ENDED.search(log, last_start)) and not _FATAL.search(log)


def _blames_geometry(status: int, log: str) -> bool:
    if _is_arithmetic_trap(status, log):
        return True
    if _shortage(log):
        return False
    fatal = _FATAL.search(log)
    if fatal:
        # blockMesh reports a block that a design has folded over as a mistake in its dictionary.
        is_broken = fatal["io"] or _BROKEN_CASE.search(fatal["what"])
        return "inside-out" in fatal["what"] or not is_broken
    # A crash says nothing of the geometry. A mesher that gives up in its own words does.
    has_given_up = not _signal(status, log) and status not in _SHELL_COULD_NOT_RUN
    return has_given_up and not _BROKEN_CASE.search(log[-_ENDING_LENGTH:])


def _shortage(log: str) -> str | None:
    fatal = _FATAL.search(log)
    last_words = fatal["what"] if fatal else log[-_ENDING_LENGTH:]
    for shortage, clue in _SHORTAGES.items():
        if re.search(clue, last_words, re.IGNORECASE):
            return shortage
    return None


def _signal(status: int, log: str) -> int | None:
    """The signal that ended a program, as Python, a shell or mpirun reports it."""
    if status < 0:
        return -status
    of_a_rank = _RANK_SIGNAL.search(log[-_ENDING_LENGTH:])
    if of_a_rank:
        return int(of_a_rank[1])
    return status - 128 if 128 < status <= 128 + signal.SIGSYS else None


def _is_arithmetic_trap(status: int, log: str) -> bool:
    """Not the words "Floating point exception": every healthy log opens with those."""
    return _signal(status, log) == signal.SIGFPE or "sigFpe::sigHandler" in log


def _one_line(text: str) -> str:
    words = " ".join(text.split())
    return words if len(words) <= 700 else f"{words[:450]} … {words[-250:]}"
