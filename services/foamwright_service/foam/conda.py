"""Installs pinned conda-forge packages into the user's cache, with no conda present."""

import asyncio
import fcntl
import hashlib
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path

from foamwright_service.errors import Fault
from foamwright_service.places import cache_dir

OnProgress = Callable[[int, int], None]
_COMPLETE = ".complete"


def pin(specs: Sequence[str]) -> str:
    """Solves `specs` for any x86-64 Linux with glibc 2.17, and gives the text of a lock file."""
    import rattler

    machine = [
        rattler.GenericVirtualPackage(
            rattler.PackageName(name), rattler.Version(version), rattler.BuildString(build)
        )
        for name, version, build in [
            ("__unix", "0", "0"),
            ("__linux", "3.10", "0"),
            ("__glibc", "2.17", "0"),
            ("__archspec", "1", "x86_64"),
        ]
    ]
    records = asyncio.run(
        rattler.solve(
            ["conda-forge"], specs, platforms=["linux-64", "noarch"], virtual_packages=machine
        )
    )
    return "".join(
        f"{record.subdir}/{record.file_name} {record.size} {(record.sha256 or b'').hex()}\n"
        for record in sorted(records, key=lambda record: record.file_name)
    )


def prefix_of(lock: Path) -> Path:
    return cache_dir() / f"{lock.stem}-{hashlib.sha256(lock.read_bytes()).hexdigest()[:8]}"


def is_installed(lock: Path) -> bool:
    return (prefix_of(lock) / _COMPLETE).exists()


def install(lock: Path, on_progress: OnProgress | None = None) -> Path:
    """The folder that holds the packages in `lock`, after fetching them if need be.

    Packages hold their own path, so the folder cannot be built aside and renamed. Instead one
    process at a time fills it, and marks it last. An unmarked folder is the remains of an
    interruption, and is built again from the packages that had arrived whole.
    """
    prefix = prefix_of(lock)
    if is_installed(lock):
        return prefix
    try:
        prefix.parent.mkdir(parents=True, exist_ok=True)
        with prefix.with_suffix(".lock").open("w") as turn:
            fcntl.flock(turn, fcntl.LOCK_EX)
            if not is_installed(lock):
                shutil.rmtree(prefix, ignore_errors=True)
                _fetch(lock, prefix, on_progress or (lambda done, total: None))
                (prefix / _COMPLETE).touch()
                shutil.rmtree(prefix.with_suffix(".packages"))
    except Exception as error:  # rattler's errors share no base class
        raise Fault(
            f"Could not install {lock.stem} from conda-forge into {prefix}: {error}. Check the "
            "network and the free space, or set FOAMWRIGHT_CACHE_DIR, and try again."
        ) from error
    return prefix


def _fetch(lock: Path, prefix: Path, on_progress: OnProgress) -> None:
    import rattler

    channel = rattler.Channel("conda-forge").base_url
    records = []
    sizes = {}
    for line in lock.read_text().splitlines():
        path, size, sha256 = line.split()
        subdir, file = path.split("/")
        name, version, build = file.removesuffix(".conda").removesuffix(".tar.bz2").rsplit("-", 2)
        package = rattler.PackageRecord(
            name,
            version,
            rattler.BuildString(build),
            0,
            subdir,
            sha256=bytes.fromhex(sha256),
            size=int(size),
        )
        records.append(rattler.RepoDataRecord(package, file, channel + path, channel))
        sizes[name] = int(size)
    names = list(sizes)
    arrived = dict.fromkeys(sizes, 0)

    class Reporter(rattler.InstallerReporter):
        """Each callback's token is the package's place in the lock file."""

        def on_populate_cache_start(self, operation: int, package_name: str) -> int:
            return names.index(package_name)

        def on_download_start(self, cache_entry: int) -> int:
            return cache_entry

        def on_download_progress(self, download_idx: int, progress: int, total: int | None) -> None:
            arrived[names[download_idx]] = progress
            on_progress(sum(arrived.values()), sum(sizes.values()))

        def on_populate_cache_complete(self, cache_entry: int) -> None:
            self.on_download_progress(cache_entry, sizes[names[cache_entry]], None)

    packages = prefix.with_suffix(".packages")
    client = rattler.Client.default_client()
    reporter = Reporter()  # type: ignore[abstract]  # The other callbacks may do nothing.
    asyncio.run(rattler.install(records, prefix, packages, client=client, reporter=reporter))
