import re

import pytest
from playwright.sync_api import expect

from tests.page import shelf
from tests.page.shelf import MARKUP
from tests.page.using import (
    button,
    card,
    cells,
    enter,
    expect_to_fit,
    expect_view,
    link,
    menu,
    visit,
)
from tests.support import problems


def start(gateway, problem, budget, **fields):
    body = {"problem": problem, "budget": budget, "method": "random", **fields}
    return gateway.http.post("/v1/searches", json=body).raise_for_status().json()


def ended(gateway, search):
    return gateway.http.get(f"/v1/searches/{search['id']}?wait_s=170").json()


def test_a_search_is_started_followed_extended_and_handed_on(page, site, gateway):
    problems.extend(problems.quick(site.shelf, "searched"), "fidelities.reference = {}\n")
    visit(page, gateway, "searches", "Searches")
    link(page, "Start a search").click()
    menu(page, "Problem").select_option("searched")
    enter(page.get_by_label("Budget"), "8")
    menu(page, "Method").select_option("random")
    page.get_by_label("Tag").fill(MARKUP)
    button(page, "Start").dblclick()
    progress = page.locator(".progress .headline")
    expect(progress).to_have_text("done8 of 8evaluations")
    enter(page.get_by_label("Budget"), "12")
    button(page, "Extend").click()
    expect(progress).to_have_text("done12 of 12evaluations")

    [listed] = gateway.http.get("/v1/searches?problem=searched").json()["searches"]
    best, winner = listed["leader"], card(page, "Winner")
    assert float(winner.locator(".big").inner_text()) == pytest.approx(best["objective"], 1e-5)
    expect(cells(winner, "Objective").first).to_have_text("5")
    expect(winner).to_contain_text("At the reference fidelity: converged")
    expect(page.locator("a.dot").last).to_have_attribute("href", f"#/evaluations/{best['id']}")
    expect(page.locator(".figures")).to_contain_text(MARKUP)
    expect(button(card(page, "Download this design"), "evaluation.json")).to_be_visible()
    expect_to_fit(page)
    link(page, "Its evaluations").click()
    expect(page.locator(".total")).to_have_text(
        f"{len(gateway.search(search=listed['id']))} evaluations"
    )
    link(page, "Overview").click()
    expect(page.locator(".searches tbody tr").first).to_contain_text(f"searched {MARKUP}")
    expect_to_fit(page)


def test_a_search_is_stopped_and_resumed(page, gateway):
    search = start(gateway, "sleeper", 5, start=[[3003, 1]])
    visit(page, gateway, f"searches/{search['id']}", "Search of sleeper")
    state = page.locator(".progress .badge")
    for press, then in [("Stop", "stopped"), ("Resume", "searching"), ("Stop", "stopped")]:
        button(page, press).dblclick()
        expect(state).to_have_text(then)
    assert ended(gateway, search)["state"] == "cancelled"


def test_a_design_is_picked_from_the_front_and_limits_and_failures_are_explained(
    page, site, gateway
):
    shelf.wing(site.shelf, "traded")
    search = ended(gateway, start(gateway, "traded", 30))
    front = search["front"]
    visit(page, gateway, f"searches/{search['id']}", "Search of traded")
    details = link(card(page, "Chosen"), "Details")
    expect(details).to_have_attribute("href", f"#/evaluations/{search['leader']['id']}")
    picker = page.locator(".picker")
    picker.click(position={"x": picker.bounding_box()["width"] - 2, "y": 2})
    expect(card(page, "Front")).to_contain_text(f"{len(front)} of {len(front)}")
    button(page, "← Previous").click()
    page.reload()
    expect(details).to_have_attribute("href", f"#/evaluations/{front[-2]['id']}")

    reasons = search["reasons"]
    broken = reasons["unmet_constraint"] / (reasons["unmet_constraint"] + reasons["converged"])
    margin, _, share = cells(card(page, "Which limits bind"), "lift[climb] >= 1").all_inner_texts()
    assert float(margin) == pytest.approx(front[-2]["margins"]["lift[climb] >= 1"], 1e-3)
    assert float(share.removesuffix("%")) == pytest.approx(100 * broken, abs=0.5)
    matters = card(page, "Which variables matter").locator("div", has=page.locator("> .share"))
    expect(matters.filter(has_text="lift[climb]").locator(".share").first).to_contain_text("camber")

    failures = card(page, "Where designs fail")
    expect(failures).to_contain_text(f"{reasons['diverged']} of 30")
    expect(failures.locator(".strip").first).to_contain_text("thickness")
    titles = (
        failures.locator(".cells").first.locator("i").evaluate_all("all => all.map(i => i.title)")
    )
    assert all(re.fullmatch(r"0 of \d+ failed|Not tried", title) for title in titles[:6])
    assert all(re.fullmatch(r"(\d+) of \1 failed|Not tried", title) for title in titles[6:])
    expect_to_fit(page)
    link(page, "Edit").click()
    expect_view(page, "Try a design")
    assert float(page.get_by_label("camber").input_value()) == pytest.approx(front[-2]["design"][1])


@pytest.mark.once
def test_a_search_with_nothing_feasible_shows_the_closest_and_gives_its_report(page, site, gateway):
    folder = problems.quick(site.shelf, "hopeless")
    problems.extend(folder, 'objective.subject_to = ["square <= -1"]\n')
    search = ended(gateway, start(gateway, "hopeless", 4))
    visit(page, gateway, f"searches/{search['id']}", "Search of hopeless")
    expect(card(page, "Closest")).to_contain_text("No design meets the limits yet")
    expect(cells(card(page, "Which limits bind"), "square <= -1").nth(1)).to_have_text("broken")
    with page.expect_download() as download:
        button(page, "Download report").click()
    assert "hopeless" in download.value.path().read_text()
