"""Prints a lock file for conda-forge packages: `python scripts/pin.py openfoam=2412`."""

import sys

from foamwright_service.foam import conda

print(conda.pin(sys.argv[1:]), end="")
