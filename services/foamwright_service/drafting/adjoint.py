"""A case for OpenFOAM's adjoint optimiser, of which a problem wants only the flow."""

import re

from foamwright_service.drafting.draft import Draft
from foamwright_service.drafting.inspected import InspectedCase, Source

SOLVER = "adjointOptimisationFoam"
_PLAIN_SOLVER = "simpleFoam"
_CALLED_BY_NAME = re.compile(rf"(?<!-s )(?<![\w/]){SOLVER}(?![\w/])")
_NOT_FOR_SIMPLE = ("nIters", "nInitialIters", "averaging", "printMaxMags", "storeInitValues")


def keep_to_the_flow(draft: Draft, case: InspectedCase) -> None:
    """Otherwise the solver would optimise each design itself, and the answer would be another's."""
    if case.solver.name != SOLVER:
        return
    for source in case.sources("system/optimisationDict")[:1]:
        first, *_ = source.keys("primalSolvers") or [""]
        if _is_plain_flow(case, source, f"primalSolvers/{first}"):
            _use_plain_solver(draft, case, source, f"primalSolvers/{first}/solutionControls")
        else:
            _switch_off_the_rest(draft, source, first)


def _is_plain_flow(case: InspectedCase, source: Source, flow: str) -> bool:
    """Whether simpleFoam solves the same equations, and the steps can be made to call it."""
    has_sources = case.sources("system/fvOptions") or case.sources("constant/fvOptions")
    has_own_names = source.get(f"{flow}/useSolverNameForFields") in ("true", "yes", "on")
    is_named = _CALLED_BY_NAME.search(case.code) or SOLVER in case.steps
    is_simple = source.get(f"{flow}/solver") == "simple"
    return is_simple and not (has_sources or has_own_names or is_named)


def _use_plain_solver(draft: Draft, case: InspectedCase, source: Source, controls: str) -> None:
    """Unlike the adjoint optimiser, it can be stopped early and tuned."""
    iterations = source.get(f"{controls}/nIters") or "1000"
    draft.set_entry(case.control_file, "application", _PLAIN_SOLVER)
    draft.set_entry(case.control_file, "endTime", iterations)
    draft.set_entry(case.control_file, "writeInterval", iterations)
    for solution in case.sources("system/fvSolution")[:1]:
        for key in source.keys(controls):
            value = source.get(f"{controls}/{key}")
            if value and key not in _NOT_FOR_SIMPLE:
                draft.set_entry(solution.file, f"+SIMPLE/{key}", value)
    for motion in case.sources("constant/dynamicMeshDict")[:1]:
        draft.set_entry(motion.file, "+dynamicFvMesh", "staticFvMesh")


def _switch_off_the_rest(draft: Draft, source: Source, first: str) -> None:
    draft.set_entry(source.file, "optimisationManager", "singleRun")
    draft.set_entry(source.file, "adjointManagers", "{}")
    # With several flows, each field takes its solver's name, and one log holds them all.
    if len(source.keys("primalSolvers")) > 1:
        settings = source.get(f"primalSolvers/{first}")
        draft.set_entry(source.file, "primalSolvers", f"{{ {first} {settings} }}")
