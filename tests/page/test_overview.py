import re
import signal

import pytest
from playwright.sync_api import expect

from tests.page.using import (
    button,
    card,
    expect_to_fit,
    expect_view,
    go_back,
    link,
    menu,
    rows,
    tile,
    visit,
)
from tests.support import problems, servers


def test_it_follows_the_queue_and_an_evaluation_can_be_cancelled(page, gateway):
    visit(page, gateway, "", "Overview")
    expect(tile(page, "Running")).to_have_text("0")
    running, waiting = gateway.submit("sleeper", [[3000, 1], [0, 7]])
    expect(tile(page, "Queued")).to_have_text("1")
    expect(tile(page, "Busy slots")).to_have_text("1 of 1")
    link(page, running["id"]).click()
    expect(page.locator(".answer .badge")).to_have_text("running")
    button(page, "Cancel").click()
    expect(page.locator(".answer .badge")).to_have_text("cancelled")
    assert gateway.get(running)["state"] == "cancelled"
    gateway.finished([waiting])
    go_back(page)
    expect(tile(page, "Cancelled")).to_have_text(str(len(gateway.search(state="cancelled"))))
    counts = page.locator("a.tile .big").all_inner_texts()
    assert sum(map(int, counts)) == len(gateway.search(limit=10_000))


def two_fidelities(shelf, name):
    folder = problems.quick(shelf, name)
    problems.extend(folder, "fidelities.coarse = {}\nfidelities.reference = {}\n")
    return folder


@pytest.mark.once
def test_on_a_new_server_it_finds_what_arrives_and_its_rate(page, tmp_path):
    with servers.embedded(tmp_path, [two_fidelities(tmp_path, "fresh")], slots=1) as site:
        visit(page, site.gateway, "", "Overview")
        site.gateway.evaluate("fresh", [[1, y / 10] for y in range(30)], fidelity="coarse")
        expect(page.locator("a.big")).to_have_text("1")
        expect(page.get_by_text("30 in all")).to_be_visible()
        rate = site.gateway.http.get("/v1/overview").json()["per_minute"]
        shown = card(page, "Throughput").locator(".big")
        assert float(shown.inner_text()) == pytest.approx(rate, 0.01)
        assert rate > 30 / 2, "the 30 came within the two minutes that they were awaited"


def test_its_choices_outlast_back_a_reload_and_a_confirmation(page, site, gateway):
    two_fidelities(site.shelf, "confirmed")
    best, _ = gateway.evaluate("confirmed", [[1, 1], [2, 2]], fidelity="coarse")
    gateway.evaluate("confirmed", [[1, 1]], fidelity="reference")
    visit(page, gateway, "", "Overview")
    expect(menu(page, "Fidelity")).to_have_value("coarse")

    gateway.evaluate("sleeper", [[0, 8]])
    expect(menu(page, "Problem")).to_have_value("sleeper")
    menu(page, "Problem").select_option("confirmed")
    menu(page, "Period").select_option("86400")
    expect(page.locator("a.big")).to_have_attribute("href", f"#/evaluations/{best['id']}")
    page.locator("a.big").click()
    expect_view(page, best["id"])
    for come_back in (lambda: go_back(page), page.reload):
        come_back()
        expect(menu(page, "Problem")).to_have_value("confirmed")
        expect(menu(page, "Period")).to_have_value("86400")
    expect_to_fit(page)


def test_it_follows_edits_of_a_problem(page, site, gateway):
    toml = problems.quick(site.shelf, "watched") / "problem.toml"
    gateway.evaluate("watched", [[1, 1], [3, 3]])
    visit(page, gateway, "", "Overview")
    best = card(page, "Best so far").locator(".headline")
    expect(best).to_have_text("2square, to minimise")
    problems.edit(toml, "objective.minimise", "objective.wrong")
    expect(page.get_by_text("watched does not load")).to_be_visible()
    problems.edit(toml, "objective.wrong", "objective.maximise")
    gateway.evaluate("watched", [[1, 1], [3, 3]])
    expect(best).to_have_text("18square, to maximise")
    expect(page.get_by_text("watched does not load")).to_be_hidden()


def test_several_objectives_have_a_front_instead_of_a_best(page, site, gateway):
    designs = [[0.1, 0.5, 0], [0.1, 0.9, 0], [0.15, 0.5, 0], [0.19, 0.1, 0]]
    gateway.evaluate("wing", designs, tag="front")
    front = gateway.http.get("/v1/problems/wing/best").json()["front"]
    visit(page, gateway, "?problem=wing", "Overview")
    expect(card(page, "Best so far")).to_contain_text(f"{len(front)} designs that no other beats")
    expect(rows(page).nth(0)).to_contain_text(re.compile(r"unmet constraint.*2\.20\.19"))
    picker = page.locator(".picker")
    picker.click(position={"x": picker.bounding_box()["width"] - 2, "y": 2})
    expect_view(page, front[-1]["id"])


def test_a_view_that_is_opened_while_the_server_hangs_resumes(page, gateway):
    visit(page, gateway, "", "Overview")
    gateway.process.send_signal(signal.SIGSTOP)
    try:
        link(page, "Evaluations").click()
        expect(page.locator("#trouble")).to_contain_text("may be out of date")
    finally:
        gateway.process.send_signal(signal.SIGCONT)
    expect_view(page, "Evaluations")
    expect(page.locator("#trouble")).to_be_hidden()
