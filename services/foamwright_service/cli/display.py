"""Rich output. Import it inside a command: Rich would slow `--help`."""

import contextlib
import sys
import time
from collections.abc import Callable, Iterator

from rich import progress as bars
from rich.console import Console

from foamwright.progress import OnProgress, Progress, reporter

_PLAIN_EVERY_S = 30.0


def console(stderr: bool = False) -> Console:
    """It prints text as it is: a tag such as "[red]" is no markup."""
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


@contextlib.contextmanager
def progress_bar(label: str) -> Iterator[OnProgress]:
    """A function to pass as `progress`. It draws on standard error, and in a log writes lines."""
    errors = console(stderr=True)
    if not errors.is_terminal:
        with _progress_lines(label) as report:
            yield report
        return
    with bars.Progress(
        bars.SpinnerColumn(),
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
        bars.TimeElapsedColumn(),
        bars.TimeRemainingColumn(),
        console=errors,
        transient=True,
        refresh_per_second=4,
        speed_estimate_period=600,
        redirect_stdout=console().is_terminal,
    ) as bar:
        task = bar.add_task(label, total=None)
        yield lambda now: bar.update(
            task, completed=now.finished, total=now.total, description=now.notice or label
        )


@contextlib.contextmanager
def download_bar(what: str) -> Iterator[Callable[[int, int], None]]:
    """A function that takes the bytes that have arrived, and their total."""
    print(f"Fetching {what} from conda-forge. This happens once.", file=sys.stderr)
    with progress_bar("Megabytes fetched") as report:
        yield lambda done, total: report(
            Progress(done // 10**6, total // 10**6, "Unpacking." if done == total else None)
        )


@contextlib.contextmanager
def _progress_lines(label: str) -> Iterator[OnProgress]:
    last = time.monotonic()

    def report(now: Progress) -> None:
        nonlocal last
        log_notice(now)
        if time.monotonic() - last > _PLAIN_EVERY_S:
            last = time.monotonic()
            print(
                f"{label}: {now.finished}/{now.total}. {now.notice or ''}".strip(), file=sys.stderr
            )

    with reporter(False) as log_notice:
        yield report
