"""The views of one evaluation, and of two."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests.page import shelf
from tests.page.shelf import MARKUP
from tests.page.using import (
    button,
    card,
    cells,
    expect_to_fit,
    expect_view,
    link,
    rows,
    tab_to,
    visit,
)
from tests.support import servers


def test_names_tags_evidence_and_logs_stay_text(page, site, gateway):
    shelf.marked(site.shelf)
    record, refused = gateway.evaluate("marked", [[MARKUP, 1], [1, 8]], tag=MARKUP)
    visit(page, gateway, f"evaluations/{record['id']}", "marked")
    expect(page.locator(".design dd")).to_have_text([MARKUP, f"1 {MARKUP}"])
    expect(cells(page, "size <=b")).to_have_text(["+4 holds"])
    page.locator("summary", has_text="Log").click()
    expect(page.locator(".log")).to_contain_text(MARKUP)
    link(page, MARKUP).click()
    expect(page.get_by_role("cell", name=MARKUP)).to_have_count(2)
    link(page, refused["id"]).click()
    expect(page.locator(".evidence")).to_contain_text("size <b.")
    link(page, "Edit this design").click()
    expect(page.locator(".lead")).to_have_text(MARKUP)
    expect(page.get_by_label("size")).to_have_value("8")
    button(page, "Random").click()
    expect(page.get_by_label("size")).to_have_value(re.compile(r"^[0-4]"))
    page.goto(f"{gateway.url}/#/evaluations/%3Ci%3E")
    expect(page.locator("main").get_by_role("alert")).to_have_text("There is no evaluation '<i>'.")


def test_designs_and_outputs_are_shown_as_they_are(page, site, gateway):
    shelf.awkward(site.shelf, "exact")
    [record] = gateway.evaluate("exact", [[12345678, 101325.25, "STRASSE"]])
    visit(page, gateway, f"evaluations/{record['id']}", "exact")
    expect(page.locator(".design dd")).to_have_text(["12345678", "101325.25", "Straße"])
    expect(cells(page, "pair")).to_have_text("101325, 1234568 Pa")
    tab_to(page, page.locator("summary", has_text="2 × 3 values m/s"))
    page.keyboard.press("Enter")
    assert page.locator(".values").inner_text() == "[1, 2, 3]\n[4, 5, 6.5]"
    link(page, "Edit this design").click()
    page.evaluate("() => { Math.random = () => 0.625 }")
    button(page, "Random").click()
    expect(page.get_by_label("pressure")).to_have_value("101325.625")


def test_objectives_limits_and_operating_points_are_named(page, gateway):
    good, unmet = gateway.evaluate("wing", [[0.1, 0.5, "flap"], [0.1, 0.25, "flap"]])
    visit(page, gateway, f"evaluations/{unmet['id']}", "wing")
    expect(page.locator(".answer .badge")).to_have_text("unmet constraint")
    expect(page.locator(".objective")).to_have_text(
        ["1.45drag[cruise], to minimise", "0.1thickness, to maximise"]
    )
    expect(cells(page, "lift[climb] >= 1")).to_have_text(["-0.15 broken"])
    points = card(page, "Operating points")
    expect(points.locator("thead th")).to_have_text(["", "drag (N)", "lift (N)"])
    expect(cells(points, "climb")).to_have_text(["1.85", "0.85"])
    expect_to_fit(page)

    visit(page, gateway, f"compare/{good['id']}/{unmet['id']}", "Compare")
    expect(cells(page, "Objective: drag[cruise]")).to_have_text(["1.7", "1.45", "-0.25 -14.7%"])
    expect(cells(page, "lift[climb] >= 1")).to_have_text(["+0.1 holds", "-0.15 broken", ""])
    expect(cells(page, "lift[cruise] (N)")).to_have_text(["0.7", "0.45", "-0.25 -35.7%"])
    expect_to_fit(page)


def test_a_narrow_window_cuts_no_number_and_squeezes_no_name(page, site, gateway):
    shelf.awkward(site.shelf, "narrow_window")
    a, b = gateway.evaluate("narrow_window", [[1, 101325, 0], [1, 101326, 0]], tag="narrow")
    gateway.evaluate("wing", [[0.1, 0.25, "flap"]], tag="narrow")
    visit(page, gateway, "evaluations?tag=narrow", "Evaluations")
    expect(rows(page)).to_have_count(3)
    expect_to_fit(page)
    visit(page, gateway, f"compare/{a['id']}/{b['id']}", "Compare")
    assert page.get_by_role("rowheader", name="Objective").bounding_box()["height"] < 60
    assert len({cell.bounding_box()["y"] for cell in cells(page, "Objective").all()}) == 1
    expect_to_fit(page)
    visit(page, gateway, "?problem=narrow_window", "Overview")
    label = page.locator(".tick span", has_text="-1.01325e+8").first
    assert label.bounding_box()["x"] >= card(page, "Best so far").bounding_box()["x"]


@pytest.mark.once
@pytest.mark.parametrize("lost", ["pictures", "wall.png"])
def test_a_picture_whose_request_was_lost_is_asked_for_again(page, gateway, lost):
    [record] = gateway.evaluate("pitzdaily", [[0.28, 0.01] * 5])
    page.route(f"**/{lost}", lambda route: route.abort(), times=1)
    with page.expect_event("requestfailed"):
        page.goto(f"{gateway.url}/#/evaluations/{record['id']}")
    expect(page.locator("img[data-picture=wall]")).to_be_visible()


@pytest.mark.once
def test_a_token_is_asked_for_once_and_a_restart_is_ridden_out(page, tmp_path):
    with servers.embedded(tmp_path, slots=0, token="s3cret") as site:
        [record] = site.gateway.submit("pitzdaily", [[0.1, -0.02] * 5], fidelity="coarse")
        requested = []
        page.on("request", lambda request: requested.append(request.url))
        page.goto(f"{site.gateway.url}/#/evaluations/{record['id']}")
        expect(page.get_by_label("Token")).to_be_focused()
        page.keyboard.type("wrong\n")
        expect(page.get_by_role("alert")).to_have_text("That token is wrong.")
        page.keyboard.type("s3cret\n")
        expect(page.get_by_text("No worker is alive")).to_be_visible()
        page.reload()
        expect(page.locator("img[data-picture=wall]")).to_be_visible()
        assert not [url for url in requested if "s3cret" in url]

        site.gateway.stop()
        link(page, "Evaluations").click()
        expect(page.locator("#trouble")).to_contain_text("does not answer")
        site.gateway.settings["workers"] = 1
        site.gateway.start()
        expect_view(page, "Evaluations")
        expect(page.locator("#trouble")).to_be_hidden()
        link(page, record["id"]).click()
        with page.expect_download() as download:
            button(page, "wall.stl").click()
        stored = site.gateway.http.get(f"/v1/evaluations/{record['id']}/artefacts/wall.stl")
        assert download.value.path().read_bytes() == stored.content
        button(page, "Sign out").click()
        expect(page.get_by_label("Token")).to_be_visible()


def test_docs_show_every_route_and_send_requests_with_nothing_from_outside(page, gateway):
    page.goto(f"{gateway.url}/docs")
    paths = gateway.http.get("/openapi.json").json()["paths"]
    expect(page.locator(".opblock")).to_have_count(sum(map(len, paths.values())))
    operation = page.locator(".opblock", has_text="/admissible")
    operation.locator(".opblock-summary-control").click()
    operation.get_by_role("button", name="Execute").click()
    body = operation.locator(".live-responses-table .highlight-code code")
    assert json.loads(body.inner_text()) == {"admissible": [True]}
    assert "default-src 'self'" in gateway.http.get("/docs").headers["content-security-policy"]
    assert gateway.http.get("/static/%2e%2e/app.py").status_code == 404
