"""The schema of `problem.toml`."""

import dataclasses
import shlex
from pathlib import PurePosixPath
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    AliasChoices,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    field_validator,
    model_validator,
)

from foamwright.model import Objective, Variable
from foamwright.model.variables import option_key
from foamwright_service.problems.programs import is_mesher, is_solver
from foamwright_service.shapes.spec import ShapeSpec

MAX_OBJECTIVES = 20
MAX_LIMITS = 1000
MAX_POINTS = 10_000
NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
# Steps that a dictionary in `system` calls for, in the order in which they usually run.
PREPARATIONS = {
    "blockMeshDict": "blockMesh",
    "surfaceFeatureExtractDict": "surfaceFeatureExtract",
    "snappyHexMeshDict": "snappyHexMesh -overwrite",
    "extrudeMeshDict": "extrudeMesh",
    "topoSetDict": "topoSet",
    "createBafflesDict": "createBaffles -overwrite",
    "createPatchDict": "createPatch -overwrite",
    "setFieldsDict": "setFields",
}
_RUN_FUNCTIONS = {
    "runApplication": "Name the program alone",
    "runParallel": 'Write { run = "simpleFoam", cores = 4 }',
    "restore0Dir": "Leave it out: 0.orig stands in for a missing 0",
}


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _inside_case(path: str) -> str:
    if PurePosixPath(path).is_absolute() or ".." in PurePosixPath(path).parts:
        raise ValueError("give a path inside the case, such as 0/U")
    return path


def _one_value(value: Any) -> Any:
    if isinstance(value, dict | list):
        raise ValueError('quote the path and the value, as in "RAS/RASModel" = "kEpsilon"')
    return value


Name = Annotated[str, StringConstraints(pattern=r"^[A-Za-z][A-Za-z0-9_]{0,63}$")]
Label = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$")]
CasePath = Annotated[str, AfterValidator(_inside_case)]
Strings = Annotated[list[str], BeforeValidator(_listed)]
Setting = bool | int | float | str | list[float]
EntryValue = Annotated[bool | int | float | str, BeforeValidator(_one_value)]
Positive = Annotated[float, Field(gt=0)]


class Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)


def _completed_variable(name: str, table: Any) -> Any:
    """A variable's table gets its name from its key, and its bounds from any options."""
    if not isinstance(table, dict):
        return table
    options = table.get("options")
    if isinstance(options, list):
        return {"kind": "categorical", "name": name, **table, "lower": 0, "upper": len(options) - 1}
    return {"kind": "continuous", "name": name, **table}


def _options_are_names(table: Any) -> Any:
    options = table.get("options") if isinstance(table, dict) else None
    if isinstance(options, list) and not all(isinstance(option, str) for option in options):
        raise ValueError(
            "options are names. To choose among numbers, declare an integer i, and derive "
            'the value, as in "[0.1, 0.2][i]"'
        )
    return table


def _consistent(variable: Variable) -> Variable:
    distinct = len({option_key(option) for option in variable.options})
    if (variable.kind == "categorical") != (distinct > 1):
        raise ValueError("a categorical variable, and no other, has two or more options")
    if distinct < len(variable.options):
        raise ValueError("two options have the same name")
    if variable.lower >= variable.upper:
        raise ValueError(f"lower ({variable.lower:g}) must be below upper ({variable.upper:g})")
    if variable.kind == "integer" and (variable.lower % 1 or variable.upper % 1):
        raise ValueError("an integer variable needs whole bounds")
    return variable


CheckedVariable = Annotated[
    Variable, BeforeValidator(_options_are_names), AfterValidator(_consistent)
]
VARIABLE_KEYS = [field.name for field in dataclasses.fields(Variable) if field.name != "name"]


class Step(Table):
    run: str
    role: Literal["mesh", "solve", "other"]
    cores: int = Field(default=1, ge=1)
    solver_run: int | None = Field(default=None, ge=1)  # of a script, which then ends there
    parallel: bool = False  # whether a script keeps its ranks where it could do without

    @model_validator(mode="before")
    @classmethod
    def _role_from_program(cls, step: Any) -> Any:
        table = {"run": step} if isinstance(step, str) else step
        if not isinstance(table, dict) or not isinstance(table.get("run"), str):
            return table
        if not (words := shlex.split(table["run"])):
            raise ValueError("give a command, such as simpleFoam")
        if {"|", ">", ">>", "<", "&&", ";"} & set(words):
            raise ValueError("a step is one program, not a shell line; put this in a script")
        program, role = words[0], "other"
        if program in _RUN_FUNCTIONS:
            raise ValueError(f"{program} works only in a script. {_RUN_FUNCTIONS[program]}")
        if is_mesher(program):
            role = "mesh"
        elif is_solver(PurePosixPath(program).name):
            role = "other" if "-postProcess" in words else "solve"
        return {"role": role, **table}


