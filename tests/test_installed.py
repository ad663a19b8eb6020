"""The product works away from the checkout, installed as a user would install it."""

import json
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
UV = [sys.executable, "-m", "uv", "--quiet"]
PACKAGES = ["client", "services", "optimisers", "openfoam_cases"]


def run(*command, cwd):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture
def repository(tmp_path):
    """The working tree as a commit would hold it, so without the files that git ignores."""
    folder = tmp_path / "repository"
    for name in PACKAGES:
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ["pyproject.toml", "README.md", "LICENSE", ".gitignore"]:
        shutil.copy(ROOT / name, folder)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@localhost"]
    for step in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Test"]):
        run(*git, *step, cwd=folder)
    return folder


def install(requirement, folder):
    run(*UV, "venv", "--allow-existing", "--python", sys.executable, "venv", cwd=folder)
    pinned = ["--constraint", ROOT / "requirements.lock"]
    run(*UV, "pip", "install", "--python", "venv/bin/python", *pinned, requirement, cwd=folder)


def assert_solves_pitzdaily(folder):
    options = ["--json", "--data-dir", "data"]
    answer = json.loads(run("venv/bin/foamwright", "evaluate", "pitzdaily", *options, cwd=folder))
    assert (answer["reason"], answer["cached"]) == ("converged", False)
    assert 0.07 < answer["objective"] < 1


def test_wheel_holds_every_file_and_solves(repository, tmp_path):
    run(*UV, "build", "--wheel", "--out-dir", tmp_path, cwd=repository)
    (wheel,) = tmp_path.glob("*.whl")
    files = {
        str(path.relative_to(repository / package))
        for package in PACKAGES
        for path in (repository / package).rglob("*")
        if path.is_file()
    }
    assert files - set(zipfile.ZipFile(wheel).namelist()) == set()
    shutil.rmtree(repository)

    install(str(wheel), tmp_path)
    thin = subprocess.run(["venv/bin/foamwright"], cwd=tmp_path, capture_output=True, text=True)
    assert thin.returncode == 1
    assert "[server]" in thin.stderr
    install(f"{wheel}[server]", tmp_path)
    assert_solves_pitzdaily(tmp_path)


def test_install_from_a_git_url_solves(repository, tmp_path):
    install(f"foamwright[server] @ git+{repository.as_uri()}", tmp_path)
    shutil.rmtree(repository)
    assert_solves_pitzdaily(tmp_path)
