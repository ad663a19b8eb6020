import tempfile

import pytest

from tests.support import problems
from tests.support.processes import running_under


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    """Where attempts work. Whatever a test does, no file and no process may stay there."""
    (folder := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    monkeypatch.setenv("TMPDIR", str(folder))
    yield folder
    assert running_under(folder) == []
    assert list(folder.iterdir()) == []


@pytest.fixture
def channel(tmp_path):
    return problems.channel(tmp_path)
