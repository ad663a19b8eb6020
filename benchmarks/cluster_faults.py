"""The fault run: evaluations go on while workers, Redis, PostgreSQL and the gateway are killed.

    python -m benchmarks.cluster_faults [--evaluations 1000] [--real 100] [--kills 6] [--seed 0]

Two workers of two slots, default settings, and SIGKILL. The same designs are first solved on an
undisturbed embedded server. It exits with status 1 if any harm was done.
"""

import argparse
import sys
import tempfile
from pathlib import Path

from tests.cluster import storm


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--evaluations", type=int, default=1000)
    parser.add_argument("--real", type=int, default=100, help="how many of them are PitzDaily's")
    parser.add_argument("--kills", type=int, default=6, help="of each kind of process")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--keep", type=Path, help="a new folder, in which to leave the logs")
    options = vars(parser.parse_args())
    with tempfile.TemporaryDirectory() as folder:
        happened, harm = storm.run((options.pop("keep") or Path(folder)).resolve(), **options)
    for name, count in (happened | harm).items():
        print(f"{count:6,} {name}")
    sys.exit(any(harm.values()))


if __name__ == "__main__":
    main()
