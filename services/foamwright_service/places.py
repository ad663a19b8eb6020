"""Where things that can be fetched or made again are kept."""

import os
from pathlib import Path


def cache_dir() -> Path:
    if chosen := os.environ.get("FOAMWRIGHT_CACHE_DIR"):
        return Path(chosen).expanduser().resolve()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "foamwright"
