"""Finds and replaces entries in the text of an OpenFOAM dictionary, leaving the rest as it is.

These functions see only the text. They follow no #include, #if or $macro.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from foamwright_service.spelling import suggestion

_TOKEN = re.compile(
    r"""(?P<comment>//[^\n]*|/\*.*?\*/)
    | \#\{.*?\#\} | "(?:\\.|[^"\\])*" | \$?\{\{.*?\}\} | \$\{[^}]*\}
    | [{};] | (?:[^\s{};"/]|/(?![/*]))+""",
    re.DOTALL | re.VERBOSE,
)
_INCLUDES = ("#include", "#sinclude", "#includeIfPresent")
# How many arguments a directive takes, where that is not one.
_ARGUMENTS = {"#else": 0, "#endif": 0, "#default": 0, "#merge": 0, "#overwrite": 0, "#ifeq": 2}
_BRACKET_NEXT = re.compile(r"\s*\(")


@dataclass(frozen=True)
class Entry:
    """The value lies in `text[start:end]`: with its semicolon, or with its braces if a block."""

    key: str
    start: int
    end: int
    is_block: bool
    is_pattern: bool = False  # a key in quotes is a regular expression

    def value(self, text: str) -> str:
        tokens = _tokens(text, self.start, self.end)
        return " ".join(token[0] for token in tokens).removesuffix(" ;")


def entries(text: str, block: Entry | None = None) -> dict[str, Entry]:
    """The entries directly in `block`, or at the top. The last of a name wins, as in OpenFOAM."""
    return {entry.key: entry for entry in each_entry(text, block)}


def occurrences(text: str, path: str) -> list[Entry]:
    """Every entry at a path such as `boundaryField/inlet/type`. A block may be given twice."""
    found: list[Entry | None] = [None]
    for key in path.split("/"):
        blocks = [each for each in found if not each or each.is_block]
        found = [each for block in blocks for each in each_entry(text, block) if each.key == key]
    return [each for each in found if each]


def lookup(text: str, path: str) -> str | None:
    """The last value at `path`, if the text itself holds one."""
    found = occurrences(text, path)
    return found[-1].value(text) if found else None


def keys(text: str, path: str) -> list[str]:
    """The keys in the block at `path`, or none if there is no such block."""
    blocks = [each for each in occurrences(text, path) if each.is_block]
    return list({key: None for block in blocks for key in entries(text, block)})


def matching(siblings: Iterable[Entry], name: str) -> Entry | None:
    """The entry that OpenFOAM uses for a name: its own, or else the last pattern that fits."""
    latest_first = list(siblings)[::-1]
    own = [each for each in latest_first if each.key == name]
    patterns = [each for each in latest_first if each.is_pattern and fits(each.key, name)]
    return next(iter(own + patterns), None)


def includes(text: str) -> list[tuple[str, int, int]]:
    """The file that each #include names, and where the directive starts and ends."""
    if "include" not in text:
        return []
    found = []
    tokens = _tokens(text, 0, len(text))
    for token in tokens:
        name = next(tokens, None) if token[0] in _INCLUDES else None
        if name:
            found.append((name[0].strip('"'), token.start(), name.end()))
    return found


def with_entry(text: str, path: str, value: str) -> str:
    """Sets the entry at `path` wherever it stands, such as in both branches of an #if.

    Only a path that starts with + may add one. OpenFOAM ignores an entry that it does not know, so
    adding a misspelt one would give every design the same answer. That raises ValueError instead.
    """
    value = value.strip().removesuffix(";")
    if not re.match(r"\{(?!\{)", value):
        value += ";"
    parts = path.removeprefix("+").split("/")
    parents: list[Entry] = []
    for depth, key in enumerate(parts):
        found = occurrences(text, "/".join(parts[: depth + 1]))
        if found:
            parents = found
            continue
        block = parents[-1] if parents else None
        if block and not block.is_block:
            raise ValueError(f"{block.key} is a value, so it holds no {key}.")
        siblings = entries(text, block)
        pattern = matching(siblings.values(), key)
        if pattern:  # The name gets a copy of its own, so that the others keep theirs.
            return with_entry(_added(text, block, key, _one_line(text, pattern)), path, value)
        if not path.startswith("+"):
            raise ValueError(_why_missing(path, key, list(siblings)))
        for inner in reversed(parts[depth + 1 :]):
            value = f"{{ {inner} {value} }}"
        return _added(text, block, key, value)
    # A value may be made from an earlier block of the same name, which must then stay.
    alike = [entry for entry in parents if entry.is_block == parents[-1].is_block]
    for entry in reversed(alike):
        # Later lines keep their numbers, so that OpenFOAM's complaints point into the user's file.
        padding = "\n" * (text.count("\n", entry.start, entry.end) - value.count("\n"))
        text = text[: entry.start] + value + padding + text[entry.end :]
    return text


def _added(text: str, block: Entry | None, key: str, value: str) -> str:
    if not block:
        return f"{text}\n{key} {value}\n"
    return f"{text[: block.end - 1]} {key} {value} {text[block.end - 1 :]}"


def _one_line(text: str, entry: Entry) -> str:
    original = text[entry.start : entry.end]
    if "#" in original or "//" in original:
        return original  # a comment or a piece of code may need its line ends
    return " ".join(original.split())


def _why_missing(path: str, key: str, siblings: list[str]) -> str:
    if "." in key and key.partition(".")[0] in siblings:
        return f'a path goes by slashes. Write "{path.replace(".", "/")}".'
    return f'the file has no entry {key}. {suggestion(key, siblings)} To add it, write "+{path}".'


def fits(pattern: str, name: str) -> bool:
    """Whether a key in quotes stands for the name."""
    try:
        return "[[:" not in pattern and bool(re.fullmatch(pattern, name))
    except re.error:
        return False


def _tokens(text: str, start: int, end: int) -> Iterator[re.Match[str]]:
    return (token for token in _TOKEN.finditer(text, start, end) if not token["comment"])


def each_entry(text: str, block: Entry | None) -> Iterator[Entry]:
    """The entries directly in `block`, or at the top, in order and with any repeats."""
    start, end = (block.start + 1, block.end - 1) if block else (0, len(text))
    tokens = _tokens(text, start, end)
    for key in tokens:
        if key[0].startswith("#"):
            for _ in range(_ARGUMENTS.get(key[0], 1)):
                _skip_argument(tokens)
        elif key[0] != ";":
            yield from _entry_after(key[0], tokens)


def _entry_after(key: str, tokens: Iterator[re.Match[str]]) -> Iterator[Entry]:
    """Gives the one entry, or none if the text ends first."""
    depth = 0
    first = None
    for token in tokens:
        first = first or token
        is_block = first[0] == "{"
        depth += {"{": 1, "}": -1}.get(token[0], 0)
        if depth == 0 and token[0] == ("}" if is_block else ";"):
            yield Entry(key.strip('"'), first.start(), token.end(), is_block, key[0] == '"')
            return


def _skip_argument(tokens: Iterator[re.Match[str]]) -> None:
    """A directive such as `#includeFunc mag(U, p)` has no semicolon to end it."""
    depth = 0
    for token in tokens:
        if not token[0].startswith('"'):
            depth += sum(map(token[0].count, "({")) - sum(map(token[0].count, ")}"))
        goes_on = token[0] in ("#eval", "#calc") or _BRACKET_NEXT.match(token.string, token.end())
        if depth <= 0 and not goes_on:
            return