class Output(Table):
    """Read from a function object, computed by an expression, or else given by `measure`."""

    function: CasePath | None = None
    file: CasePath | None = None
    row: str | None = None
    column: str | int | None = None
    component: int | None = Field(default=None, ge=0)
    over: Literal["last", "mean", "min", "max"] = "last"
    start: float = 0.0
    expression: str | None = None
    range: tuple[float, float] | None = None
    absolute: float = Field(default=0.0, ge=0)
    hidden: bool = False
    unit: str = ""
    description: str = ""

    @model_validator(mode="before")
    @classmethod
    def _text_is_expression(cls, table: Any) -> Any:
        return {"expression": table} if isinstance(table, str) else table

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if self.function and self.expression:
            raise ValueError("give either function or expression")
        reading = self.model_fields_set & {"file", "row", "column", "component", "over", "start"}
        if reading and not self.function:
            raise ValueError(f"{min(reading)} needs function, the function object's name")
        if "start" in reading and "over" not in reading:
            raise ValueError('start needs over, such as over = "mean"')
        if self.range and self.range[0] > self.range[1]:
            raise ValueError("give range as [low, high]")
        if isinstance(self.column, int) and self.column < 1:
            raise ValueError("column 0 is the time, so give a column from 1 on, or its heading")
        return self


class OperatingPoint(Table):
    settings: dict[Name, Setting] = {}
    targets: dict[Name, float | list[float]] = Field(min_length=1)

    @model_validator(mode="after")
    def _no_zero_target(self) -> Self:
        for name, target in self.targets.items():
            if 0 in (target if isinstance(target, list) else [target]):
                raise ValueError(f"the error is relative, so the target for {name} cannot be 0")
        return self


class ObjectiveTable(Table):
    minimise: Strings = Field([], validation_alias=AliasChoices("minimise", "minimize"))
    maximise: Strings = Field([], validation_alias=AliasChoices("maximise", "maximize"))
    calibrate: list[OperatingPoint] = Field([], max_length=MAX_POINTS)
    subject_to: Strings = Field([], max_length=MAX_LIMITS)

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        expressions = [*self.minimise, *self.maximise]
        if bool(expressions) == bool(self.calibrate):
            raise ValueError("give minimise, maximise or both; or else calibrate")
        if len(expressions) > MAX_OBJECTIVES:
            raise ValueError(f"give at most {MAX_OBJECTIVES} objectives")
        for texts in (expressions, self.subject_to):
            if len(set(texts)) < len(texts):
                raise ValueError(f"{max(texts, key=texts.count)} is given twice")
        return self

    @property
    def objectives(self) -> list[Objective]:
        """Those to minimise come first."""
        if self.calibrate:
            return [Objective("relative RMS error")]
        least = [Objective(text, "minimise") for text in self.minimise]
        return least + [Objective(text, "maximise") for text in self.maximise]


class Convergence(Table):
    transient: bool | None = None  # None leaves it to the case
    rule: Literal["distance", "window"] = "distance"
    watch: Strings = []
    window: int = Field(default=40, ge=2)
    tolerance: Positive = 5e-3
    margin: float = Field(default=2.0, ge=1)
    absolute: float = Field(default=0.0, ge=0)
    residual: Positive = 1e-2
    min_iterations: int = Field(default=0, ge=0)
    stop: bool = True

    @model_validator(mode="before")
    @classmethod
    def _window_needs_a_narrower_band(cls, table: Any) -> Any:
        if isinstance(table, dict) and table.get("rule") == "window":
            return {"window": 50, "tolerance": 1e-3, **table}
        return table


class Limits(Table):
    cpu_s: Positive = 3600.0
    wall_s: Positive | None = None
    disk_mb: Positive = 20_000.0


class Recipe(Table):
    """The part of a problem that a fidelity may override."""

    case: Strings = []
    uses: Strings = []
    settings: dict[Name, Setting] = {}
    retries: list[dict[Name, Setting]] = []
    derived: dict[Name, str] = {}
    entries: dict[str, dict[str, EntryValue]] = {}
    steps: list[Step] = []
    environment: dict[Name, str] = {}
    outputs: dict[Name, Output] = {}
    artefacts: dict[Label, CasePath] = {}
    convergence: Convergence = Field(default_factory=Convergence)
    limits: Limits = Field(default_factory=Limits)


class ShapeTables(Table):
    """They are read first, since they add variables and outputs to the rest."""

    shapes: dict[Name, ShapeSpec] = {}


class Spec(Recipe, ShapeTables):
    name: Label
    description: str = ""
    openfoam: str = "v2412"
    installation: str | None = None
    python: CasePath | None = None
    pictures: CasePath | None = None
    editor: CasePath | None = None
    variables: dict[Name, CheckedVariable] = Field(min_length=1, max_length=10_000)
    constraints: Strings = []
    example: list[float | str] | None = None
    points: dict[Name, dict[Name, Setting]] = Field({}, max_length=MAX_POINTS)
    objective: ObjectiveTable
    fidelities: dict[Literal["standard", "reference", "coarse"], dict[str, Any]] = {}

    @field_validator("variables", mode="before")
    @classmethod
    def _complete_variables(cls, tables: Any) -> Any:
        if not isinstance(tables, dict):
            return tables
        return {name: _completed_variable(name, table) for name, table in tables.items()}

    @field_validator("variables")
    @classmethod
    def _keys_are_names(cls, variables: dict[str, Variable]) -> dict[str, Variable]:
        for name, variable in variables.items():
            if variable.name != name:
                raise ValueError(f"{name} is named by its key. Leave out name = …")
        return variables

    @property
    def operating_points(self) -> dict[str, OperatingPoint]:
        """Those of `[points]`, or those of a calibration, which are named by their numbers."""
        if self.objective.calibrate:
            return {str(number): each for number, each in enumerate(self.objective.calibrate, 1)}
        return {
            name: OperatingPoint.model_construct(settings=settings, targets={})
            for name, settings in self.points.items()
        }
