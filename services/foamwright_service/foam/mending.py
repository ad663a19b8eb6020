"""Mends the copy of a script, so that it runs here and hides no failure."""

import codecs
import re
import stat
from pathlib import Path

from foamwright_service.problems.scripts import COMMENT, SETS_UP

_SHELL = re.compile(rb"\A#! *(?:/usr)?/bin/(sh|bash)(?=[ \t]*\n)")
_NEEDS_BASH = re.compile(rb"(?m)\{[\w.-]+(,[\w.-]+)+\}|\[\[ |^[ \t]*source ")
# A line that only runs a program by its path, where no stand-in can learn how it ends.
_CALL_BY_PATH = re.compile(
    r"""[ \t]*(?:runApplication +(?:-[ao]\w* +|-s\w* +\S+ +)*)?"""
    r"""["$\w{}.~-]*/(?:["$\w{}./+-]*/)?(?!All)(?P<name>[\w.+-]+)"?"""
    r"""(?:[ \t](?:[^|&;#`()\\]|>&\d|\$\([^()]*\))*?)?(?P<comment>[ \t]+#.*)?"""
)
_HERE_DOCUMENT = re.compile(r"""<<-? *["'\\]?(\w+)""")


def make_runnable(script: Path, is_nested: bool, has_openfoam: bool) -> None:
    """Mends what a trip through Windows does to a script.

    A script that another calls also gets its shell from PATH, where a stand-in learns its status.
    One that sets OpenFOAM up is given ours instead, which may lie elsewhere.
    """
    content = script.read_bytes()
    mended = content.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")
    if _NEEDS_BASH.search(mended):  # Its author's sh was bash, which Debian's is not.
        mended = _SHELL.sub(b"#!/usr/bin/env bash", mended)
    if is_nested:
        mended = _SHELL.sub(rb"#!/usr/bin/env \1", mended)
    if has_openfoam:
        mended = SETS_UP.sub(":", mended.decode("latin-1")).encode("latin-1")
    if script.name.startswith("All") and not mended.startswith(b"#!"):
        mended = b"#!/usr/bin/env bash\n" + mended
    if re.match(rb"#!.*\b(ba)?sh\b", mended):
        mended = _with_checked_calls(mended.decode("latin-1")).encode("latin-1")
    mode = script.stat().st_mode
    if mended != content or not mode & stat.S_IXUSR:
        script.unlink()  # it may be a link to a shared copy
        script.write_bytes(mended)
        script.chmod(mode | stat.S_IXUSR)


def _with_checked_calls(script: str) -> str:
    """The shell script, made to end if a program that it calls by a path fails."""
    lines = []
    statement = ""  # so far, if it takes several lines
    document_end = None
    for line in script.split("\n"):
        lines.append(line)
        if document_end:
            document_end = None if line.strip() == document_end else document_end
            continue
        statement += line.removesuffix("\\")
        if _is_unfinished(statement) or line.endswith("\\"):
            continue
        call = _CALL_BY_PATH.fullmatch(statement)
        document = _HERE_DOCUMENT.search(COMMENT.sub("", statement))
        document_end = document[1] if document else None
        if call:
            check = f'{{ set -- $?; echo "{call["name"]} exited with $1" >&2; exit $1; }}'
            lines[-1] = f"{line.removesuffix(call['comment'] or '')} || {check}"
        statement = ""
    return "\n".join(lines)


def _is_unfinished(statement: str) -> bool:
    """Whether it leaves a quote or an array open, or ends with an operator."""
    unquoted = re.sub(r"""\\.|'[^']*'|"(?:[^"\\]|\\.)*"|(?:^|\s)#.*""", "", statement)
    return bool(re.search(r"""["']|=\([^)]*$|(\||&&|\b(if|elif|while|until))\s*$""", unquoted))
