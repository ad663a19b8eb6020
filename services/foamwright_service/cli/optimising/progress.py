"""A search's progress on standard error: a bar in a terminal, and a line now and then in a log."""

import contextlib
import sys
import time
from collections.abc import Callable, Iterator

from rich import progress as bars

from foamwright.model import ProblemDescription, Summary
from foamwright_optimisers.wording import values_text
from foamwright_service.cli.display import console

_LINE_EVERY_S = 30.0

#: Takes a function for the summary, since most calls need none, and the budget.
Show = Callable[[Callable[[], Summary], int], None]


@contextlib.contextmanager
def following(problem: ProblemDescription) -> Iterator[Show]:
    errors = console(stderr=True)
    if not errors.is_terminal:
        yield _Lines(problem).show
        return
    columns = [
        bars.SpinnerColumn(),
        bars.BarColumn(bar_width=20),
        bars.TextColumn("{task.fields[count]}"),
        bars.TimeElapsedColumn(),
        bars.TextColumn("{task.description}", markup=False),
    ]
    with bars.Progress(
        *columns,
        console=errors,
        transient=True,
        refresh_per_second=4,
        redirect_stdout=console().is_terminal,
    ) as bar:
        task = bar.add_task("Starting.", total=None, count="")

        def show(summarise: Callable[[], Summary], budget: int) -> None:
            summary = summarise()
            # A full bar would stop the spinner and the clock, though the confirmation is to come.
            bar.update(
                task,
                total=budget,
                completed=min(summary.spent, 0.99 * budget),
                count=f"{summary.spent:g}/{budget}",
                description=status_text(problem, summary),
            )

        yield show


class _Lines:
    def __init__(self, problem: ProblemDescription) -> None:
        self._problem = problem
        self._shown_at = time.monotonic()

    def show(self, summarise: Callable[[], Summary], budget: int) -> None:
        if time.monotonic() - self._shown_at > _LINE_EVERY_S:
            self._shown_at = time.monotonic()
            summary = summarise()
            count = f"{self._problem.name}: {summary.spent:g}/{budget}."
            print(count, status_text(self._problem, summary), file=sys.stderr)


def status_text(problem: ProblemDescription, summary: Summary) -> str:
    sentences = []
    if summary.front_size:
        sentences.append(f"{summary.front_size} on the front.")
    elif summary.leader:
        sentences.append(f"Best: {values_text(problem, summary.leader.objectives, digits=6)}.")
    elif summary.spent:
        sentences.append("None feasible yet.")
    if summary.notice:
        sentences.append(summary.notice)
    elif summary.activity == "confirming":
        sentences.append("Confirming at reference.")
    elif summary.activity == "starting":
        sentences.append("Starting.")
    elif summary.time_left_s:
        sentences.append(f"About {duration_text(summary.time_left_s)} left.")
    return " ".join(sentences)


def duration_text(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.0f} s"
    if seconds < 100 * 60:
        return f"{seconds / 60:.0f} min"
    return f"{seconds / 3600:.1f} h"
