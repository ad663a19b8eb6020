"""The files that a script, a dictionary or a piece of Python names.

A name that is only partly known, such as `$body.stl` or `f"{body}.stl"`, becomes the glob `*.stl`.
"""

import ast
import functools
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from foamwright_service.problems import scripts

ANY_FILE = "<any file>"  # is mentioned by Python that lists a folder
_LISTINGS = ("iterdir", "listdir", "scandir", "walk", "glob", "rglob", "copytree")
_NAMES_NO_FILE = ("name", "description", "unit", "case", "objective", "installation", "editor")
_LONGEST_TEXT = 1_000_000
_WORD = re.compile(r"[\w.~/*+@-]*[^\W\d][\w.~/*+@-]*")
_QUOTED = re.compile(r""""([^"\n]{1,250})"|'([^'\n]{1,250})'""")
_FOAM_COMMENT = re.compile(r'("[^"\n]*")|//[^\n]*|/\*.*?\*/', re.DOTALL)
_ASSIGNMENT = re.compile(r"""(?m)^[ \t]*(?:export[ \t]+)?(\w+)=["']?([^\s"';`(]+)["']?[ \t]*$""")
_HERE = re.compile(
    r"<case>|\$\{?(FOAM_CASE|PWD)\b\}?|\$\(pwd\)|\$\{0%/\*\}|\$\(dirname \"?\$0\"?\)"
)
_VARIABLE = re.compile(r"\"?\$(?:\{(\w+)[^}]*\}|(\w+))\"?")
_PLACEHOLDER = re.compile(r"\{\{\s*\w+\s*\}\}|\{[\w:.!]*\}|%[\d.]*[sdfg]")
_EXISTS = re.compile(r"(?<=\s)-[defx] +\S+(?= +\])")
_WRITES = re.compile(
    r"""(?m)(?:>|\s--?o(?:ut(?:put)?)?[ =]|\btee(?: -a)? )\s*["']?([^\s"';&|>)]+)"""
    r"""|\b(?:cp|mv|rsync|mkdir|touch)\b[^;&|>\n]* ["']?([^\s"';&|>)]+)["']?[ \t]*(?=$|[;&|)])"""
)
_WRITER = re.compile(r"to_(csv|json|excel|parquet|pickle)|save\w*|makedirs|FileHandler|basicConfig")


@dataclass(frozen=True)
class Mentions:
    paths: frozenset[str] = frozenset()
    written: frozenset[str] = frozenset()  # those that it writes to, which are no input

    @functools.cached_property
    def names(self) -> frozenset[str]:
        """The names of files and folders, wherever they lie. A bare suffix stands for a glob."""
        parts = {part for path in self.paths for part in path.split("/")}
        return frozenset(parts | {f"*{part}" for part in parts if part.startswith(".")})

    @functools.cached_property
    def globs(self) -> frozenset[str]:
        return frozenset(name for name in self.names if is_telling_glob(name))

    @functools.cached_property
    def far(self) -> frozenset[str]:
        """The paths that may lead out of a case."""
        leaving = (path for path in self.paths if path.startswith(("/", "~/")) or "../" in path)
        return frozenset(leaving)


def is_telling_glob(name: str) -> bool:
    """`*.stl` is, but `*` and `.*` would take in everything."""
    return "*" in name and sum(map(str.isalnum, name)) >= 2


def in_file(path: Path) -> Mentions:
    status = path.stat()
    if status.st_size > _LONGEST_TEXT:
        return Mentions()
    return _in_version(path, (status.st_ino, status.st_size, status.st_ctime_ns))


def in_shell(code: str) -> Mentions:
    known = {"HOME": "~"}
    code = _HERE.sub(".", code)
    for name, value in _ASSIGNMENT.findall(code):
        known[name] = _expanded(value, known)
    code = _EXISTS.sub("", _expanded(code, known))
    written = {redirected or copied for redirected, copied in _WRITES.findall(code)}
    return Mentions(_paths_in([code]), frozenset(written))


def in_toml(table: dict[str, Any]) -> Mentions:
    """Each string of a `problem.toml` may be a command, or a path with spaces in it."""
    texts = list(_texts(table))
    said = in_shell("\n".join(texts))
    return Mentions(said.paths.union(texts), said.written)


