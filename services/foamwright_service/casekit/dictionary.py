"""Finds and replaces entries in the text of an OpenFOAM dictionary, leaving the rest as it is."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from foamwright_service.problems.toml_file import suggestion

_TOKEN = re.compile(
    r"""(?P<comment>//[^\n]*|/\*.*?\*/)
    | \#\{.*?\#\} | "(?:\\.|[^"\\])*" | \$?\{\{.*?\}\} | \$\{[^}]*\}
    | [{};] | (?:[^\s{};"/]|/(?![/*]))+""",
    re.DOTALL | re.VERBOSE,
)


@dataclass(frozen=True)
class Entry:
    """The value lies in `text[start:end]`: with its semicolon, or with its braces if a block."""

    key: str
    start: int
    end: int
    is_block: bool

    def value(self, text: str) -> str:
        tokens = _tokens(text, self.start, self.end)
        return " ".join(token[0] for token in tokens).removesuffix(" ;")


def _tokens(text: str, start: int, end: int) -> Iterator[re.Match[str]]:
    return (token for token in _TOKEN.finditer(text, start, end) if not token["comment"])


def entries(text: str, block: Entry | None = None) -> dict[str, Entry]:
    """The entries directly in `block`, or at the top. The last of a name wins, as in OpenFOAM."""
    found = {}
    tokens = _tokens(text, *((block.start + 1, block.end - 1) if block else (0, len(text))))
    for key in tokens:
        if key[0] == ";":
            continue
        if key[0].startswith("#"):
            if key[0] not in ("#else", "#endif"):
                _skip_argument(tokens)
            continue
        depth, first = 0, None
        for token in tokens:
            first = first or token
            depth += {"{": 1, "}": -1}.get(token[0], 0)
            if depth == 0 and token[0] == ("}" if first[0] == "{" else ";"):
                name = key[0].strip('"')
                found[name] = Entry(name, first.start(), token.end(), first[0] == "{")
                break
    return found


def _skip_argument(tokens: Iterator[re.Match[str]]) -> None:
    """A directive such as `#includeFunc mag(U, p)` has no semicolon to end it."""
    depth = 0
    for token in tokens:
        if not token[0].startswith('"'):
            depth += sum(map(token[0].count, "({")) - sum(map(token[0].count, ")}"))
        if depth <= 0:
            return


def lookup(text: str, path: str) -> str | None:
    """The value at a path such as `boundaryField/inlet/type`, if the text itself holds one."""
    entry = None
    for key in path.split("/"):
        if (entry and not entry.is_block) or not (entry := entries(text, entry).get(key)):
            return None
    return entry.value(text) if entry else None


def with_entry(text: str, path: str, value: str) -> str:
    """Sets the entry at `path`. Only a path that starts with + may add one.

    OpenFOAM ignores an entry that it does not know, so adding a misspelt one would give every
    design the same answer. That raises ValueError instead.
    """
    value = value.strip().removesuffix(";")
    value = value if re.match(r"\{(?!\{)", value) else f"{value};"
    keys = path.removeprefix("+").split("/")
    block = None
    for depth, key in enumerate(keys):
        if block and not block.is_block:
            raise ValueError(f"{block.key} is a value, so it holds no {key}.")
        siblings = entries(text, block)
        if key not in siblings:
            if "." in key and key.partition(".")[0] in siblings and not path.startswith("+"):
                raise ValueError(f'a path goes by slashes. Write "{path.replace(".", "/")}".')
            if not path.startswith("+"):
                raise ValueError(
                    f"the file has no entry {key}. {suggestion(key, list(siblings))} "
                    f'To add it, write "+{path}".'
                )
            for inner in reversed(keys[depth + 1 :]):
                value = f"{{ {inner} {value} }}"
            if not block:
                return f"{text}\n{key} {value}\n"
            return f"{text[: block.end - 1]} {key} {value} {text[block.end - 1 :]}"
        block = siblings[key]
    assert block is not None
    # Later lines keep their numbers, so that OpenFOAM's complaints point into the user's file.
    padding = "\n" * (text.count("\n", block.start, block.end) - value.count("\n"))
    return text[: block.start] + value + padding + text[block.end :]
