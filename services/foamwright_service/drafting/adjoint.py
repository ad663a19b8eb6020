"""A case for OpenFOAM's adjoint optimiser, of which a problem wants only the flow."""

from foamwright_service.drafting.draft import Draft
from foamwright_service.drafting.inspected import InspectedCase

SOLVER = "adjointOptimisationFoam"


def keep_to_the_flow(draft: Draft, case: InspectedCase) -> None:
    """Otherwise the solver would optimise each design itself, and the answer would be another's."""
    if case.solver.name != SOLVER:
        return
    for source in case.sources("system/optimisationDict")[:1]:
        draft.set_entry(source.file, "optimisationManager", "singleRun")
        for manager in source.keys("adjointManagers"):
            solvers = f"adjointManagers/{manager}/adjointSolvers"
            for solver in source.keys(solvers):
                draft.set_entry(source.file, f"+{solvers}/{solver}/active", "false")
