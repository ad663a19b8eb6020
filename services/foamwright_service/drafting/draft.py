"""The parts of a first `problem.toml`, and its text."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

Table = dict[str, Any]
_RESERVED = ("pi", "case", "residuals", "fidelity")


@dataclass
class Draft:
    name: str
    case: str  # the path by which the problem's folder reaches the case
    steps: list[str | Table]
    variables: dict[str, Table] = field(default_factory=dict)
    derived: dict[str, str] = field(default_factory=dict)
    entries: dict[str, dict[str, str]] = field(default_factory=dict)
    outputs: dict[str, str | Table] = field(default_factory=dict)
    objective: Table = field(default_factory=dict)
    tables: dict[str, Table] = field(default_factory=dict)  # any others, by their headings
    notes: dict[str, list[str]] = field(default_factory=dict)  # comments that end those tables

    def set_entry(self, file: str, path: str, value: str) -> None:
        self.entries.setdefault(file, {})[path] = value

    def free_name(self, wanted: str) -> str:
        """A name like `wanted` that an output may have."""
        name = re.sub(r"[^A-Za-z0-9]+", "_", wanted).strip("_")[:60]
        name = name if name[:1].isalpha() else f"f_{name}"
        while name in (*self.outputs, *self.variables, *self.derived, *_RESERVED):
            name += "_2"
        return name

    def text(self) -> str:
        lines = [
            "# A draft that runs as it stands. Change the variables and the objective to the ones",
            "# that you care about, then try it with `foamwright check`.",
            *_pairs({"name": self.name, "case": self.case, "steps": self.steps}),
            *_table("variables", self.variables),
        ]
        if self.variables:
            lines.append('# baffles = { kind = "integer", lower = 0, upper = 4 }')
            lines.append('# model = { options = ["kEpsilon", "realizableKE"] }')
        lines += _table("derived", self.derived)
        for number, (file, changes) in enumerate(self.entries.items()):
            blank, *table = _table(f"entries.{_value(file)}", changes)
            note = (
                "# Each line replaces one entry in a copy of the case. A leading + adds an entry."
            )
            lines += [blank, note, *table] if number == 0 else [blank, *table]
        for heading, content in self.tables.items():
            lines += _table(heading, content, self.notes)
        lines += _table("outputs", self.outputs)
        lines += _table("objective", self.objective, self.notes)
        lines += _table("limits", {"cpu_s": 3600})
        return "\n".join(lines) + "\n"


def _table(heading: str, content: Table, notes: dict[str, list[str]] | None = None) -> list[str]:
    comments = [f"# {line}" for line in (notes or {}).get(heading, [])]
    return ["", f"[{heading}]", *_pairs(content), *comments] if content else []


def _pairs(table: Table) -> list[str]:
    return [
        f"{key if re.fullmatch(r'[A-Za-z0-9_-]+', key) else _value(key)} = {_value(value)}"
        for key, value in table.items()
    ]


def _value(value: Any) -> str:
    if isinstance(value, dict):
        return f"{{ {', '.join(_pairs(value))} }}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_value, value))}]"
    if isinstance(value, float):
        return f"{value:.12g}"
    if isinstance(value, str) and "\n" in value and "'''" not in value:
        return f"'''{value}'''"
    return json.dumps(value, ensure_ascii=False)
