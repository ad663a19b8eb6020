"""A solve's artefacts, packed as one file: a Zstandard tar of `artefacts/…`, then `case/…`.

Zstandard costs a solve a few milliseconds where gzip would cost a hundred. The case is turned
into the `.tar.gz` that every system opens only when someone asks for it.
"""

import io
import tarfile
import tempfile
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import IO

import zstandard

CASE = "case.tar.gz"
_CHUNK = 1 << 20


def pack(files: Mapping[str, bytes], case: Path) -> IO[bytes]:
    """An open file with no name, so that nothing is left behind if we are killed."""
    packed = tempfile.TemporaryFile()  # noqa: SIM115
    with (
        zstandard.ZstdCompressor(level=1).stream_writer(packed, closefd=False) as stream,
        tarfile.TarFile(fileobj=stream, mode="w", copybufsize=_CHUNK) as tar,
    ):
        for name, content in files.items():
            member = tarfile.TarInfo(f"artefacts/{name}")
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))
        tar.add(case, "case", filter=_anonymous)
    packed.seek(0)
    return packed


def _anonymous(member: tarfile.TarInfo) -> tarfile.TarInfo:
    member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
    member.mtime = int(time.time())
    return member


def members(packed: Path) -> Iterator[tuple[tarfile.TarInfo, IO[bytes] | None]]:
    """Each member in order, with its content if it is a file."""
    with zstandard.open(packed, "rb") as stream, tarfile.open(fileobj=stream, mode="r|") as tar:
        for member in tar:
            yield member, tar.extractfile(member) if member.isfile() else None


def unpack_case(packed: Path, folder: Path) -> None:
    """Writes `folder/case`. A link that leads out of it is left out."""

    def safe(member: tarfile.TarInfo, target: str) -> tarfile.TarInfo | None:
        try:
            return tarfile.data_filter(member, target) if member.name.startswith("case/") else None
        except tarfile.FilterError:
            return None

    with zstandard.open(packed, "rb") as stream, tarfile.open(fileobj=stream, mode="r|") as tar:
        tar.extractall(folder, filter=safe)


def read(packed: Path, name: str) -> Iterator[bytes]:
    """One artefact, in chunks. Raises KeyError, at the first chunk, if there is none."""
    if name == CASE:
        with tempfile.TemporaryFile() as file:
            with tarfile.open(fileobj=file, mode="w:gz", compresslevel=3) as tar:
                for member, content in members(packed):
                    if not member.name.startswith("artefacts/"):
                        tar.addfile(member, content)
            file.seek(0)
            yield from _chunks(file)
        return
    for member, content in members(packed):
        if content and member.name == f"artefacts/{name}":
            yield from _chunks(content)
            return
    raise KeyError(name)


def _chunks(file: IO[bytes]) -> Iterator[bytes]:
    return iter(lambda: file.read(_CHUNK), b"")


def media_type(name: str) -> str:
    """Never a type that a browser would run, since a case can write anything."""
    if name == "log":
        return "text/plain; charset=utf-8"
    known = {".csv": "text/csv; charset=utf-8", ".gz": "application/gzip", ".stl": "model/stl"}
    return known.get(Path(name).suffix, "application/octet-stream")
