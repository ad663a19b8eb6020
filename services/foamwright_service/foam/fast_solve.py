"""Follows a fast recipe in a case that stands just before its solver."""

import dataclasses
from collections.abc import Callable

from foamwright_service.errors import Fault
from foamwright_service.fast import recipe
from foamwright_service.fast.parts import parts_of
from foamwright_service.fast.recipe import FastRecipe
from foamwright_service.foam.calls import Call
from foamwright_service.foam.watch import StoppingRule, Watch
from foamwright_service.problems.fidelity import Values
from foamwright_service.reuse.meshes import made_once
from foamwright_service.reuse.spares import Spares


def renumber(solver: Call, run_tool: Callable[[Call], None]) -> None:
    arguments = recipe.renumbering(parts_of(solver.case, solver.ranks > 1))
    run_tool(dataclasses.replace(solver, program="renumberMesh", arguments=arguments))


def rule_of(fast: FastRecipe) -> StoppingRule:
    def rule(watch: Watch) -> str | None:
        residuals = watch.log.iterations[watch.iterations - 1].residuals
        return fast.stopping.evidence(watch.history, residuals)

    return rule


def applied(fast: FastRecipe, solver: Call, values: Values, spares: Spares) -> Call:
    """Writes the recipe into the case, and gives the call that solves it."""
    parts = parts_of(solver.case, solver.ranks > 1)
    if not parts:
        raise Fault("The case has no folder of start fields.")
    try:
        fast.apply(parts, values, lambda name, make: made_once(solver.case, name, make, spares))
    except (ValueError, KeyError, IndexError, FileNotFoundError) as error:
        raise Fault(f"The tuned recipe does not fit this design's case: {error!r}") from error
    return dataclasses.replace(solver, environment=recipe.ENVIRONMENT | dict(solver.environment))
