"""PitzDaily with other settings, and what its solves leave behind."""

import csv
import io
import json
import re
import shutil
import tempfile
from pathlib import Path

import numpy as np

from foamwright_service import artefacts
from foamwright_service.problems.catalogue import BUILT_IN, load_problem


def variant(**settings):
    """The problem with these entries of `[settings]` changed, and no retries."""
    with tempfile.TemporaryDirectory() as holder:
        folder = Path(shutil.copytree(BUILT_IN / "pitzdaily", Path(holder, "pitzdaily")))
        text = (folder / "problem.toml").read_text()
        text = re.sub(r"(?ms)^retries = \[.*?\]$", "", text)
        for name, value in settings.items():
            text, found = re.subn(rf"(?m)^{name} = .*", f"{name} = {json.dumps(value)}", text)
            if not found:
                raise KeyError(name)
        (folder / "problem.toml").write_text(text)
        return load_problem(folder)


def history(record):
    """ζ at each iteration of a solve whose archive was kept."""
    text = b"".join(artefacts.read(Path(record["archive"]), "residuals.csv")).decode()
    return np.array([row["zeta"] or "nan" for row in csv.DictReader(io.StringIO(text))], float)
