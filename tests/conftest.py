import os
import signal

import pytest
from hypothesis import HealthCheck, settings

from foamwright_service.cli.entry import main

for library in ("OMP", "OPENBLAS"):
    os.environ.setdefault(f"{library}_NUM_THREADS", "1")
for name in ("URL", "TOKEN", "DATA_DIR"):
    os.environ.pop(f"FOAMWRIGHT_{name}", None)

# A shell's background job ignores Ctrl-C, and so would the commands that the tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture
def foamwright(capsys, monkeypatch, tmp_path):
    """Runs a command in `tmp_path`, and gives its exit status and all that it printed."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        with pytest.raises(SystemExit) as end:
            main([str(argument) for argument in arguments])
        return end.value.code, "".join(capsys.readouterr())

    return run
