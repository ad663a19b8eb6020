"""Arithmetic over named values, for derived values, outputs, objectives and constraints."""

import ast
import functools
import itertools
import operator
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np


def _of_all(reduce: Callable[..., Any]) -> Callable[..., Any]:
    """`mean(a, b)` is the mean of the two, and `mean(a)` that of an array's elements."""
    return lambda *x: reduce(np.broadcast_arrays(*x), axis=0) if len(x) > 1 else reduce(x[0])


_REDUCTIONS = ("mean", "std", "sum", "min", "max")
FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{
        name: getattr(np, name)
        for name in "abs sqrt exp log log10 sin cos tan tanh asin acos atan atan2 hypot radians "
        "degrees floor ceil round where".split()
    },
    **{name: _of_all(getattr(np, name)) for name in _REDUCTIONS},
    "int": lambda x: np.asarray(x).astype(np.int64)[()],
}
_OPERATORS: dict[type[ast.AST], Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.FloorDiv: np.floor_divide,
    ast.Mod: np.mod,
    ast.Pow: np.float_power,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
    ast.Not: np.logical_not,
    ast.And: np.logical_and,
    ast.Or: np.logical_or,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
}
# A strict inequality is broken where its sides are equal, by the least amount there is.
_MARGINS: dict[type[ast.AST], Callable[..., Any]] = {
    ast.GtE: lambda left, right: np.subtract(left, right, dtype=float),
    ast.LtE: lambda left, right: np.subtract(right, left, dtype=float),
    ast.Gt: lambda left, right: np.nextafter(np.subtract(left, right, dtype=float), -np.inf),
    ast.Lt: lambda left, right: np.nextafter(np.subtract(right, left, dtype=float), -np.inf),
}
_Term = Callable[[Mapping[str, Any]], Any]


class Expression:
    """`Expression("2 * sin(a)")({"a": 1.0})`. Arrays go through element by element,
    unless it builds, indexes or reduces one: `is_elementwise` says which.

    Raises ValueError for text that is not arithmetic. A division by zero gives inf, not an error.
    """

    def __init__(self, text: str) -> None:
        self.text = text
        self.names: set[str] = set()
        self.operands: set[str] = set()  # the names that stand anywhere but alone as an index
        self.is_elementwise = True
        try:
            self._term = self._compile_whole(ast.parse(" ".join(text.split()), mode="eval").body)
        except (SyntaxError, RecursionError, MemoryError) as error:
            raise ValueError(f"cannot read {text[:80]!r} as arithmetic ({error}).") from None

    def __call__(self, values: Mapping[str, Any]) -> Any:
        with np.errstate(all="ignore"):
            return self._term(values)

    def _compile_whole(self, node: ast.expr) -> _Term:
        return self._compile(node)

    def _compile(self, node: ast.expr, is_index: bool = False) -> _Term:
        match node:
            case ast.Constant(value=int() | float() as number):
                return lambda _: number
            case ast.Name(id="pi"):
                return lambda _: np.pi
            case ast.Name(id=name):
                self.names.add(name)
                if not is_index:
                    self.operands.add(name)
                return operator.itemgetter(name)
            case ast.BinOp(op=ast.BitXor()):
                raise ValueError("write a power as **, not ^.")
            case ast.BinOp(left, op, right) if type(op) in _OPERATORS:
                return self._apply(_OPERATORS[type(op)], left, right)
            case ast.UnaryOp(op, operand) if type(op) in _OPERATORS:
                return self._apply(_OPERATORS[type(op)], operand)
            case ast.BoolOp(op, terms):
                return self._apply(lambda *x: functools.reduce(_OPERATORS[type(op)], x), *terms)
            case ast.Compare(left, [op], [right]) if type(op) in _OPERATORS:
                return self._apply(_OPERATORS[type(op)], left, right)
            case ast.Compare(left, ops, rights) if len(ops) > 1:
                links = zip([left, *rights], ops, rights, strict=False)
                return self._compile(
                    ast.BoolOp(ast.And(), [ast.Compare(a, [op], [b]) for a, op, b in links])
                )
            case ast.List(items):
                self.is_elementwise = False
                return self._apply(lambda *x: np.array(x), *items)
            case ast.Subscript(array, index):
                self.is_elementwise = False
                items_of, place = self._compile(array), self._compile(index, is_index=True)
                return lambda values: items_of(values)[FUNCTIONS["int"](place(values))]
            case ast.Call(ast.Name(id=name), arguments, []) if name in FUNCTIONS:
                # NumPy would take one more as the array to overwrite.
                count = getattr(FUNCTIONS[name], "nin", len(arguments))
                if count != len(arguments):
                    raise ValueError(f"{name} takes {count} {'values' if count > 1 else 'value'}.")
                self.is_elementwise &= name not in _REDUCTIONS or len(arguments) > 1
                return self._apply(FUNCTIONS[name], *arguments)
        raise ValueError(
            f"{ast.unparse(node)[:80]!r} is not allowed. Use numbers, names, operators and "
            f"{', '.join(FUNCTIONS)}."
        )

    def _apply(self, function: Callable[..., Any], *nodes: ast.expr) -> _Term:
        terms = [self._compile(node) for node in nodes]
        return lambda values: function(*[term(values) for term in terms])


class Limit(Expression):
    """An inequality, whose value is its margin: how far it holds, and negative if it does not.

    `Limit("lift >= 0.8")({"lift": 1.0})` is 0.2. A chain has the least margin of its links.
    """

    def _compile_whole(self, node: ast.expr) -> _Term:
        if not isinstance(node, ast.Compare) or any(type(op) not in _MARGINS for op in node.ops):
            raise ValueError(
                f"{self.text[:80]!r} is not an inequality. Write each limit on its own, with <= or "
                '>=, as in "lift >= 0.8". For an equality, give a band: "0.79 <= lift <= 0.81".'
            )
        sides = itertools.pairwise([node.left, *node.comparators])
        links = [
            self._apply(_MARGINS[type(op)], left, right)
            for op, (left, right) in zip(node.ops, sides, strict=True)
        ]
        return lambda values: functools.reduce(np.minimum, [link(values) for link in links])
