"""Makes the record of a trial from its run."""

import numpy as np

from foamwright.model import Reason
from foamwright_service.errors import Infeasible
from foamwright_service.fast import stopping
from foamwright_service.fast.flow import Flow, read_flow
from foamwright_service.fast.parts import parts_of
from foamwright_service.foam import settling
from foamwright_service.foam.runner import Run
from foamwright_service.foam.watch import Watch
from foamwright_service.foam.workspace import Workspace
from foamwright_service.problems.spec import Convergence
from foamwright_service.tuning.trace import Trace

_NOISE_HEADROOM = 100


def trace_of(
    run: Run | None,
    against: Infeasible | None,
    workspace: Workspace,
    rule: Convergence,
    like: Flow | None,
) -> Trace:
    """Its flow takes the layout of `like` if it can."""
    failure = f"{against.reason}: {against.evidence}" if against else None
    solve_cpu_s = workspace.cpu_s
    watch = run.watch if run else None
    if not (run and watch and watch.numbers):
        is_steady = not (watch and watch.plan.is_transient)
        return Trace(failure, is_meshed=bool(watch), is_steady=is_steady, cpu_s=solve_cpu_s)

    read = [watch.log.iterations[number - 1] for number in watch.numbers]
    equations = list(read[-1].residuals)
    flow = None
    if not against or against.reason == Reason.NOT_CONVERGED:
        parts = parts_of(run.case, run.is_decomposed, watch.log.iterations[0].time)
        flow = read_flow(parts, equations, like)
    targets = watch.plan.residual_targets
    on_target = (row for row, each in enumerate(read) if settling.meets(targets, each.residuals))
    return Trace(
        failure,
        is_meshed=True,
        is_steady=not watch.plan.is_transient,
        cpu_s=workspace.cpu_s,
        history={name: np.array(values, float) for name, values in watch.history.items()},
        residuals=np.array([stopping.typical(each.residuals) for each in read]),
        solver_s=np.array([each.execution_s for each in read]),
        overhead_s=solve_cpu_s - max(each.execution_s for each in watch.log.iterations),
        iterations=watch.iterations,
        equations=equations,
        least_sizes=_least_sizes(watch, rule),
        on_target=next(on_target, None),
        flow=flow,
    )


def _least_sizes(watch: Watch, rule: Convergence) -> dict[str, float]:
    """An output that is as good as zero, such as the lift of a symmetric body, never settles
    to a share of itself. It is held to the same distance as the default rule allows it."""
    allowed = watch.allowances()
    sizes = {}
    for name, values in watch.history.items():
        recent = np.array(values[-max(2, len(values) // 10) :], float)
        swing = np.ptp(recent, axis=0).max()
        is_noise = watch.answer is not None and swing >= np.abs(recent[-1]).max() / 2
        noise = _NOISE_HEADROOM * swing if is_noise else 0.0
        sizes[name] = float(max(rule.absolute, allowed.get(name, 0), noise) / rule.tolerance)
    return {name: size for name, size in sizes.items() if size}
