"""What can be told about a case's scripts without running them."""

import posixpath
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

_LONGEST_SCRIPT = 1_000_000
_SUFFIXES = (".sh", ".bash", ".py", ".pl", ".m4", ".geo")
_WORD = re.compile(r"[\w.+-]+")
SETS_UP = re.compile(
    r"(?m)^[ \t]*(?:(?:\.|source) \S*etc/bashrc\b|module (?:load|purge)\b)[^;&|\n]*"
)
COMMENT = re.compile(r"(?m)(^|[ \t])#.*")
_SOURCED = re.compile(r"(?m)(?:^|[;&|(])[ \t]*(?:\.|source|sh|bash)[ \t]+\"?\S*?([\w.+-]+)\"?\s")
_REMOVES = re.compile(r"(?m)^[ \t]*\\?rm [^;&|\n]*")
# Not indented, so neither in a branch nor in a function.
_SURELY_SOLVES = re.compile(
    r"(?m)^run(?:Parallel|Application) (?:-s \S+ )?"
    r"(?:\$\(getApplication\)|\w*[sSpP]impleFoam)[ \t]*$"
)
# A script that handles processor folders itself, or whose mesh depends on its decomposition.
_NEEDS_RANKS = re.compile(
    r"processor|-proc\b|restore0Dir +-all|ParallelCase|redistributePar|-fileHandler|-world|-app\b"
    r"|(runParallel|mpirun|mpiexec)\b.*(snappy|foamy|cartesian|refine|extrude|subset|split)\w*Mesh"
)


def reached(files: Mapping[str, Path], commands: Iterable[str]) -> dict[str, str]:
    """The code of each script among `files` that the commands name, or that those scripts name."""
    by_name: dict[str, list[str]] = {}
    for name in files:
        by_name.setdefault(posixpath.basename(name), []).append(name)
    found = {}
    pending = list(commands)
    while pending:
        text = pending.pop()
        sourced = set(_SOURCED.findall(f"{text}\n"))
        for word in _WORD.findall(text.replace("foamRunTutorials", "Allrun")):
            for name in by_name.get(word, []):
                if name not in found and (word in sourced or is_script(files[name])):
                    found[name] = code(files[name])
                    pending.append(found[name])
    return found


def is_script(path: Path) -> bool:
    if not path.is_file() or path.stat().st_size > _LONGEST_SCRIPT:
        return False
    with path.open("rb") as file:
        return file.read(2) == b"#!" or path.suffix in _SUFFIXES or path.name.startswith("All")


def code(script: Path) -> str:
    """Its text without comments, and with continued lines joined."""
    text = script.read_text("utf-8", errors="surrogateescape")
    return SETS_UP.sub(":", COMMENT.sub("", text)).replace("\\\n", " ")


def need_their_ranks(scripts: Iterable[str], end_at_first_solver: bool) -> bool:
    """Otherwise, leaving out the decomposition gives the same mesh and the same fields."""
    if end_at_first_solver:
        scripts = [_SURELY_SOLVES.split(script)[0] for script in scripts]
    code = _REMOVES.sub("", "\n".join(scripts))
    return "decomposePar" not in code or bool(_NEEDS_RANKS.search(code))


def expects_failure(scripts: Iterable[str], program: str) -> bool:
    """Whether a script tests the program's status and goes on, as in `if program; then`."""
    name = rf"(?<![\w.-]){re.escape(program)}(?![\w.-])"
    pattern = re.compile(rf"\b(if|elif|while|until) [^;\n]*{name}|{name}.*\|\|(?!.*\bexit\b)")
    return any(map(pattern.search, scripts))
