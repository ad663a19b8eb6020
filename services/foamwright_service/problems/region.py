"""The known constraints: what can be said against a design before anything runs."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from foamwright.model import Floats, Variables
from foamwright_service.problems.expressions import Expression, Limit
from foamwright_service.problems.fidelity import Fidelity
from foamwright_service.problems.formulas import Values, compute
from foamwright_service.problems.toml_file import TomlFile

Bools = NDArray[np.bool_]


class Region:
    """Rules on the variables are tested on whole arrays; those on the shapes, design by design.

    A limit in `subject_to` that the shapes decide alone is a known constraint too.
    """

    def __init__(self, toml: TomlFile, variables: Variables, fidelity: Fidelity) -> None:
        self._toml = toml
        self._variables = variables
        self._fidelity = fidelity
        self._settings = [point.settings for point in fidelity.points.values()] or [{}]
        of_shapes = fidelity.formulas.with_dependants(fidelity.shapes.outputs)
        unknown = fidelity.of_flow | fidelity.of_points
        self._plain = [rule for rule in fidelity.constraints if not rule.names & of_shapes]
        self._geometric = [rule for rule in fidelity.constraints if rule.names & of_shapes]
        self._geometric += [
            limit
            for limit in fidelity.limits
            if limit.names & of_shapes and not limit.names & unknown
        ]

    @property
    def is_whole_box(self) -> bool:
        return not (self._plain or self._geometric or self._fidelity.hooks.has("admissible"))

    def admissible(self, designs: Floats) -> Bools:
        """Which canonical designs meet the known constraints."""
        passed = self._hook_allows(designs).copy()
        for rule in self._plain:
            passed &= self._meet(rule, designs)
        if self._geometric:
            for index in np.flatnonzero(passed):
                passed[index] = not self._geometric_breach(designs[index])
        return passed

    def refusals(self, designs: Floats) -> list[str | None]:
        """For each canonical design, why it is out of region, or None."""
        sentences: list[str | None] = [None] * len(designs)
        for rule in reversed(self._plain):  # so that the first broken one is named
            for index in np.flatnonzero(~self._meet(rule, designs)):
                sentences[index] = f"The design breaks the constraint {rule.text}."
        for index in np.flatnonzero(~self._hook_allows(designs)):
            if sentences[index] is None:
                explained = self._fidelity.hooks.call("explain", designs[index])
                sentences[index] = explained or "The design breaks a known constraint."
        if self._geometric:
            for row, design in enumerate(designs):
                sentences[row] = sentences[row] or self._geometric_breach(design)
        return sentences

    def _hook_allows(self, designs: Floats) -> Bools:
        hooks = self._fidelity.hooks
        allowed = True
        if hooks.has("admissible") and len(designs):
            allowed = hooks.call("admissible", designs)
        return np.broadcast_to(np.asarray(allowed, bool), len(designs))

    def _meet(self, rule: Expression, designs: Floats) -> Bools:
        """Which designs meet a rule at every operating point."""
        met = np.ones(len(designs), bool)
        for settings in self._settings:
            met &= np.asarray(self._meet_at(rule, designs, settings), bool)
        return met

    def _meet_at(self, rule: Expression, designs: Floats, settings: Values) -> Any:
        fidelity = self._fidelity
        names = self._variables.names
        given = (fidelity.recipe.settings | settings).values()
        has_lists = any(isinstance(value, list) for value in given)
        expressions = [rule, *fidelity.formulas.derived.values()]
        if not has_lists and all(each.is_elementwise for each in expressions):
            columns = dict(zip(names, designs.T, strict=True))
            return self._holds(rule, fidelity.values(columns, settings))
        rows = [dict(zip(names, design, strict=True)) for design in designs]
        return [np.all(self._holds(rule, fidelity.values(row, settings))) for row in rows]

    def _geometric_breach(self, design: Floats) -> str | None:
        """A sentence on the first rule that the design's shapes break."""
        fidelity = self._fidelity
        variables = self._variables.numbered(design)
        read = fidelity.formulas.with_terms(name for rule in self._geometric for name in rule.names)
        measured = fidelity.shapes.measure(variables, read)
        for settings in self._settings:
            values = fidelity.values(variables, settings) | measured
            for name, expression in fidelity.formulas.computed.items():
                if name in read:
                    values[name] = compute(expression, values)
            for rule in self._geometric:
                if not self._passes(rule, values):
                    names = sorted(rule.names & fidelity.recipe.outputs.keys())
                    found = " and ".join(f"{name} is {np.min(values[name]):.6g}" for name in names)
                    return f"The design breaks the constraint {rule.text}: {found}."
        return None

    def _passes(self, rule: Expression, values: Values) -> bool:
        if not isinstance(rule, Limit):
            return bool(np.all(self._holds(rule, values)))
        points = self._fidelity.points
        if points:  # A limit sees each output as an array over the points.
            outputs = rule.names & self._fidelity.recipe.outputs.keys()
            values = values | {name: np.array([values[name]] * len(points)) for name in outputs}
            values |= {name: index for index, name in enumerate(points)}
        return bool(np.min(compute(rule, values)) >= 0)

    def _holds(self, rule: Expression, values: Values) -> Any:
        """A g(x) that is meant to be at most 0 would otherwise count as true almost everywhere."""
        result = np.asarray(compute(rule, values))
        if result.dtype != bool and not np.isin(result, (0, 1)).all():
            message = f"{rule.text} is a number. Give a condition, such as {rule.text} <= 0."
            raise self._toml.error(["constraints"], message)
        return result
