"""What decides an answer, and so whether a stored one may be used again.

Three names do three jobs:

- A snapshot's *fingerprint* is a hash of its bytes. It only carries files to a worker.
- The *protocol version*, in `worker.protocol`, says what a worker and a gateway can exchange.
- A problem's *revision* says which answers compare. The cache, runs and studies go by it.
"""

import ast
import contextlib
import hashlib
import json
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from foamwright_service.fast import saved
from foamwright_service.problems.toml_file import FILE_NAME

# Raise this with any change to the solving code that can move an answer or a verdict.
# tests/known_answers holds the answers of each revision.
SOLVING_REVISION = 2

_FOR_PEOPLE = ("name", "description", "example", "pictures", "editor")
_NOT_THE_PROBLEM = (FILE_NAME, saved.FOLDER, *saved.FILES)
_LABELS = ("unit", "description")


@dataclass(frozen=True)
class Identity:
    revision: str  # of the whole answer
    solving: str  # of the outputs alone: it outlasts an edit of the objectives and limits
    tuning: str = ""  # of the fast recipe, which only `standard` follows


def declared(name: str, revision: int) -> Identity:
    """A built-in problem's, which stays the same when its code is tidied."""
    word = f"{SOLVING_REVISION}.{name}.{revision}"
    return Identity(revision=word, solving=word)


def of_content(snapshot: Path, table: Mapping[str, Any]) -> Identity:
    """A user's problem's: a hash of its files, and of what its `problem.toml` means."""
    recipe = _without_labels({key: table[key] for key in table if key not in _FOR_PEOPLE})
    scoring = {key: recipe.pop(key, None) for key in ("objective", "constraints")}
    calibration = table["objective"].get("calibrate", [])
    points = [point.get("settings") for point in calibration]
    solving = _digest(_files_digest(snapshot), recipe, points)
    revision = _digest(solving, scoring)
    return Identity(f"{SOLVING_REVISION}.{revision}", f"{SOLVING_REVISION}.{solving}")


def with_tuning(untuned: Identity, snapshot: Path) -> Identity:
    """A fast recipe moves the answers a little, so they do not mix with those from before."""
    recipe = (snapshot / saved.FOLDER / saved.RECIPE).read_bytes()
    word = hashlib.sha256(recipe).hexdigest()[:8]
    return Identity(f"{untuned.revision}.tuned{word}", untuned.solving, tuning=word)


def _without_labels(recipe: dict[str, Any]) -> dict[str, Any]:
    for key in ("variables", "outputs"):
        if key in recipe:
            recipe[key] = {name: _unlabelled(entry) for name, entry in recipe[key].items()}
    return recipe


def _unlabelled(entry: Any) -> Any:
    if not isinstance(entry, dict):
        return entry
    return {key: value for key, value in entry.items() if key not in _LABELS}


def _digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, default=str).encode()).hexdigest()[:24]


def _files_digest(snapshot: Path) -> str:
    total = hashlib.sha256()
    for path in sorted(snapshot.rglob("*")):
        name = path.relative_to(snapshot)
        if str(name) in _NOT_THE_PROBLEM or "__pycache__" in name.parts:
            continue
        total.update(os.fsencode(name) + b"\0")
        if path.is_file():
            is_executable = path.stat().st_mode & 0o100
            total.update((b"x" if is_executable else b"-") + _content_digest(path))
    return total.hexdigest()


def _content_digest(path: Path) -> bytes:
    """Python counts by its statements, so that comments and layout do not, except for a #! line."""
    if path.suffix == ".py":
        source = path.read_bytes()
        interpreter = source.partition(b"\n")[0] if source.startswith(b"#!") else b""
        with contextlib.suppress(SyntaxError, ValueError, RecursionError):
            return hashlib.sha256(interpreter + ast.unparse(ast.parse(source)).encode()).digest()
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()
