"""Tells a case's inputs from what earlier runs, Foamwright and its user have left in it."""

import re
from collections.abc import Collection
from pathlib import Path

from foamwright_service.casekit import dictionary

PROCESSOR = re.compile(r"processors?\d+")
_CLUTTER = re.compile(r"\.git|\.svn|\.venv|__pycache__|.*~|log|log\..*|.*\.foam|dynamicCode")
_RESULTS = re.compile(r"postProcessing|VTK")
_TIME = re.compile(r"-?\d+(\.\d*)?(e[-+]?\d+)?")
_FOR_PEOPLE = re.compile(r"(?i)readme.*|.*\.(md|rst|docx?|odt|pdf|png|jpe?g|svg|html?|tex|ipynb)")
_LOOSE = re.compile(
    r"(?i)notes?|todo|.*\.(txt|[ct]sv|jsonl?|ndjson|xlsx?|ods|parquet|toml|log|out|err|bak|lock"
    r"|tar|tgz|tar\.gz|zip|py|sh|m|gp|pvsm|mp4|gif|pptx?)"
)
_RUN_FILE_OPENING = re.compile(rb'\{"format": ?\d+, ?".*"(problem|settings)":')


def is_clutter(name: str) -> bool:
    """Never an input. A log would even make `runApplication` skip its program."""
    return bool(_CLUTTER.fullmatch(name)) and not name.endswith(".py")


def results(folder: Path, names: Collection[str]) -> set[str]:
    """What a run left. With `startFrom latestTime`, it would hide the design's own start fields."""
    is_part = bool(PROCESSOR.fullmatch(folder.name))
    control = (folder.parent if is_part else folder) / "system/controlDict"
    if not control.is_file():
        return set()
    times = {name: float(name) for name in names if _TIME.fullmatch(name)}
    text = control.read_text("latin-1") if times else ""
    start = dictionary.lookup(text, "startTime") or ""
    kept = {0.0 if "0.orig" in names else min(times.values(), default=0.0)}
    if dictionary.lookup(text, "startFrom") == "startTime" and _TIME.fullmatch(start):
        kept.add(float(start))
    later = {name for name, time in times.items() if time not in kept}
    return later | set(filter(_RESULTS.fullmatch, names))


def is_our_output(path: Path) -> bool:
    """A run file, a study's folder or a data folder."""
    if path.is_dir():
        is_study = (path / ".lock").exists() and (path / "runs").is_dir()
        return is_study or (path / "foamwright.sqlite").exists()
    with path.open("rb") as file:
        opening = file.read(4096)
    return bool(_RUN_FILE_OPENING.match(opening))


def may_be_a_note(name: str, is_read_by_openfoam: bool) -> bool:
    """Whether a file counts only if something names it. Hidden files are such too."""
    if name.startswith(".") or _FOR_PEOPLE.fullmatch(name):
        return True
    return not is_read_by_openfoam and bool(_LOOSE.fullmatch(name))
