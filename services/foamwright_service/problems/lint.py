"""Refuses a recipe that would run, but not as its author meant."""

from foamwright_service.errors import ProblemError
from foamwright_service.problems import unread
from foamwright_service.problems.formulas import Formulas
from foamwright_service.problems.spec import Recipe
from foamwright_service.problems.template import FIELD, CaseTemplate
from foamwright_service.problems.toml_file import AT_THE_TOP, Key, TomlFile
from foamwright_service.spelling import suggestion


def check_settings(toml: TomlFile, recipe: Recipe, per_point: set[str]) -> None:
    """Every operating point and every retry has a value for every setting."""
    spec = toml.spec
    if spec.points and spec.objective.calibrate:
        raise toml.error(["points"], "a calibration has its own. Give one or the other.")
    for index, (name, point) in enumerate(spec.operating_points.items()):
        key: Key = ["points", name] if spec.points else ["objective", "calibrate", index]
        missing = per_point - point.settings.keys() - recipe.settings.keys()
        if missing:
            raise toml.error(key, f"{min(missing)} is not set.")
    for retry in recipe.retries:
        for name in retry.keys() - recipe.settings.keys():
            hint = suggestion(name, list(recipe.settings))
            raise toml.error(["retries", name], f"not a setting. {hint}")


def check_steps(toml: TomlFile, recipe: Recipe, formulas: Formulas) -> None:
    for step in recipe.steps:
        for name in FIELD.findall(step.run):
            formulas.read_field(name, ["steps"])
    solves = sum(step.role == "solve" for step in recipe.steps)
    needs_solver = any(output.function for output in recipe.outputs.values())
    if solves > 1 or (needs_solver and not solves):
        raise toml.error(
            ["steps"],
            f"{solves} steps look like the solver. Mark the one to watch as "
            '{ run = "…", role = "solve" }, and any other with role = "other".',
        )


def check_files_are_read(toml: TomlFile, template: CaseTemplate, formulas: Formulas) -> None:
    """A variable in a file that no step reads would give every design the same answer."""
    # One fidelity may leave out a step that another has.
    steps = [step for recipe in toml.recipes.values() for step in recipe.steps]
    for file, names in template.fields.items():
        varied = formulas.with_terms(names) & toml.spec.variables.keys()
        why = unread.why(file, template, steps) if varied else None
        if why:
            raise ProblemError(f"{min(varied)} has no effect here, since {why}", file)


def check_all_is_used(toml: TomlFile, recipe: Recipe, formulas: Formulas, used: set[str]) -> None:
    """`used` holds every name that the case, the shapes or an expression depends on."""
    for table, names in [("settings", recipe.settings.keys()), ("derived", recipe.derived.keys())]:
        for name in (names & {"constraints", "example"}) - used:
            raise toml.error([table, name], f"has no effect. It belongs {AT_THE_TOP}.")
    for point, settings in toml.spec.points.items():
        for name in settings.keys() - used:
            hint = suggestion(name, list(recipe.settings))
            raise toml.error(["points", point, name], f"has no effect. {hint}")
    for name in toml.spec.variables.keys() - used:
        users = [each for each in formulas.derived if name in formulas.with_terms({each})]
        field = "{{" + (users[-1] if users else name) + "}}"
        raise toml.error(
            ["variables", name], f"has no effect. Put {field} in a case file or under [entries]."
        )
