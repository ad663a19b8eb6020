"""The names that a recipe defines, and the expressions that it writes in them."""

import re
from collections.abc import Iterable
from typing import Any

from foamwright_service.errors import ProblemError
from foamwright_service.problems.expressions import Expression
from foamwright_service.problems.spec import NUMBER
from foamwright_service.problems.toml_file import FILE_NAME, Key, TomlFile
from foamwright_service.spelling import suggestion

Values = dict[str, Any]

_RESERVED = ("pi", "case", "residuals")


def compute(expression: Expression, values: Values) -> Any:
    try:
        return expression(values)
    except (TypeError, ValueError, IndexError) as error:
        raise ProblemError(f"cannot compute {expression.text}: {error}", FILE_NAME) from error


class Formulas:
    """Names are declared in order, and an expression may use only those before it.

    `used` holds the names that are read by anything but a derived value, which uses its terms
    only if it is used itself.
    """

    def __init__(self, toml: TomlFile) -> None:
        self._toml = toml
        self.known = ["fidelity"]
        self.used: set[str] = set()
        self.derived: dict[str, Expression] = {}  # from the design and the settings
        self.computed: dict[str, Expression] = {}  # outputs, from other outputs too

    def declare(self, table: str, names: Iterable[str]) -> None:
        for name in names:
            if name in self.known or name in _RESERVED:
                raise self._toml.error([table, name], "this name is taken. Choose another.")
            self.known.append(name)

    def forget(self, names: Iterable[str]) -> None:
        for name in names:
            self.known.remove(name)

    def derive(self, name: str, text: str) -> None:
        key = ["derived", name]
        self.derived[name] = self._parsed(text, key, Expression)
        self._check_options(self.derived[name], key)
        self.declare("derived", [name])

    def add_output(self, name: str, text: str) -> None:
        self.computed[name] = self.read(text, ["outputs", name])
        self.declare("outputs", [name])

    def read(self, text: str, key: Key, kind: type[Expression] = Expression) -> Expression:
        """Parses arithmetic. A mistake in it is traced to `key` in problem.toml."""
        expression = self._parsed(text, key, kind)
        self._check_options(expression, key)
        self.used |= expression.names
        return expression

    def read_field(self, name: str, key: Key) -> None:
        """Checks a `{{name}}`, in which an option stands by its name."""
        self.used |= self._parsed(name, key, Expression).names

    def with_terms(self, names: Iterable[str]) -> set[str]:
        """`names`, and all that they are derived from."""
        found = set(names)
        for name, expression in reversed((self.derived | self.computed).items()):
            if name in found:
                found |= expression.names
        return found

    def with_dependants(self, names: Iterable[str]) -> set[str]:
        """`names`, and all that is derived from them."""
        found = set(names)
        for name, expression in (self.derived | self.computed).items():
            if expression.names & found:
                found.add(name)
        return found

    def _parsed(self, text: str, key: Key, kind: type[Expression]) -> Expression:
        try:
            expression = kind(text)
        except ValueError as error:
            raise self._toml.error(key, str(error)) from None
        for name in expression.names.difference(self.known):
            hint = suggestion(name, self.known)
            raise self._toml.error(key, f"{name} is not defined before this. {hint}")
        return expression

    def _check_options(self, expression: Expression, key: Key) -> None:
        """In arithmetic an option is its number, which is wrong for one that is named "0.1"."""
        variables = self._toml.spec.variables
        for name in sorted(expression.operands & variables.keys()):
            options = variables[name].options
            spelt = [option if re.fullmatch(NUMBER, option) else "…" for option in options]
            for number, option in enumerate(spelt):
                if option != "…" and float(option) != number:
                    raise self._toml.error(
                        key,
                        f"{name} is its option's number here, so {option} would count as "
                        f"{number}. For the option's value, write [{', '.join(spelt)}][{name}].",
                    )
