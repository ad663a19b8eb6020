"""PitzDaily with other settings."""

import json
import re
import shutil
import tempfile
from pathlib import Path

from foamwright_service.catalogue import BUILT_IN, load_problem


def variant(retries=False, **settings):
    """The problem with these entries of `[settings]` changed."""
    with tempfile.TemporaryDirectory() as holder:
        folder = Path(shutil.copytree(BUILT_IN / "pitzdaily", Path(holder, "pitzdaily")))
        text = (folder / "problem.toml").read_text()
        if not retries:
            text = re.sub(r"(?ms)^retries = \[.*?\]$", "", text)
        for name, value in settings.items():
            text, found = re.subn(rf"(?m)^{name} = .*", f"{name} = {json.dumps(value)}", text)
            if not found:
                raise KeyError(name)
        (folder / "problem.toml").write_text(text)
        return load_problem(folder)
