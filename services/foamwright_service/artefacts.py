"""A solve's artefacts, packed as one file: a Zstandard tar of `artefacts/…`, then `case/…`.

Zstandard costs a solve a few milliseconds where gzip would cost a hundred. The case is turned
into the `.tar.gz` that every system opens only when someone asks for it.

A large file that the solve left as it was is packed as an empty member, whose header gives its
SHA-256 and its size. `reuse.stored` has its content.
"""

import contextlib
import copy
import io
import json
import shutil
import tarfile
import tempfile
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import IO

import zstandard

from foamwright_service.places import cache_dir
from foamwright_service.reuse.spares import digest_of_original
from foamwright_service.reuse.stored import Index, SharedFiles

CASE = "case.tar.gz"
_CHUNK = 1 << 20
_INDEX = "shared.json"
_DIGEST = "FOAMWRIGHT.sha256"
_SIZE = "FOAMWRIGHT.size"


def pack(
    files: Mapping[str, bytes], case: Path, originals: Mapping[Path, Path] | None = None
) -> IO[bytes]:
    """An open file with no name, so that nothing is left behind if we are killed.

    `originals` gives, for some of the case's files, an equal one in the cache.
    """
    digests = {}
    index = {}
    for path, original in (originals or {}).items():
        with contextlib.suppress(FileNotFoundError):
            digests[path] = digest_of_original(original)
            index[digests[path]] = str(original.relative_to(cache_dir()))
    leading = {_INDEX: json.dumps(index).encode()} if index else {}
    leading |= {f"artefacts/{name}": content for name, content in files.items()}

    def prepared(member: tarfile.TarInfo) -> tarfile.TarInfo:
        member.uid = member.gid = 0
        member.uname = member.gname = ""
        member.mtime = int(time.time())
        digest = digests.get(case / Path(member.name).relative_to("case"))
        if digest and member.isfile():
            member.pax_headers = {_DIGEST: digest, _SIZE: str(member.size)}
            member.size = 0
        return member

    packed = tempfile.TemporaryFile()  # noqa: SIM115
    with (
        zstandard.ZstdCompressor(level=1).stream_writer(packed, closefd=False) as stream,
        tarfile.TarFile(fileobj=stream, mode="w", copybufsize=_CHUNK) as tar,
    ):
        for name, content in leading.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))
        tar.add(case, "case", filter=prepared)
    packed.seek(0)
    return packed


def index_of(packed: Path) -> Index:
    """The shared files that an archive needs. A missing or damaged one needs none."""
    with (
        contextlib.suppress(FileNotFoundError, ValueError, tarfile.TarError, zstandard.ZstdError),
        _opened(packed) as tar,
    ):
        first = tar.next()
        content = tar.extractfile(first) if first and first.name == _INDEX else None
        return dict(json.load(content)) if content else {}
    return {}


@contextlib.contextmanager
def _opened(packed: Path) -> Iterator[tarfile.TarFile]:
    with zstandard.open(packed, "rb") as stream, tarfile.open(fileobj=stream, mode="r|") as tar:
        yield tar


def members(packed: Path) -> Iterator[tuple[tarfile.TarInfo, IO[bytes] | None]]:
    """Each member in order, with its content if it is a file."""
    index = index_of(packed)
    with _opened(packed) as tar:
        for member in tar:
            if _DIGEST in member.pax_headers:
                whole = copy.copy(member)
                whole.size = int(member.pax_headers[_SIZE])
                whole.pax_headers = {}
                with SharedFiles.of(packed).open(member.pax_headers[_DIGEST], index) as content:
                    yield whole, content
            elif member.name != _INDEX:
                yield member, tar.extractfile(member) if member.isfile() else None


def unpack_case(packed: Path, folder: Path) -> None:
    """Writes `folder/case`. A link that leads out of it is left out."""
    index = index_of(packed)

    def safe(member: tarfile.TarInfo, target: str) -> tarfile.TarInfo | None:
        try:
            return tarfile.data_filter(member, target) if member.name.startswith("case/") else None
        except tarfile.FilterError:
            return None

    with _opened(packed) as tar:
        for member in tar:
            tar.extract(member, folder, filter=safe)
            digest = member.pax_headers.get(_DIGEST)
            if digest and member.isfile() and safe(member, str(folder)):
                with (
                    SharedFiles.of(packed).open(digest, index) as content,
                    (folder / member.name).open("wb") as file,
                ):
                    shutil.copyfileobj(content, file, _CHUNK)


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
