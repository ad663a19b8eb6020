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
        draft.set_entry(source.file, "adjointManagers", "{}")
        # With several flows, each field takes its solver's name, and one log holds them all.
        first, *others = source.keys("primalSolvers") or [""]
        if others:
            settings = source.get(f"primalSolvers/{first}")
            draft.set_entry(source.file, "primalSolvers", f"{{ {first} {settings} }}")
