"""The report of a search: from a file, from a server, and over HTTP."""

import base64
import re
from dataclasses import replace
from html import unescape

import httpx
import pytest

from foamwright_optimisers import FunctionTarget, ServiceTarget, Settings, Space, drive
from foamwright_optimisers.report.search import search_report

pytestmark = pytest.mark.filterwarnings("error", "default::ResourceWarning")


def rows(page):
    """Every table's rows, by their first cell."""
    found = {}
    for row in re.findall(r"<tr>(.*?)</tr>", page):
        first, *rest = map(unescape, re.findall(r"<td>(.*?)</td>", row) or [""])
        found.setdefault(first, rest)
    return found


def headings(page):
    return re.findall(r"<h2>(.*?)</h2>", page)


def searched(function, space, budget=12, **settings):
    target = FunctionTarget("<b>$^$", function, space)
    target.description = replace(target.description, example=[0.5, 0.5])
    return drive(target, Settings(method="random", budget=budget, baseline=True, **settings))


def test_the_winner_stands_beside_the_baseline_with_its_margins_and_what_matters():
    def function(x):
        return None if x[1] > 0.8 else (10 * x[0], [x[0] - 0.2, x[1] + 5])

    space = Space([0, 0], [1, 1], limits=2)
    page = search_report(searched(function, space, budget=60, start=[[0.2, 0.0]]))
    assert "That is 60% better in f than the baseline." in page
    assert rows(page)["f"] == ["5.0000", "2.0000", "-60.00%"]
    assert rows(page)["x2"] == ["0.5", "0.0", "0 to 1", "lower bound"]
    assert rows(page)["g1 >= 0"][:3] == ["0.3000", "0", "binds"]
    assert rows(page)["g2 >= 0"] == ["5.500", "5.000", "holds", "0%"]
    assert {"diverged", "unmet_constraint"} <= rows(page).keys()
    assert "f. The model&#x27;s fit is good" in page
    assert "<b>" not in page


@pytest.mark.parametrize(
    ("function", "counts", "heading"),
    [
        (lambda x: ([x[0], 1 - x[0] + x[1], x[1]], []), {"objectives": 3}, "The front"),
        (lambda x: ([1, 1], [-1 - x[0]]), {"objectives": 2, "limits": 1}, "The closest design"),
        (lambda x: (x[0], [-1]), {"limits": 1}, "The closest design"),
        (lambda x: 0.0, {}, "Convergence"),
        (lambda x: None, {}, "Failures"),
    ],
)
def test_any_kind_of_search_has_a_report(function, counts, heading):
    page = search_report(searched(function, Space([0, 0], [1, 1], **counts)))
    assert heading in headings(page)
    assert not re.search(r"\b(nan|None)\b", re.sub(r'src="[^"]*"', "", page))


def test_a_servers_search_shows_both_pictures_by_command_and_over_http(command, client, tmp_path):
    settings = Settings(method="random", budget=3, fidelity="coarse", baseline=True, confirm=False)
    start = [[0.04, -0.003, 0.08, -0.008, 0.12, -0.013, 0.17, -0.017, 0.22, -0.02]]
    run = drive(ServiceTarget(client, "pitzdaily"), replace(settings, start=start))
    command("report", run.search, "--url", client.url)
    page = (tmp_path / "report.html").read_text("utf-8")
    for record in (run.baseline, run.leader):
        assert base64.b64encode(client.picture(record.id).png).decode() in page
    assert "The winner has not been solved again at reference." in page
    reply = httpx.get(f"{client.url}/v1/searches/{run.search}/report", timeout=300)
    assert reply.headers["content-disposition"].startswith("attachment")
    assert reply.text == page
    assert httpx.get(f"{client.url}/v1/searches/absent/report").status_code == 404


def test_stored_evaluations_are_chosen_by_their_tag(command, client, tmp_path):
    problem = client.problem("quick", tag="--reported")
    results = problem.evaluate_many(problem.sample(9, seed=41))
    command("report", "quick", "--tag=--reported", "-o", "q.html", "--url", client.url)
    page = (tmp_path / "q.html").read_text("utf-8")
    assert "This covers 9 stored designs" in page
    assert f"{problem.best(results).objective:.8g}" in page
    reply = httpx.get(f"{client.url}/v1/problems/quick/report?tag=--absent", timeout=300)
    assert reply.status_code == 409
    assert "no stored verdict with the tag '--absent'" in reply.json()["detail"]
    assert "no search's id" in command("report", "quik", "--url", client.url, status=2).err
    assert not (tmp_path / "report.html").exists()
