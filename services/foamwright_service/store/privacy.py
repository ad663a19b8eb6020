"""Results, logs and cases may come from a private folder, so only their owner may read them."""

import contextlib
from pathlib import Path


def keep_private(path: Path) -> None:
    """Takes away all access by group and others, if the path exists and is ours to change."""
    with contextlib.suppress(FileNotFoundError, PermissionError):
        mode = path.stat().st_mode
        if mode & 0o077:
            path.chmod(mode & ~0o077)