def _texts(table: Any) -> Iterator[str]:
    """The strings that may name a file. A PATH names several."""
    if isinstance(table, str):
        yield table
        yield from table.split(":") if table.startswith("/") else []
    elif isinstance(table, list):
        for item in table:
            yield from _texts(item)
    elif isinstance(table, dict):
        for key, value in table.items():
            yield key if "." in key else ""  # a file under [entries]
            yield from _texts(None if key in _NAMES_NO_FILE else value)


@functools.lru_cache(maxsize=50_000)
def _in_version(path: Path, _version: object) -> Mentions:
    content = path.read_bytes()
    if b"\0" in content[:4096]:
        return Mentions()
    text = content.decode(errors="surrogateescape")
    if path.suffix == ".py" or re.match(r"#!.*python", text):
        return _in_python(content, text)
    if scripts.is_script(path):
        return in_shell(scripts.code(path))
    text = _FOAM_COMMENT.sub(lambda found: found[1] or " ", text)
    text = re.sub(r"<(system|constant)>", r"./\1", _HERE.sub(".", text))
    paths = _paths_in([_expanded(text, {"HOME": "~"})])
    if path.name != "controlDict":  # which names a solver and libraries by plain words
        paths = frozenset(
            each for each in paths if "." in each or "/" in each or f'"{each}"' in text
        )
    return Mentions(paths)


def _in_python(source: bytes, text: str) -> Mentions:
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError, RecursionError):
        return in_shell(text)
    strings = list(_strings(tree))
    paths = _paths_in(strings) | {each for each in strings if "\n" not in each}
    return Mentions(paths, frozenset(_written_by(tree)))


def _written_by(tree: ast.AST) -> Iterator[str]:
    """The strings in each call that writes a file, and in the variables that the call uses."""
    assigned = {
        target.id: node.value
        for node in ast.walk(tree)
        if isinstance(node, ast.Assign)
        for target in node.targets
        if isinstance(target, ast.Name)
    }
    for call in (node for node in ast.walk(tree) if isinstance(node, ast.Call)):
        name = ast.unparse(call.func).rpartition(".")[2]
        modes = [each for each in _strings(call) if re.fullmatch(r"[wax][bt+]?", each)]
        if name.startswith("write_") or name in ("mkdir", "touch"):
            place: ast.AST = call.func  # its arguments are the content, which may have been read
        elif _WRITER.fullmatch(name) or (name == "open" and modes):
            place = call.args[0] if call.args and name != "open" else call
        else:
            continue
        yield from _strings(place)
        for node in ast.walk(place):
            if isinstance(node, ast.Name) and node.id in assigned:
                yield from _strings(assigned[node.id])


def _strings(node: ast.AST) -> Iterator[str]:
    """Its strings, without docstrings, and the files and folders that its imports could mean."""
    if isinstance(node, ast.Import | ast.ImportFrom):
        modules = [alias.name for alias in node.names] + [getattr(node, "module", None) or ""]
        for part in ".".join(modules).split("."):
            yield from (part, f"{part}.py")
    elif isinstance(node, ast.Attribute) and node.attr in _LISTINGS:
        yield ANY_FILE
        yield from _strings(node.value)
    elif isinstance(node, ast.JoinedStr):
        yield "".join(str(v.value) if isinstance(v, ast.Constant) else "*" for v in node.values)
    elif isinstance(node, ast.Constant) and isinstance(node.value, str):
        yield node.value
    elif not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)):
        for child in ast.iter_child_nodes(node):
            yield from _strings(child)


def _expanded(text: str, known: dict[str, str]) -> str:
    return _VARIABLE.sub(lambda found: known.get(found[1] or found[2], "*"), text)


def _paths_in(texts: Iterable[str]) -> frozenset[str]:
    """Every word, and whatever is in quotes, since that may have spaces."""
    found: set[str] = set()
    for text in texts:
        text = _PLACEHOLDER.sub("*", text)
        found.update(_WORD.findall(text))
        found.update(double or single for double, single in _QUOTED.findall(text))
    return frozenset(found)
