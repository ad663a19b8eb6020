"""What the gateway asks of the drawing process."""

from collections.abc import Hashable
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class PictureRequest:
    evaluation: dict[str, Any]
    snapshot: Path
    archive: Path | None
    file: Path | None  # the problem's drawing functions
    edited_ns: int  # when that file last changed
    name: str | None = None  # None asks for the captions

    @property
    def key(self) -> Hashable:
        """Equal for requests that have the same answer. A finished evaluation never changes."""
        state = self.evaluation["id"], self.evaluation["state"]
        return state, self.snapshot, self.archive, self.file, self.edited_ns, self.name
