"""Pictures through the gateway, the client and the command line."""

import asyncio
import concurrent.futures
import dataclasses
import json
import pickle
import shutil
import subprocess
import sys

import pytest

import foamwright
from foamwright_service.catalogue import load_problem
from foamwright_service.cli.entry import main
from foamwright_service.errors import ProblemError
from foamwright_service.pictures.drawing_process import DrawingProcess
from foamwright_service.pictures.request import PictureRequest
from foamwright_service.problems import snapshot
from tests.pictures.drawing import pixels, with_pictures
from tests.support import problems, servers
from tests.support.processes import until

SWATCH = '''
    from foamwright_service.pictures import picture
    from .shade import BLUE

    @picture(size=(2, 1))
    def swatch(figure, subject):
        """Red by x.

        This is not part of the caption."""
        figure.set_facecolor((subject.values["x"] / 5, 0, BLUE))

    @picture(needs="outputs")
    def square(figure, subject):
        figure.subplots().bar(0, subject.outputs["square"])
'''


@pytest.fixture
def own(site):
    """A problem's folder with two pictures. No other test has its fingerprint."""
    name = f"own{len(list(site.shelf.iterdir()))}"
    folder = with_pictures(problems.quick(site.shelf, name), SWATCH)
    return problems.write(folder, {"shade.py": f"BLUE = 0  # {folder}"})


def colour(picture):
    return pixels(picture.png)[-1, -1].tolist()


@pytest.mark.parametrize(
    ("name", "expected"),
    [("pitzdaily", ["flow", "wall", "history"]), ("esp", ["plane", "flow", "slots", "history"])],
)
def test_every_built_in_picture_is_drawn(client, name, expected):
    problem = client.problem(name, fidelity="coarse")
    result = problem.evaluate(problem.example)
    assert list(client.pictures(result)) == expected
    assert result.picture().name == expected[0]
    for each in expected:
        image = pixels(client.picture(result.id, each).png)
        assert image.shape[1] == 1440
        assert (image.min(axis=2) < 200).mean() > 0.01


def test_a_missing_picture_is_explained(client):
    result = client.problem("pitzdaily").evaluate([0.28, 0.01] * 5)
    assert list(client.pictures(result)) == ["wall"]
    with pytest.raises(foamwright.NotFound, match=r"no picture 'flow'.*out_of_region"):
        result.picture("flow")
    with pytest.raises(foamwright.NotFound, match="It has: wall"):
        result.picture("nonsense")
    with pytest.raises(foamwright.NotFound, match="has no pictures"):
        client.problem("quick").evaluate([1, 1]).picture()


def test_a_users_picture_can_be_edited_without_losing_results(client, own):
    result = client.problem(own.name).evaluate([5, 0])
    assert client.pictures(result) == {"swatch": "Red by x.", "square": ""}
    assert list(client.pictures(client.problem(own.name).evaluate([0, -5]))) == ["swatch"]
    assert colour(result.picture()) == [255, 0, 0]
    problems.edit(own / "pictures.py", ", 0, BLUE", ", 1, BLUE")
    assert colour(result.picture()) == [255, 255, 0]
    assert client.problem(own.name).evaluate([5, 0]).cached


def test_an_old_result_is_drawn_with_its_own_version_where_that_can_be(client, own):
    result = client.problem(own.name).evaluate([5, 0])
    problems.write(own, {"shade.py": f"BLUE = NEW = 1  # {own}"})
    assert colour(result.picture()) == [255, 0, 0]
    problems.edit(own / "pictures.py", "import BLUE", "import BLUE, NEW")
    assert colour(result.picture()) == [255, 0, 255]
    shutil.rmtree(snapshot.find(result.fingerprint))
    assert colour(result.picture()) == [255, 0, 255]
    problems.extend(own, "variables.z = { lower = 0, upper = 1 }")
    problems.edit(own / "problem.toml", "[1, 2]", "[1, 2, 0]")
    with pytest.raises(foamwright.NotFound, match="no longer has that version"):
        result.picture("swatch")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("/ 5", "/ 0", r"pictures.py, line 9: ZeroDivisionError"),
        ("def square(", "def square((", r"pictures.py, line 12: SyntaxError"),
        ('"outputs"', '"output"', r"line 11: ValueError: needs is 'output'"),
    ],
)
def test_a_mistake_names_its_line_and_stops_no_evaluation(client, own, old, new, message):
    problems.edit(own / "pictures.py", old, new)
    result = client.problem(own.name).evaluate([1, 1])
    with pytest.raises(foamwright.RequestError, match=message):
        result.picture("swatch")


