"""A fidelity's case files, and how a design's values are written into them."""

import gzip
import posixpath
import re
import shutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from foamwright_service.casekit import dictionary
from foamwright_service.errors import Infeasible, ProblemError
from foamwright_service.problems import layout, scripts, snapshot
from foamwright_service.problems.programs import is_generator
from foamwright_service.problems.spec import Recipe
from foamwright_service.problems.toml_file import TomlFile
from foamwright_service.spelling import suggestion

# `${{ … }}` is OpenFOAM's own syntax for arithmetic.
FIELD = re.compile(r"(?<!\$)\{\{\s*([A-Za-z]\w*)\s*\}\}")
_FORMULA = re.compile(r"(?<!\$)\{\{[^{};]+\}\}")
_MESH = re.compile(r"constant/([^/]+/)?polyMesh/(?!blockMeshDict)")
_MESH_INPUT = re.compile(r"(block|snappyHex|foamyHex|foamyQuad|/)[Mm]esh(Dict|Dict\.\w+)$|\.geo$")
# Report templates and scripts have double braces of their own, so unknown names stay as they are.
_OWN_BRACES = (".md", ".tex", ".html", ".j2", ".py", ".ipynb")
_LONGEST_TEMPLATE = 50_000_000
Copy = Callable[[Path, Path], object]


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


@dataclass(frozen=True)
class Setting:
    """An entry of `[entries]`, in the file that really holds it."""

    file: str
    path: str
    value: str  # with its {{fields}}


class CaseTemplate:
    """Text is held as Latin-1, which carries any bytes through unchanged."""

    def __init__(self, folder: Path, recipe: Recipe, toml: TomlFile, known: list[str]) -> None:
        self.manifest = snapshot.Manifest.of(folder)
        self.start = layout.start_folder(folder, recipe.case)
        files = layout.layered(folder, recipe.case)
        self.code = "\n".join(scripts.reached(files, [s.run for s in recipe.steps]).values())
        files = layout.restored(files, self.code)
        self._folders = [name for name, path in files.items() if path.is_dir()]
        self._copied = {name: path for name, path in files.items() if not path.is_dir()}
        self._texts: dict[str, str] = {}
        self.included: set[str] = set()  # the files that another pulls in
        for name, path in self._copied.items():
            if path.stat().st_size < _LONGEST_TEMPLATE:
                content = path.read_bytes()
                if (b"{{" in content or b"#" in content) and b"\0" not in content[:4096]:
                    self._scan(name, content.decode("latin-1"), known)
        self.settings: list[Setting] = []
        # An included file comes first, since another may take in its text.
        for name in sorted(recipe.entries, key=lambda name: name not in self.included):
            for path_in_file, value in recipe.entries[name].items():
                text = value if isinstance(value, str) else _spelt(name, value)
                try:
                    self._set(name, path_in_file, text, known)
                except (ValueError, ProblemError) as error:
                    raise toml.error(["entries", name, path_in_file], str(error)) from None
        self.fields = {name: set(FIELD.findall(text)) for name, text in self._texts.items()}
        self.varies_mesh = self._varies_mesh(files, recipe)
        if self.varies_mesh and any(map(is_generator, re.findall(r"\w+", self.code))):
            # An old mesh would make a script skip its mesher, or hide that it made nothing.
            self._copied = {n: path for n, path in self._copied.items() if not _MESH.match(n)}

    def write(self, case: Path, values: Mapping[str, Any], copy: Copy = shutil.copy) -> None:
        holders = {posixpath.dirname(name) for name in [*self._copied, *self._texts]}
        for folder in holders.union(self._folders):
            Path(posixpath.normpath(case / folder)).mkdir(parents=True, exist_ok=True)
        for name, path in self._copied.items():
            copy(path, Path(posixpath.normpath(case / name)))
        words = {
            name: value.encode().decode("latin-1") if isinstance(value, str) else value
            for name, value in values.items()
        }
        for name, text in self._texts.items():
            (case / name).write_bytes(fill(text, words).encode("latin-1"))

    def _set(self, name: str, path: str, value: str, known: list[str]) -> None:
        _check_fields(value, known)
        formula = _FORMULA.search(FIELD.sub("", value))
        if formula:
            raise ValueError(f"{formula[0]} is no name. Compute it under [derived].")
        bare_path = path.removeprefix("+")
        for file in self._holders(name):
            text = self._text(file)
            whole = self._with_includes(file, text, {file})
            if whole != text and _reach(whole, bare_path) > _reach(text, bare_path):
                text = whole  # A copy is changed, since other files may include the same one.
            self._texts[file] = dictionary.with_entry(text, path, value.encode().decode("latin-1"))
            self.settings.append(Setting(file, bare_path, value))

    def _holders(self, name: str) -> list[str]:
        """The files that `name` stands for: itself, its original, and its decomposed parts."""
        files = dict.fromkeys(each.removesuffix(".gz") for each in self._copied | self._texts)
        plain = layout.without_orig(name)
        parts = [each for each in files if re.sub(r"^processor\d+/", "", each) == name != each]
        twins = [each for each in files if layout.without_orig(each) == plain]
        if name in files and "orig" not in self.code:
            twins = [name]
        if not twins and not parts:
            hint = suggestion(name, list(files))
            raise ValueError(f"the case has no file {name}. Give a path inside the case. {hint}")
        return twins + parts

    def _text(self, name: str) -> str:
        if name in self._texts:
            return self._texts[name]
        if name in self._copied:
            return self._copied[name].read_bytes().decode("latin-1")
        return gzip.decompress(self._copied.pop(f"{name}.gz").read_bytes()).decode("latin-1")

    def _with_includes(self, name: str, text: str, open_files: set[str]) -> str:
        """The text, with that of each of the case's files in place of its #include."""
        for written, start, end in reversed(dictionary.includes(text)):
            file = layout.included_file(name, written)
            if file in self._copied and file not in open_files:
                inner = self._with_includes(file, self._text(file), open_files | {file})
                text = f"{text[:start]}{inner}\n{text[end:]}"
            elif len(open_files) > 1 and not written.startswith(("<", "$", "/", "~")):
                text = f'{text[:start]}#sinclude "<case>/{file}"{text[end:]}'
        return text

    def _varies_mesh(self, files: Mapping[str, Path], recipe: Recipe) -> bool:
        """Whether values go into a mesher's dictionary, or into a step that makes the mesh."""
        commands = [step.run for step in recipe.steps if step.role == "mesh"]
        texts = [*commands, *scripts.reached(files, commands).values()]
        inputs = [name for name, used in self.fields.items() if used and _MESH_INPUT.search(name)]
        return bool(inputs) or any(map(FIELD.search, texts))

    def _scan(self, name: str, text: str, known: list[str]) -> None:
        if not layout.ORIGINAL.match(name):
            for written, _, _ in dictionary.includes(text):
                self.included.add(layout.included_file(name, written))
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


def _reach(text: str, path: str) -> list[int]:
    """How often the text gives the entry at `path`, and then each block above it."""
    parts = path.split("/")
    paths = ["/".join(parts[:depth]) for depth in range(len(parts), 0, -1)]
    return [len(dictionary.occurrences(text, each)) for each in paths]
