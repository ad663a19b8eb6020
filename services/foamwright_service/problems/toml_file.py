"""Reads `problem.toml`, and traces a mistake in it back to its line."""

import re
import tomllib
import unicodedata
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

from foamwright_service.errors import ProblemError
from foamwright_service.problems import shapes, spec
from foamwright_service.shapes.spec import ShapeSpec
from foamwright_service.spelling import suggestion

FILE_NAME = "problem.toml"
MAX_BYTES = 4_000_000
Key = Sequence[str | int]
TableT = TypeVar("TableT", bound=spec.Table)

AT_THE_TOP = "at the top, above the first [table]"
_SECTIONS: dict[str, type[spec.Table]] = {
    "convergence": spec.Convergence,
    "limits": spec.Limits,
    "objective": spec.ObjectiveTable,
}
_KEYS = {name: list(table.model_fields) for name, table in _SECTIONS.items()} | {
    "variables": spec.VARIABLE_KEYS,
    "outputs": list(spec.Output.model_fields),
    "steps": list(spec.Step.model_fields),
    "shapes": list(ShapeSpec.model_fields),
    "calibrate": list(spec.OperatingPoint.model_fields),
}
# pydantic's names for a mistake, in a model and in a dataclass.
_UNKNOWN_KEY = ("extra_forbidden", "unexpected_keyword_argument")
_NOT_A_TABLE = ("model_type", "dataclass_type")
_HOMES = dict.fromkeys(spec.Spec.model_fields, AT_THE_TOP) | {
    key: f"under [{name}]" for name, table in _SECTIONS.items() for key in table.model_fields
}


class TomlFile:
    """The parsed file: the whole `spec`, and a merged recipe for each fidelity."""

    def __init__(self, folder: Path, default_name: str) -> None:
        path = folder / FILE_NAME
        if not path.is_file():
            raise ProblemError("no such file. `foamwright new CASE_DIR` drafts one.", FILE_NAME)
        if path.stat().st_size > MAX_BYTES:
            raise ProblemError(f"larger than {MAX_BYTES:,} bytes.", FILE_NAME)
        try:
            self.text = path.read_text("utf-8-sig")
            table = tomllib.loads(self.text)
        except UnicodeDecodeError:
            raise ProblemError("not UTF-8 text. Save it as UTF-8.", FILE_NAME) from None
        except RecursionError:
            raise ProblemError("nested too deeply.", FILE_NAME) from None
        except tomllib.TOMLDecodeError as error:
            raise _syntax_error(str(error), self.text) from None
        self.table = table
        table = self._with_shapes(table)
        self.spec = self._validated(spec.Spec, {"name": default_name, **table})
        shared = {key: table[key] for key in spec.Recipe.model_fields if key in table}
        self.recipes: dict[str, spec.Recipe] = {
            name: self._validated(spec.Recipe, _merged(shared, changes), "fidelities", name)
            for name, changes in {"standard": {}, **self.spec.fidelities}.items()
        }

    def error(self, key: Key, message: str) -> ProblemError:
        dotted = ".".join(str(part) for part in key if isinstance(part, str))
        return ProblemError(f"{dotted}: {message}", FILE_NAME, self._line_of(key))

    def _with_shapes(self, table: dict[str, Any]) -> dict[str, Any]:
        """With the shapes' variables and outputs after the user's own. An entry under
        `[variables]` can give one of a shape's variables a range of its own."""
        declared = self._validated(spec.ShapeTables, {"shapes": table.get("shapes", {})}).shapes
        variables, outputs = table.get("variables", {}), table.get("outputs", {})
        if not (declared and isinstance(variables, dict) and isinstance(outputs, dict)):
            return table
        variables, outputs = dict(variables), dict(outputs)
        for name, shape in declared.items():
            try:
                added = shapes.variables_of(name, shape)
            except ValueError as error:
                raise self.error(["shapes", name, "held"], f"{error}.") from None
            for key, usual in added.items():
                own = variables.pop(key, {})
                variables[key] = usual | own if isinstance(own, dict) else own
            for key, output in shapes.outputs_of(name, shape).items():
                if key in outputs:
                    raise self.error(["outputs", key], f"the shape {name} gives this already.")
                outputs[key] = output
        return table | {"variables": variables, "outputs": outputs}

    def _validated(self, model: type[TableT], table: dict[str, Any], *prefix: str) -> TableT:
        try:
            return model.model_validate(table)
        except ValidationError as failure:
            # A misspelt key also shows as a missing one, and is the better clue.
            first = min(failure.errors(), key=lambda e: e["type"] not in _UNKNOWN_KEY)
        key = [*prefix, *(part for part in first["loc"] if part != "[key]")]
        raise self.error(key, _explained(first, model))

    def _line_of(self, key: Key) -> int | None:
        """Follows the key's parts down the text; tomllib keeps no positions."""
        code = re.sub(r"(?m)^[ \t]*#.*", "", self.text)
        found = None
        for depth, part in enumerate(key):
            if isinstance(part, int):
                name = re.escape(str(key[depth - 1]))
                headers = list(re.finditer(rf"\[\[[\w.]*{name}\]\]", code))
                found = headers[part].start() if part < len(headers) else found
            else:
                as_key = re.compile(rf"""(?<![\w-]){re.escape(part)}["']?\s*[=.\]]""")
                match = as_key.search(code, found or 0)
                found = match.start() if match else found
        return None if found is None else code.count("\n", 0, found) + 1


def _explained(error: Mapping[str, Any], model: type[spec.Table]) -> str:
    """One of pydantic's errors, in the file's own terms."""
    kind = error["type"]
    path = [part for part in error["loc"] if isinstance(part, str)]
    if kind == "missing":
        return "missing. Add it."
    if kind == "string_pattern_mismatch":
        return f"{error['input']!r} cannot be a name. Use a letter, then letters, digits, _."
    if kind not in _UNKNOWN_KEY + _NOT_A_TABLE:
        return str(error["msg"]).removeprefix("Value error, ") + "."
    is_unknown = kind in _UNKNOWN_KEY
    word = path[-1]
    if word in _HOMES and (is_unknown or (len(path) > 1 and word != "calibrate")):
        return f"not a key of this table. It belongs {_HOMES[word]}."
    keys = list(model.model_fields)
    if len(path) > 1 or not is_unknown:
        keys = _KEYS["calibrate" if "calibrate" in path else path[0]]
    if is_unknown:
        return f"not a key of this table. {suggestion(word, keys)}"
    return f"give a table, with keys from: {', '.join(keys)}."


def _syntax_error(said: str, text: str) -> ProblemError:
    """Names a look-alike, such as a curly quotation mark from a word processor."""
    at = re.search(r"at line (\d+), column (\d+)", said)
    if not at:
        return ProblemError(f"not TOML: {said}.", FILE_NAME)
    found = text.split("\n")[int(at[1]) - 1][int(at[2]) - 1 :][:1]
    hint = "" if found.isascii() else f" Retype the {unicodedata.name(found, found).lower()} there."
    return ProblemError(f"not TOML: {said}.{hint}", FILE_NAME, int(at[1]))


def _merged(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """Tables merge key by key; any other value replaces."""
    return base | {
        key: _merged(base[key], value)
        if isinstance(value, dict) and isinstance(base.get(key), dict)
        else value
        for key, value in changes.items()
    }
