"""What `foamwright tune` says as it works, and at its end."""

import contextlib
import hashlib
import math
import os
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from foamwright.replacing import require_writable
from foamwright_service.catalogue import load_problem
from foamwright_service.cli.display import console
from foamwright_service.errors import ProblemError
from foamwright_service.fast import saved
from foamwright_service.fast.saved import Measured
from foamwright_service.places import cache_dir
from foamwright_service.tuning.endings import NothingHelps, OutOfTime
from foamwright_service.tuning.trials import Trials
from foamwright_service.tuning.tuner import tune

_RESUME = "What was solved is remembered, so the same command goes on from here."
_KEEP_JOURNAL_S = 14 * 86_400


def run(
    folder: Path,
    workers: int | None,
    cpu_s: float | None,
    wall_s: float | None,
    tolerance: float,
    again: bool,
) -> bool:
    """False if the budget ended first."""
    require_writable(folder / saved.RECIPE)
    problem = load_problem(folder)
    if problem.tuning and problem.tuning.tolerance == tolerance and not again:
        print(f"{problem.name} is tuned already, and has not changed since. --again tunes it anew.")
        print(summary(problem.tuning.measured))
        return True
    watched = list(problem.fidelities["standard"].watched)
    journal = _journal(f"{problem.untuned_identity} {watched} {tolerance}")
    workers = workers or len(os.sched_getaffinity(0))
    try:
        with Trials(problem, journal, workers, cpu_s, wall_s) as trials, _progress() as tell:
            tuning, model = tune(trials, tell, tolerance)
    except NothingHelps as why:
        print(f"Tuning does not help {problem.name}, so nothing was changed. {why}")
    except OutOfTime:
        print(f"The budget ended before tuning did, so nothing was changed. {_RESUME}")
        return False
    except KeyboardInterrupt:
        print(f"\nStopped. {_RESUME}", file=sys.stderr)
        raise
    else:
        if load_problem(folder).untuned_identity != tuning.made_for:
            raise ProblemError("was edited while it was being tuned. Tune it again.", str(folder))
        saved.write(folder, tuning, model)
        print(f"Tuned {problem.name}, and saved the recipe in {folder / saved.FOLDER}.")
        print(summary(tuning.measured))
    shutil.rmtree(journal)
    return True


def summary(measured: Measured) -> str:
    gain = measured.own_cpu_s / measured.fast_cpu_s
    designs = math.ceil(measured.tuning_cpu_s / (measured.own_cpu_s - measured.fast_cpu_s))
    checked = measured.designs_checked
    rows = {
        "chose": ("\n" + 9 * " ").join(measured.choices),
        "gain": (
            f"{gain:.1f} times less CPU: {measured.fast_cpu_s:.3g} s a design, "
            f"in place of {measured.own_cpu_s:.3g} s"
        ),
        "error": (
            f"at most {measured.worst_error:.2%} of any output, against the converged case, on "
            f"{checked} design{'s' * (checked > 1)} that it did not fit"
        ),
        "cost": f"{measured.tuning_cpu_s:,.0f} s of CPU, which pays after {designs} designs",
    }
    if measured.iterations_needed:
        rows["note"] = (
            "as you wrote it, the case stops before it has converged, so `reference` cannot "
            "confirm a design. For that, raise endTime to "
            f"{2 * measured.iterations_needed:,} iterations and tune again"
        )
    return "\n".join(f"  {label:<6} {text}" for label, text in rows.items())


def _journal(identity: str) -> Path:
    journals = cache_dir() / "tuning"
    journal = journals / hashlib.sha256(identity.encode()).hexdigest()[:32]
    for other in journals.glob("*"):
        if other != journal and time.time() - other.stat().st_mtime > _KEEP_JOURNAL_S:
            shutil.rmtree(other, ignore_errors=True)
    return journal


@contextlib.contextmanager
def _progress() -> Iterator[Callable[[str, str], None]]:
    """A line for each solve, under a heading for each stage. A terminal has a spinner too."""
    errors = console(stderr=True)
    began = time.monotonic()
    heading = ""

    def tell(stage: str, what: str) -> None:
        nonlocal heading
        if stage != heading:
            heading = stage
            errors.print(stage)
            status.update(stage)
        minutes, seconds = divmod(round(time.monotonic() - began), 60)
        errors.print(f"{minutes:>4}:{seconds:02}  {what}", soft_wrap=True)

    with errors.status("Tuning") as status:
        yield tell
