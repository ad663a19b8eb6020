"""OpenFOAM's programs and tutorials, used by hand."""

import shutil
import subprocess

from foamwright_service.foam import installation


def run(case, line):
    """Runs a shell line in the case, and gives what it printed."""
    done = subprocess.run(
        ["bash", "-ec", line],
        cwd=case,
        env={"PWD": str(case), **installation.default().environment},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-2000:]
    return done.stdout


def tutorial(name, parent):
    """A copy of the tutorial, such as incompressible/simpleFoam/pitzDaily."""
    source = installation.default().tutorials / name
    return shutil.copytree(source, parent / source.name)
