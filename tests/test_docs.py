"""The manual's examples run, and its links and commands exist.

A page's `python` blocks run as one program, and so do the `$` lines of its `console` blocks.
"""

import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import typer

from foamwright_service.catalogue import load_problem
from foamwright_service.cli.entry import application
from tests.support import problems

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", page.read_text())


def pages_with(language):
    return [pytest.param(page, id=page.name) for page in PAGES if blocks(page, language)]


def assert_runs(command, folder):
    (folder / "examples").symlink_to(ROOT / "examples")
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    environment = os.environ | {"FOAMWRIGHT_DATA_DIR": str(folder / "data"), "PATH": path}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("page", pages_with("python"))
def test_python_examples_run(page, tmp_path):
    (tmp_path / "example.py").write_text("\n".join(blocks(page, "python")))
    assert_runs([sys.executable, "example.py"], tmp_path)


@pytest.mark.parametrize("page", pages_with("console"))
def test_commands_run(page, tmp_path):
    commands = re.findall(r"(?m)^\$ (.*)", "".join(blocks(page, "console")))
    assert commands
    assert_runs(["bash", "-ec", "\n".join(commands)], tmp_path)


@pytest.mark.parametrize("page", pages_with("toml"))
def test_toml_examples_parse(page):
    assert all(map(tomllib.loads, blocks(page, "toml")))


def test_the_guides_whole_problem_solves(tmp_path):
    folder = problems.channel(tmp_path)
    (folder / "problem.toml").write_text(blocks(ROOT / "docs/own-case.md", "toml")[0])
    assert problems.solve(folder, load_problem(folder).example).feasible


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
        target = page.parent / (file or page.name)
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text().lower())
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]


def test_every_option_in_the_manual_exists_and_every_command_is_listed():
    commands = typer.main.get_command(application()).commands
    manual = "\n".join(page.read_text() for page in PAGES)
    for name, rest in re.findall(r"(?:foamwright|scripts/run) ([a-z]+) ([^`|\n]*)", manual):
        if name in commands:
            known = {o for each in commands[name].params for o in each.opts + each.secondary_opts}
            assert set(re.findall(r"--[a-z-]+", rest)) <= {*known, "--help"}, f"{name} {rest}"
    reference = (ROOT / "docs/cli.md").read_text()
    assert [name for name in commands if f"`{name}" not in reference] == []
