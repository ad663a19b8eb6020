"""A problem's objectives and limits as expressions, and what must settle for them to be right."""

from dataclasses import dataclass

from foamwright_service.problems.expressions import Expression, Limit
from foamwright_service.problems.formulas import Formulas
from foamwright_service.problems.spec import Recipe
from foamwright_service.problems.toml_file import TomlFile
from foamwright_service.spelling import suggestion


@dataclass(frozen=True)
class Aims:
    objectives: list[Expression]  # none for a calibration
    limits: list[Expression]
    watched: dict[str, Expression]  # by their text; each can be computed at one operating point


def read_aims(toml: TomlFile, recipe: Recipe, formulas: Formulas, of_shapes: set[str]) -> Aims:
    """`of_shapes` are the outputs that the geometry decides alone."""
    table = toml.spec.objective
    formulas.declare("points", toml.spec.points)
    objectives = [formulas.read(text, ["objective", "minimise"]) for text in table.minimise]
    objectives += [formulas.read(text, ["objective", "maximise"]) for text in table.maximise]
    limits = [formulas.read(text, ["objective", "subject_to"], Limit) for text in table.subject_to]
    formulas.forget(toml.spec.points)

    # An objective over several points cannot be followed at one of them, but its outputs can.
    if toml.spec.points:
        scored = _outputs_in([*objectives, *limits], recipe)
    else:
        scored = [each.text for each in objectives]
        scored += _targets(toml, recipe) + _outputs_in(limits, recipe)
    watch = recipe.convergence.watch or scored
    if recipe.convergence.rule == "distance":
        returned = [name for name, output in recipe.outputs.items() if not output.hidden]
        watch = [*watch, *scored, *returned]
    watched = {text: formulas.read(text, ["convergence", "watch"]) for text in dict.fromkeys(watch)}
    # These never move, which the stopping rule would take for a flow that has yet to arrive.
    moving = {text: each for text, each in watched.items() if not each.names <= of_shapes}
    return Aims(objectives, limits, moving if of_shapes and moving else watched)


def _outputs_in(expressions: list[Expression], recipe: Recipe) -> list[str]:
    return [name for name in recipe.outputs if any(name in each.names for each in expressions)]


def _targets(toml: TomlFile, recipe: Recipe) -> list[str]:
    targets = [name for point in toml.spec.objective.calibrate for name in point.targets]
    for name in targets:
        if name not in recipe.outputs:
            hint = suggestion(name, list(recipe.outputs))
            raise toml.error(["objective", "targets", name], f"not an output. {hint}")
    return targets
