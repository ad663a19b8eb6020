"""One fidelity of a problem: its case for a design, and its outputs from the solver's readings."""

import re
import shlex
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from foamwright_service.errors import ProblemError
from foamwright_service.problems import unread
from foamwright_service.problems.expressions import Expression, Limit
from foamwright_service.problems.hooks import Hooks
from foamwright_service.problems.shapes import Shapes
from foamwright_service.problems.spec import NUMBER, Step
from foamwright_service.problems.template import FIELD, CaseTemplate, Copy, fill
from foamwright_service.problems.toml_file import AT_THE_TOP, FILE_NAME, Key, TomlFile
from foamwright_service.spelling import suggestion

Values = dict[str, Any]


class Fidelity:
    """Checks, once, that every name in the recipe refers to something."""

    def __init__(self, name: str, snapshot: Path, toml: TomlFile, hooks: Hooks) -> None:
        self.name, self.hooks, self._toml = name, hooks, toml
        self.snapshot = snapshot
        self.recipe = recipe = toml.recipes[name]
        self.shapes = Shapes(toml.spec.shapes, snapshot)
        self._used: set[str] = set()
        self._known = ["fidelity"]
        self.points = toml.spec.operating_points
        per_point = {key for point in self.points.values() for key in point.settings}
        self._declare("variables", *toml.spec.variables)
        self._declare("settings", *(recipe.settings.keys() | per_point))
        self._check_points(per_point)
        for key in {key for retry in recipe.retries for key in retry} - recipe.settings.keys():
            hint = suggestion(key, list(recipe.settings))
            raise toml.error(["retries", key], f"not a setting. {hint}")
        self._derived = {}
        for key, text in recipe.derived.items():
            self._derived[key] = self._expression(text, ["derived", key])
            self._declare("derived", key)
        self._used.clear()  # A derived value uses its terms only if it is used itself.
        self.template = CaseTemplate(snapshot, recipe, toml, self._known)
        self._check_steps()

        self.readings = {key: out for key, out in recipe.outputs.items() if out.function}
        self._measured = [
            key
            for key, output in recipe.outputs.items()
            if not (output.function or output.expression or key in self.shapes.outputs)
        ]
        if self._measured and not hooks.has("measure"):
            raise toml.error(
                ["outputs", self._measured[0]],
                "give a function or an expression, or return it from `measure` in Python.",
            )
        self._declare("outputs", *self.shapes.outputs, *self.readings, *self._measured)
        self._computed = {}
        for key, output in recipe.outputs.items():
            if output.expression:
                self._computed[key] = self._expression(output.expression, ["outputs", key])
                self._declare("outputs", key)
        self._of_flow = self._with_dependants({*self.readings, *self._measured})
        self.constraints = [self._constraint(text) for text in toml.spec.constraints]
        self.varying_by_point = self._with_dependants(per_point) | recipe.outputs.keys()
        self.objectives: list[Expression] = []
        self.limits: list[Expression] = []
        scored = self._read_aims()
        # The limits that the shapes decide alone. They are known constraints too.
        unknown = self._of_flow | self._with_dependants(per_point)
        self.geometric_limits = [
            limit for limit in self.limits if self.is_geometric(limit) and not limit.names & unknown
        ]
        watch = recipe.convergence.watch or scored
        if recipe.convergence.rule == "distance":
            returned = [key for key, output in recipe.outputs.items() if not output.hidden]
            watch = [*watch, *scored, *returned]
        self.watched = {t: self._expression(t, ["convergence", "watch"]) for t in watch}
        self.case_inputs = self._with_terms(set().union(*self.template.fields.values()))
        self._check_effects()

    def values(self, design: Values, settings: Mapping[str, Any] | None = None) -> Values:
        """Variables, settings and derived values by name."""
        given = {**self.recipe.settings, **(settings or {})}
        values = {k: np.array(v) if isinstance(v, list) else v for k, v in given.items()}
        values |= {"fidelity": self.name, **design}
        for key, expression in self._derived.items():
            values[key] = self.compute(expression, values)
        return values

    def meets(self, rule: Expression, columns: Values, settings: Mapping[str, Any]) -> Any:
        """Whether each design meets a constraint. `columns` holds an array for each variable."""
        given = {**self.recipe.settings, **settings}.values()
        has_lists = any(isinstance(value, list) for value in given)
        if not has_lists and all(each.is_elementwise for each in [rule, *self._derived.values()]):
            return self._holds(rule, self.values(columns, settings))
        rows = (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))
        return [np.all(self._holds(rule, self.values(row, settings))) for row in rows]

    def is_geometric(self, expression: Expression) -> bool:
        return bool(expression.names & self._with_dependants(set(self.shapes.outputs)))

    def geometric_breach(self, design: Values, rules: list[Expression]) -> str | None:
        """A sentence on the first of these rules that the design's shapes break."""
        read = self._with_terms({name for rule in rules for name in rule.names})
        measured = self.shapes.measure(design, read)
        for settings in [point.settings for point in self.points.values()] or [{}]:
            values = self.values(design, settings) | measured
            for key, expression in self._computed.items():
                if key in read:
                    values[key] = self.compute(expression, values)
            for rule in rules:
                if not self._passes(rule, values):
                    names = sorted(rule.names & self.recipe.outputs.keys())
                    found = " and ".join(f"{name} is {np.min(values[name]):.6g}" for name in names)
                    return f"The design breaks the constraint {rule.text}: {found}."
        return None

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
        for key, expression in self._computed.items():
            known[key] = self.compute(expression, known)
        return known

    def compute(self, expression: Expression, values: Values) -> Any:
        try:
            return expression(values)
        except (TypeError, ValueError, IndexError) as error:
            raise ProblemError(f"cannot compute {expression.text}: {error}", FILE_NAME) from error

    def _passes(self, rule: Expression, values: Values) -> bool:
        if not isinstance(rule, Limit):
            return bool(np.all(self._holds(rule, values)))
        if self.points:  # a limit sees each output as an array over the points
            outputs = rule.names & self.recipe.outputs.keys()
            values = values | {
                name: np.array([values[name]] * len(self.points)) for name in outputs
            }
            values |= {name: index for index, name in enumerate(self.points)}
        return bool(np.min(self.compute(rule, values)) >= 0)

    def _constraint(self, text: str) -> Expression:
        rule = self._expression(text, ["constraints"])
        for name in sorted(rule.names & self._of_flow):
            message = f"{name} is known only after a solve. Limit it under [objective], subject_to."
            raise self._toml.error(["constraints"], message)
        return rule

    def _check_points(self, per_point: set[str]) -> None:
        spec = self._toml.spec
        if spec.points and spec.objective.calibrate:
            raise self._toml.error(["points"], "a calibration has its own. Give one or the other.")
        for index, (name, point) in enumerate(self.points.items()):
            key: Key = ["points", name] if spec.points else ["objective", "calibrate", index]
            missing = per_point - point.settings.keys() - self.recipe.settings.keys()
            if missing:
                raise self._toml.error(key, f"{min(missing)} is not set.")

    def _read_aims(self) -> list[str]:
        """Parses the objectives and limits, and gives what must settle for them to be right."""
        aims, outputs = self._toml.spec.objective, self.recipe.outputs
        known_at_a_point = list(self._known)
        self._declare("points", *self._toml.spec.points)
        for sense, texts in [("minimise", aims.minimise), ("maximise", aims.maximise)]:
            self.objectives += [self._expression(text, ["objective", sense]) for text in texts]
        for text in aims.subject_to:
            self.limits.append(self._expression(text, ["objective", "subject_to"], Limit))
        self._known = known_at_a_point

        targets = [name for point in aims.calibrate for name in point.targets]
        for name in targets:
            if name not in outputs:
                hint = suggestion(name, list(outputs))
                raise self._toml.error(["objective", "targets", name], f"not an output. {hint}")
        # An objective over several points cannot be followed at one of them, but its outputs can.
        followed = [] if self.points else [each.text for each in self.objectives]
        others = self.limits + (self.objectives if self.points else [])
        read = [name for name in outputs if any(name in each.names for each in others)]
        return list(dict.fromkeys(followed + targets + read))

    def _with_dependants(self, names: set[str]) -> set[str]:
        """`names`, and all that is derived from them."""
        found = set(names)
        for key, expression in (self._derived | self._computed).items():
            if expression.names & found:
                found.add(key)
        return found

    def _holds(self, rule: Expression, values: Values) -> Any:
        """A g(x) that is meant to be at most 0 would otherwise count as true almost everywhere."""
        result = np.asarray(self.compute(rule, values))
        if result.dtype != bool and not np.isin(result, (0, 1)).all():
            message = f"{rule.text} is a number. Give a condition, such as {rule.text} <= 0."
            raise self._toml.error(["constraints"], message)
        return result

    def words(self, values: Values) -> Values:
        """The values as a case's files get them: with each option by its name."""
        variables = self._toml.spec.variables
        return values | {k: v.options[values[k]] for k, v in variables.items() if v.options}

    def _check_effects(self) -> None:
        """Otherwise every design would quietly get the same answer."""
        fields, variables = self.template.fields, self._toml.spec.variables.keys()
        if not self.hooks.writes_files:
            # One fidelity may leave out a step that another has.
            steps = [step for recipe in self._toml.recipes.values() for step in recipe.steps]
            for file, names in fields.items():
                varied = self._with_terms(names) & variables
                if varied and (why := unread.why(file, self.template, steps)):
                    raise ProblemError(f"{min(varied)} has no effect here, since {why}", file)
        if not self._toml.spec.python:
            used = self._with_terms(self._used.union(self.shapes.variables, *fields.values()))
            for table, keys in [
                ("settings", [*self.recipe.settings]),
                ("derived", [*self._derived]),
            ]:
                for key in {"constraints", "example"}.intersection(keys) - used:
                    raise self._toml.error([table, key], f"has no effect. It belongs {AT_THE_TOP}.")
            for name, settings in self._toml.spec.points.items():
                for key in settings.keys() - used:
                    hint = suggestion(key, list(self.recipe.settings))
                    raise self._toml.error(["points", name, key], f"has no effect. {hint}")
            for key in variables - used:
                users = [name for name in self._derived if key in self._with_terms({name})]
                raise self._toml.error(
                    ["variables", key],
                    f"has no effect. Put {{{{{[key, *users][-1]}}}}} in a case file or under "
                    "[entries].",
                )

    def _with_terms(self, names: set[str]) -> set[str]:
        """`names`, and all that they are derived from."""
        found = set(names)
        for key, expression in reversed((self._derived | self._computed).items()):
            if key in found:
                found |= expression.names
        return found

    def _check_steps(self) -> None:
        for field in (name for step in self.recipe.steps for name in FIELD.findall(step.run)):
            self._parsed(field, ["steps"])
        solves = sum(step.role == "solve" for step in self.recipe.steps)
        if solves > 1 or (not solves and any(o.function for o in self.recipe.outputs.values())):
            raise self._toml.error(
                ["steps"],
                f"{solves} steps look like the solver. Mark the one to watch as "
                '{ run = "…", role = "solve" }, and any other with role = "other".',
            )

    def _declare(self, table: str, *names: str) -> None:
        for name in names:
            if name in self._known or name in ("pi", "case", "residuals"):
                raise self._toml.error([table, name], "this name is taken. Choose another.")
            self._known.append(name)

    def _expression(self, text: str, key: Key, kind: type[Expression] = Expression) -> Expression:
        expression = self._parsed(text, key, kind)
        for name in sorted(expression.operands & self._toml.spec.variables.keys()):
            options = self._toml.spec.variables[name].options
            spelt = [option if re.fullmatch(NUMBER, option) else "…" for option in options]
            for number, option in enumerate(spelt):
                if option != "…" and float(option) != number:
                    raise self._toml.error(
                        key,
                        f"{name} is its option's number here, so {option} would count as "
                        f"{number}. For the option's value, write [{', '.join(spelt)}][{name}].",
                    )
        return expression

    def _parsed(self, text: str, key: Key, kind: type[Expression] = Expression) -> Expression:
        try:
            expression = kind(text)
        except ValueError as error:
            raise self._toml.error(key, str(error)) from None
        for name in expression.names.difference(self._known):
            hint = suggestion(name, self._known)
            raise self._toml.error(key, f"{name} is not defined before this. {hint}")
        self._used |= expression.names
        return expression
