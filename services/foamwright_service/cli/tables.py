"""Problems as Rich tables."""

import collections
import itertools
import shlex
from collections.abc import Sequence

from rich.table import Column, Table

from foamwright import Problem, Variable
from foamwright.model.variables import listed
from foamwright_service.cli.display import console


def print_problems(problems: Sequence[Problem]) -> None:
    table = _table("problem", "variables", "aim", "description")
    for problem in problems:
        kinds = collections.Counter(variable.kind for variable in problem.variables)
        table.add_row(
            problem.name,
            "\n".join(f"{count} {kind}" for kind, count in kinds.items()),
            problem.info.aim,
            " ".join(problem.description.split("\n\n")[0].split()),
        )
    console().print(table)


def print_problem(problem: Problem) -> None:
    variables = _table("variable", "values", "description")
    for key, alike in itertools.groupby(problem.variables, lambda v: (_values(v), v.description)):
        variables.add_row(listed([variable.name for variable in alike]), *key)
    outputs = _table("output", "unit", "description")
    for output in problem.info.outputs:
        outputs.add_row(output.name, output.unit, output.description)
    out = console()
    out.print(f"{problem.name}: {problem.info.aim}", style="bold")
    out.print(problem.description, "", variables, "", outputs, "", sep="\n")
    for constraint in problem.info.constraints:
        out.print(f"Constraint: {constraint}")
    for limit in problem.subject_to:
        out.print(f"Subject to: {limit}")
    if problem.info.points:
        out.print(f"Operating points: {listed(problem.info.points)}")
    out.print(f"Fidelities: {', '.join(problem.fidelities)}")
    example = ",".join(map(str, problem.named(problem.example).values()))
    out.print(f"Example: --design {shlex.quote(example)}", soft_wrap=True)


def _table(*headings: str) -> Table:
    columns = (Column(heading, overflow="fold") for heading in headings)
    return Table(*columns, box=None, pad_edge=False)


def _values(variable: Variable) -> str:
    if variable.options:
        return ", ".join(f"{number}={name}" for number, name in enumerate(variable.options))
    whole = ", whole" if variable.kind == "integer" else ""
    return f"{variable.lower:.12g} to {variable.upper:.12g} {variable.unit}".strip() + whole
