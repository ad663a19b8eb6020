"""Optuna, with options as categories and infeasibility as a constraint.

objective = Objective(problem)
study = optuna.create_study(directions=objective.directions)
study.optimize(objective, n_trials=50, n_jobs=4)
"""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from foamwright.adapters.aims import Aims, Sense
from foamwright.errors import RequestError
from foamwright.problem import Problem

if TYPE_CHECKING:
    from optuna import Trial


class Objective:
    """An infeasible trial completes with a broken constraint, since samplers ignore failed ones.

    Each limit is a constraint too. Values keep their own sign. To aim at other outputs than the
    problem does, give `objectives={"drag": "minimise", "lift": "maximise"}`.
    """

    def __init__(self, problem: Problem, objectives: Mapping[str, Sense] | None = None) -> None:
        self.problem = problem
        self._aims = Aims(problem, objectives)
        self.directions = ["minimize" if sign > 0 else "maximize" for sign in self._aims.signs]

    def __call__(self, trial: "Trial") -> list[float]:
        if hasattr(trial, "study"):  # A finished trial, called again, has none.
            directions = [each.name.lower() for each in trial.study.directions]
            if len(directions) == len(self.directions) and directions != self.directions:
                raise RequestError(
                    f"The study's directions are {directions}, but {self.problem.name} needs "
                    f"{self.directions}. Use create_study(directions=objective.directions)."
                )
        result = self.problem.evaluate(suggest(trial, self.problem))
        names = ["infeasible", *self._aims.limits]
        for name, violation in zip(names, self._aims.violations(result), strict=True):
            trial.set_constraint(name, violation)
        trial.set_user_attr("evaluation", result.id)
        trial.set_user_attr("reason", str(result.reason))
        return self._aims.values(result)


def suggest(trial: "Trial", problem: Problem) -> dict[str, Any]:
    """The trial's design."""
    design: dict[str, Any] = {}
    for each in problem.variables:
        if each.kind == "categorical":
            design[each.name] = trial.suggest_categorical(each.name, each.options)
        elif each.kind == "integer":
            design[each.name] = trial.suggest_int(each.name, int(each.lower), int(each.upper))
        else:
            design[each.name] = trial.suggest_float(each.name, each.lower, each.upper)
    return design
