"""Carries on with a search where no server was named, after the command has returned."""

import subprocess
import sys
from pathlib import Path


def carry_on_in_background(
    search: str, workers: int | None, data_dir: Path | None, problems: list[Path] | None
) -> None:
    """The process follows the search through an embedded server, and so ends when that does."""
    options = [f"--problems={folder}" for folder in problems or []]
    if workers:
        options.append(f"--workers={workers}")
    if data_dir:
        options.append(f"--data-dir={data_dir}")
    program = [sys.executable, "-P", "-m", "foamwright_service.cli"]
    subprocess.Popen(
        [*program, "searches", search, "--follow", *options],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,  # It outlives the terminal.
    )
