"""The logs of a run's programs, in the order in which they ran."""

from pathlib import Path

from foamwright_service.foam.calls import Call
from foamwright_service.foam.log import LOG_BYTES, excerpt


class StepLogs:
    def __init__(self) -> None:
        self._paths: list[Path] = []

    def path_for(self, call: Call) -> Path:
        """One that no earlier program has written to."""
        path = call.case / f"log.{call.name}"
        return Path(f"{path}.{len(self._paths)}") if path in self._paths else path

    def add(self, path: Path) -> Path:
        self._paths.append(path)
        return path

    def clear(self) -> None:
        self._paths.clear()

    def text(self) -> str:
        return "".join(
            f"==> {path.name} <==\n{excerpt(path, LOG_BYTES)}\n"
            for path in self._paths
            if path.exists()
        )
