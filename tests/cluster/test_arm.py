"""A gateway on an ARM host, whose workers are x86-64."""

import platform

import pytest

from foamwright_service.catalogue import load_problem
from foamwright_service.errors import Unavailable
from foamwright_service.foam import installation
from tests.support.problems import EXAMPLES


def test_it_reads_a_tutorial_as_a_worker_does_though_it_cannot_run_openfoam(monkeypatch):
    monkeypatch.delenv("WM_PROJECT_DIR", raising=False)
    on_x86 = load_problem(EXAMPLES / "airfoil")
    monkeypatch.setattr(platform, "machine", lambda: "aarch64")
    on_arm = load_problem(EXAMPLES / "airfoil")
    assert on_arm.description == on_x86.description
    with pytest.raises(Unavailable, match="aarch64"):
        installation.require(on_arm)
