"""One fidelity of a problem: its case for a design, and its outputs from the solver's readings."""

import shlex
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from foamwright_service.problems import lint
from foamwright_service.problems.aims import read_aims
from foamwright_service.problems.expressions import Expression
from foamwright_service.problems.formulas import Formulas, compute
from foamwright_service.problems.formulas import Values as Values
from foamwright_service.problems.hooks import Hooks
from foamwright_service.problems.shapes import Shapes
from foamwright_service.problems.spec import Step
from foamwright_service.problems.template import CaseTemplate, Copy, fill
from foamwright_service.problems.toml_file import TomlFile


class Fidelity:
    """Reads a recipe in the order in which its parts may refer to each other.

    `of_flow` names the values that need a solve, `of_points` those that an operating point changes
    before it, and `case_inputs` those that go into the case's files.
    """

    def __init__(self, name: str, snapshot: Path, toml: TomlFile, hooks: Hooks) -> None:
        self.name = name
        self.snapshot = snapshot
        self.hooks = hooks
        self._toml = toml
        self.recipe = recipe = toml.recipes[name]
        self.points = toml.spec.operating_points
        self.shapes = Shapes(toml.spec.shapes, snapshot)
        self.formulas = formulas = Formulas(toml)

        per_point = {key for point in self.points.values() for key in point.settings}
        formulas.declare("variables", toml.spec.variables)
        formulas.declare("settings", recipe.settings.keys() | per_point)
        lint.check_settings(toml, recipe, per_point)
        for key, text in recipe.derived.items():
            formulas.derive(key, text)
        self.template = CaseTemplate(snapshot, recipe, toml, formulas.known)
        lint.check_steps(toml, recipe, formulas)

        self.readings = {key: out for key, out in recipe.outputs.items() if out.function}
        self._measured = self._measured_outputs()
        formulas.declare("outputs", [*self.shapes.outputs, *self.readings, *self._measured])
        for key, output in recipe.outputs.items():
            if output.expression:
                formulas.add_output(key, output.expression)
        self.of_flow = formulas.with_dependants([*self.readings, *self._measured])
        self.of_points = formulas.with_dependants(per_point)
        self.varying_by_point = self.of_points | recipe.outputs.keys()
        self.case_inputs = formulas.with_terms(set().union(*self.template.fields.values()))

        self.constraints = [self._constraint(text) for text in toml.spec.constraints]
        of_shapes = formulas.with_dependants(self.shapes.outputs) - self.of_flow
        aims = read_aims(toml, recipe, formulas, of_shapes)
        self.objectives = aims.objectives
        self.limits = aims.limits
        self.watched = aims.watched

        if not hooks.writes_files:
            lint.check_files_are_read(toml, self.template, formulas)
        if not toml.spec.python:
            used = formulas.with_terms([*formulas.used, *self.shapes.variables, *self.case_inputs])
            lint.check_all_is_used(toml, recipe, formulas, used)

    def values(self, design: Values, settings: Mapping[str, Any] | None = None) -> Values:
        """Variables, settings and derived values by name."""
        given = {**self.recipe.settings, **(settings or {})}
        values = {k: np.array(v) if isinstance(v, list) else v for k, v in given.items()}
        values |= {"fidelity": self.name, **design}
        for key, expression in self.formulas.derived.items():
            values[key] = compute(expression, values)
        return values

    def words(self, values: Values) -> Values:
        """The values as a case's files get them: with each option by its name."""
        variables = self._toml.spec.variables
        return values | {k: v.options[values[k]] for k, v in variables.items() if v.options}

    def write_case(self, case: Path, values: Values, copy: Copy = shutil.copy) -> None:
        self.template.write(case, self.words(values), copy)

    def command(self, step: Step, values: Values) -> list[str]:
        """Split before it is filled, so that a value stays one argument."""
        return [fill(word, self.words(values)) for word in shlex.split(step.run)]

    def outputs(self, values: Values, readings: Values) -> Values:
        """`values`, with the readings and every output that follows from them."""
        known = values | readings
        measured = self.hooks.call("measure", known) or {}
        for key in self._measured:
            if key not in measured:
                raise self._toml.error(["outputs", key], "`measure` did not return it.")
            known[key] = measured[key]
        for key, expression in self.formulas.computed.items():
            known[key] = compute(expression, known)
        return known

    def _measured_outputs(self) -> list[str]:
        """Those that only the `measure` hook can give."""
        measured = [
            key
            for key, output in self.recipe.outputs.items()
            if not (output.function or output.expression or key in self.shapes.outputs)
        ]
        if measured and not self.hooks.has("measure"):
            raise self._toml.error(
                ["outputs", measured[0]],
                "give a function or an expression, or return it from `measure` in Python.",
            )
        return measured

    def _constraint(self, text: str) -> Expression:
        rule = self.formulas.read(text, ["constraints"])
        for name in sorted(rule.names & self.of_flow):
            message = f"{name} is known only after a solve. Limit it under [objective], subject_to."
            raise self._toml.error(["constraints"], message)
        return rule
