"""Generates the cluster's passwords and tokens at its first start: `make_secrets.py FOLDER`.

Each subfolder is a volume, mounted only where it is needed. So a case that runs on a worker can
read neither the clients' token nor the database's password. A secret that exists is kept.
"""

import os
import secrets
import sys
from pathlib import Path


def write(path: Path, text: str) -> None:
    """Whole or not at all. Anyone may read it, since each container has a user of its own."""
    with (draft := path.with_suffix(".draft")).open("w") as file:
        print(text, file=file, flush=True)
        os.fchmod(file.fileno(), 0o644)
        os.fsync(file.fileno())
    draft.replace(path)


def secret(path: Path) -> str:
    if not path.exists():
        write(path, secrets.token_hex(24))
    return path.read_text().strip()


def main(folder: Path) -> None:
    secret(folder / "gateway/token")
    secret(folder / "worker/token")
    postgres = secret(folder / "postgres/password")
    write(folder / "gateway/database", f"postgresql://foamwright:{postgres}@postgres/foamwright")
    redis = secret(folder / "worker/redis-password")
    write(folder / "worker/broker", f"redis://:{redis}@redis:6379/0")
    write(folder / "worker/redis.conf", f"requirepass {redis}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
