"""A fidelity's case files, and how a design's values are written into them."""

import gzip
import os
import posixpath
import re
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from foamwright_service.casekit import dictionary
from foamwright_service.errors import Infeasible, ProblemError
from foamwright_service.problems import snapshot
from foamwright_service.problems.spec import Recipe
from foamwright_service.problems.toml_file import TomlFile, suggestion

# `${{ … }}` is OpenFOAM's own syntax for arithmetic.
FIELD = re.compile(r"(?<!\$)\{\{\s*([A-Za-z]\w*)\s*\}\}")
_FORMULA = re.compile(r"(?<!\$)\{\{[^{};]+\}\}")
ORIGINAL = re.compile(r"(.+?)\.orig(?=/|$)")
_INCLUDE = re.compile(r'(?m)^[ \t]*#(?:include|sinclude|includeIfPresent)\s+"([^"]+)"')
# Report templates and scripts have double braces of their own, so unknown names stay as they are.
_OWN_BRACES = (".md", ".tex", ".html", ".j2", ".py", ".ipynb")
_LONGEST_TEMPLATE = 50_000_000


def fill(text: str, values: Mapping[str, Any]) -> str:
    return FIELD.sub(lambda field: _spelt(field[1], values.get(field[1], field[0])), text)


def _spelt(name: str, value: Any) -> str:
    if isinstance(value, str):
        return value
    if np.ndim(value):
        return f"({' '.join(_spelt(name, item) for item in value)})"
    if not np.isfinite(value):
        raise Infeasible("out_of_region", f"The design makes {name} {value}.")
    # A whole number has no point, since OpenFOAM refuses 20.0 where it expects a count.
    return str(np.asarray(value).item()).lower().removesuffix(".0")


class CaseTemplate:
    """Text is held as Latin-1, which carries any bytes through unchanged."""

    def __init__(self, folder: Path, recipe: Recipe, toml: TomlFile, known: list[str]) -> None:
        self._copied: dict[str, Path] = {}
        for case in recipe.case:
            if (layer := folder / snapshot.location(case)).is_dir():
                self._copied |= _restored(snapshot.sources({".": layer}))
        self._texts: dict[str, str] = {}
        self.included: set[str] = set()  # the files that another pulls in
        for name, path in self._copied.items():
            if path.stat().st_size < _LONGEST_TEMPLATE:
                content = path.read_bytes()
                if (b"{{" in content or b"#" in content) and b"\0" not in content[:4096]:
                    self._scan(name, content.decode("latin-1"), known)
        for name, changes in recipe.entries.items():
            for path_in_file, value in changes.items():
                text = value if isinstance(value, str) else _spelt(name, value)
                try:
                    _check_fields(text, known)
                    if formula := _FORMULA.search(FIELD.sub("", text)):
                        raise ValueError(f"{formula[0]} is no name. Compute it under [derived].")
                    self._texts[name] = dictionary.with_entry(
                        self._text(name), path_in_file, text.encode().decode("latin-1")
                    )
                except (ValueError, ProblemError) as error:
                    raise toml.error(["entries", name, path_in_file], str(error)) from None
        self.fields = {name: set(FIELD.findall(text)) for name, text in self._texts.items()}

    def write(self, case: Path, values: Mapping[str, Any]) -> None:
        for folder in {posixpath.dirname(name) for name in [*self._copied, *self._texts]}:
            (case / folder).mkdir(parents=True, exist_ok=True)
        for name, path in self._copied.items():
            shutil.copy(path, case / name)
        words = {
            name: value.encode().decode("latin-1") if isinstance(value, str) else value
            for name, value in values.items()
        }
        for name, text in self._texts.items():
            (case / name).write_bytes(fill(text, words).encode("latin-1"))

    def _text(self, name: str) -> str:
        if name in self._texts:
            return self._texts[name]
        if name in self._copied:
            return self._copied[name].read_bytes().decode("latin-1")
        if packed := self._copied.pop(f"{name}.gz", None):
            return gzip.decompress(packed.read_bytes()).decode("latin-1")
        raise ValueError(f"the case has no file {name}. {suggestion(name, list(self._copied))}")

    def _scan(self, name: str, text: str, known: list[str]) -> None:
        for include in _INCLUDE.finditer(text):
            target = re.sub(r"^(<case>|\$\{?FOAM_CASE\}?)", "{case}", include[1])
            target = re.sub(r"^<(system|constant)>", r"{case}/\1", target)
            place = posixpath.join("{case}", posixpath.dirname(name), target)
            place = os.path.normpath(target if target.startswith("{case}") else place)
            if not place.startswith("{case}/") or target.startswith(("~", "$HOME", "${HOME")):
                raise ProblemError(
                    f"{include[1]} lies outside the case, where an edit would go unnoticed and "
                    "other workers cannot read it. Copy or link it into the case.",
                    name,
                    text.count("\n", 0, include.end()) + 1,
                )
            if not ORIGINAL.match(name):
                self.included.add(place.removeprefix("{case}/"))
        if FIELD.search(text):
            if not name.endswith(_OWN_BRACES):
                _check_fields(text, known, name)
            self._texts[name] = text


def _check_fields(text: str, known: list[str], file: str = "") -> None:
    for field in FIELD.finditer(text):
        if field[1] not in known:
            raise ProblemError(
                f"{field[0]} is not a variable, setting or derived value. "
                + suggestion(field[1], known),
                file,
                text.count("\n", 0, field.start()) + 1 if file else None,
            )


def _restored(files: dict[str, Path]) -> dict[str, Path]:
    """`0.orig` stands for `0` where that is absent, as in OpenFOAM's tutorials."""
    restored = dict(files)
    for name, path in files.items():
        if match := ORIGINAL.match(name):
            plain = match[1]
            if plain not in files and not any(other.startswith(f"{plain}/") for other in files):
                restored[plain + name[match.end() :]] = restored.pop(name, path)
    return restored