@pytest.mark.parametrize("file", ["absent.py", "hooks.py"])
def test_the_file_of_pictures_must_exist_and_decide_no_answer(tmp_path, file):
    problems.extend(folder := problems.quick(tmp_path), f'pictures = "{file}"')
    with pytest.raises(ProblemError, match=r"problem.toml, line \d+: pictures: "):
        load_problem(folder)


def test_the_gateway_works_on_while_a_picture_hangs_and_after_it_crashes(client, own, tmp_path):
    began, release = tmp_path / "began", tmp_path / "release"
    stuck = f"""
    @picture()
    def stuck(figure, subject):
        import os, time
        open({str(began)!r}, "w").close()
        while not os.path.exists({str(release)!r}):
            time.sleep(0.01)
        os.kill(os.getpid(), 9)
    """
    problems.write(own, {"pictures.py": SWATCH + stuck})
    result = client.problem(own.name).evaluate([5, 0])
    with concurrent.futures.ThreadPoolExecutor() as pool:
        drawing = pool.submit(result.picture, "stuck")
        until(began.exists)
        assert client.problem("quick")([3, 4]) == 25
        release.touch()
        with pytest.raises(foamwright.RequestError, match="Drawing crashed"):
            drawing.result()
    assert colour(result.picture()) == [255, 0, 0]


def test_drawing_has_a_time_limit(tmp_path):
    folder = with_pictures(problems.quick(tmp_path), "import time; time.sleep(600)")
    record = {"id": "1", "state": "done", "problem": "quick"}
    request = PictureRequest(record, load_problem(folder).snapshot, None, folder / "pictures.py", 0)
    with pytest.raises(ProblemError, match="took more than 1 s"):
        asyncio.run(DrawingProcess(limit_s=1).ask(request))


def test_a_gateway_starts_without_matplotlib_and_its_drawing_process_ends_with_it(tmp_path):
    code = "import sys, foamwright_service.gateway.server; sys.exit('matplotlib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
    with servers.embedded(tmp_path, slots=0) as site:
        [queued] = site.gateway.submit("pitzdaily", [[0.1, -0.02] * 5])
        assert len(site.gateway.family()) == 1
        reply = site.gateway.http.get(f"/v1/evaluations/{queued['id']}/pictures")
        assert list(reply.json()["pictures"]) == ["wall"]
        _, drawing = site.gateway.family()
        site.gateway.kill()
        until(lambda: not servers.is_alive(drawing))


def test_an_evaluation_stays_plain_data_and_a_notebook_shows_its_picture(client, own, tmp_path):
    result = client.problem(own.name).evaluate([5, 0])
    png, shown = client.evaluation(result.id).picture()._repr_png_()
    assert shown == {"width": pixels(png).shape[1] // 2}
    assert result.picture().save(tmp_path).read_bytes() == png
    with pytest.raises(foamwright.FileError, match="png"):
        result.picture().save(tmp_path / "flow.pdf")
    assert json.loads(json.dumps(dataclasses.asdict(result)))["objective"] == 25
    copy = pickle.loads(pickle.dumps(result))
    assert copy == result
    with pytest.raises(foamwright.FoamwrightError, match=r"client\.picture"):
        copy.picture()
    assert client.picture(copy).png == png


def test_the_command_writes_and_lists_pictures(client, own, tmp_path, capsys, monkeypatch):
    result = client.problem(own.name).evaluate([5, 0])
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        with pytest.raises(SystemExit) as ended:
            main(["picture", result.id, *arguments, "--url", client.url])
        return ended.value.code, "".join(capsys.readouterr()).splitlines()

    assert run() == (0, [f"{result.id}/swatch.png", f"{result.id}/square.png"])
    assert run("-o", "new/main.png") == (0, ["new/main.png"])
    assert (tmp_path / "new/main.png").read_bytes() == result.picture().png
    assert run("--list")[1][0] == "swatch  Red by x."
    for wrong in (["swatch", "square", "-o", "one.png"], ["-o", "flow.pdf"], ["nonsense"]):
        assert run(*wrong)[0] == 2
