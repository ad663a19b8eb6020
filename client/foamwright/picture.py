"""A drawing of an evaluation."""

import os
from dataclasses import dataclass
from pathlib import Path

from foamwright._http import Http, artefact_route, route, segment
from foamwright.errors import FileError, NotFound
from foamwright.replacing import replacing


@dataclass(frozen=True, repr=False)
class Picture:
    """A notebook shows it inline."""

    name: str
    png: bytes

    def save(self, to: str | os.PathLike[str] = ".") -> Path:
        """Writes it to the .png file or existing folder `to`, and gives the file's path."""
        path = Path(to) / Path(f"{self.name}.png").name if Path(to).is_dir() else Path(to)
        if path.suffix.lower() != ".png":
            raise FileError(f"{path} is neither a folder nor the name of a .png file.")
        with replacing(path) as file:
            file.write(self.png)
        return path

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        """At half its pixels, which is sharp on a dense screen. The header holds the width."""
        return self.png, {"width": int.from_bytes(self.png[16:20]) // 2}

    def __repr__(self) -> str:
        return f"<Picture {self.name}>"


def captions(http: Http, identity: str) -> dict[str, str]:
    path = route("evaluations", segment("evaluation", identity), "pictures")
    return dict(http.json("GET", path)["pictures"])


def fetch(http: Http, identity: str, name: str | None) -> Picture:
    name = name or next(iter(captions(http, identity)), None)
    if not name:
        raise NotFound(f"Evaluation {identity} has no pictures.")
    name = name.removesuffix(".png")
    return Picture(name, http.request("GET", artefact_route(identity, f"{name}.png")).content)
