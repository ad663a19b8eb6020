"""A problem whose solves wait until the test lets them go, so that no test depends on timing."""

import itertools

from tests.support import problems
from tests.support.processes import until


class Gate:
    """A design of `gate` is [label], and its objective is the label. It waits in its mesher."""

    def __init__(self, parent, ledger, name="gate"):
        self.name, self._ledger, self._labels = name, ledger, itertools.count(1)
        ledger.mkdir(parents=True)
        (ledger / "started").touch()
        toml = """
            openfoam = "none"
            case = "case"
            steps = [{ run = "./hold {{label}}", role = "mesh" }]
            variables.label = { kind = "integer", lower = 0, upper = 1e6 }
            objective.minimise = "label"
        """
        hold = f"""
            #!/bin/sh
            echo "$1" >> {ledger}/started
            until [ -e {ledger}/open-"$1" ]; do sleep 0.1; done
        """
        self.folder = problems.write(parent / name, {"problem.toml": toml, "case/hold": hold})

    def designs(self, count):
        return [[next(self._labels)] for _ in range(count)]

    def started(self):
        return [[int(label)] for label in (self._ledger / "started").read_text().split()]

    def starts(self, design):
        return self.started().count(design)

    def reached(self, design, times=1):
        until(lambda: self.starts(design) >= times)

    def open(self, *designs):
        for [label] in designs:
            (self._ledger / f"open-{label}").touch()


def hooked(parent, name, body):
    """A problem of one variable x, whose `measure` runs `body` and then answers with x."""
    toml = """
        python = "hooks.py"
        variables.x = { lower = 0, upper = 100 }
        outputs.y = {}
        objective.minimise = "y"
    """
    lines = ["import os, pathlib", "def measure(values):", '    x = values["x"]']
    lines += [f"    {line}" for line in [*body.splitlines(), 'return {"y": x}']]
    return problems.write(parent / name, {"problem.toml": toml, "hooks.py": "\n".join(lines)})
