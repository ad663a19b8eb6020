import re
import time

import pytest
from playwright.sync_api import expect

from foamwright_service.catalogue import load_problem
from foamwright_service.store import Store
from foamwright_service.store.submissions import Design, Submission
from tests.page.using import (
    button,
    cells,
    expect_view,
    go_back,
    link,
    menu,
    rows,
    tab_to,
    tile,
    visit,
)
from tests.support import problems, servers


def test_evaluations_are_filtered_and_compared_with_the_keyboard_alone(page, gateway):
    designs = [[1, 2], [1.00000001, 4], [5, 5], [0, -5]]
    a, b, *_ = gateway.evaluate("quick", designs, tag="two words")
    gateway.evaluate("quick", [[0, 0]])
    visit(page, gateway, "evaluations", "Evaluations")
    tab_to(page, page.get_by_label("Tag or id"))
    page.keyboard.type("two words\n")
    expect(rows(page).locator(".badge")).to_have_text(
        ["diverged", "out of region", "converged", "converged"]
    )
    tab_to(page, menu(page, "Feasible"))
    page.keyboard.type("y")
    expect(rows(page)).to_have_count(2)
    page.reload()
    expect(menu(page, "Feasible")).to_have_value("true")
    for record in (b, a):
        tab_to(page, page.get_by_label(f"Compare {record['id']}"))
        page.keyboard.press("Space")
    button(page, "Compare").press("Enter")
    expect(cells(page, "Objective")).to_have_text(["17", "5", "-12 -70.6%"])
    expect(cells(page, "x")).to_have_text(["1.00000001", "1"])


def test_a_part_of_a_tag_or_an_id_is_found_counted_and_sorted(page, gateway):
    *_, last = gateway.evaluate("quick", [[2, 0], [1, 0], [3, 0]], tag="sweep-A")
    gateway.evaluate("quick", [[0, 0]], tag="another")
    visit(page, gateway, "evaluations", "Evaluations")
    box, total = page.get_by_label("Tag or id"), page.locator(".total")
    box.fill("sweep")
    expect(total).to_have_text("3 evaluations")
    for order, values in [("lowest", ["1", "4", "9"]), ("highest", ["9", "4", "1"])]:
        menu(page, "Order").select_option(order)
        expect(rows(page).locator(".value")).to_have_text(values)
    box.fill(last["id"])
    expect(total).to_have_text("1 evaluation")
    # As the box's × does, this tells of its input, but not yet of a change.
    box.evaluate(
        "box => { box.value = ''; box.dispatchEvent(new Event('input', {bubbles: true})) }"
    )
    expect(total).to_contain_text(f"{len(gateway.search(limit=10_000))} evaluations")
    assert "text=" not in page.evaluate("location.hash")


def test_going_back_from_a_box_that_is_being_edited_leaves_the_address_alone(page, gateway):
    visit(page, gateway, "?span=3600", "Overview")
    link(page, "Evaluations").click()
    page.get_by_label("Tag or id").press_sequentially("half")
    go_back(page)
    expect_view(page, "Overview")
    with page.expect_request(re.compile("v1/workers")):  # by now the typing has been acted on
        pass
    assert page.evaluate("location.hash") == "#/?span=3600"
    link(page, "Evaluations").click()
    expect_view(page, "Evaluations")


def test_back_finds_the_same_page_place_and_ticks(page, gateway):
    sent = gateway.evaluate("quick", [[5, 5]] * 110, tag="paged")[::-1]
    visit(page, gateway, "evaluations?tag=paged", "Evaluations")
    button(page, "Older →").click()
    expect(page.locator(".total")).to_have_text("110 evaluations, page 2")
    expect(link(page, sent[50]["id"])).to_be_in_viewport()

    tick = page.get_by_label(f"Compare {sent[90]['id']}")
    tick.check()
    scrolled = page.evaluate("scrollY")
    assert scrolled > 500
    link(page, sent[90]["id"]).click()
    expect_view(page, sent[90]["id"])
    go_back(page)
    expect(tick).to_be_checked()
    assert page.evaluate("scrollY") == pytest.approx(scrolled, abs=10), "to within a third of a row"
    go_back(page)
    expect(page.locator(".total")).to_have_text("110 evaluations, page 1")


def test_rows_under_the_pointer_hold_still_and_say_so_while_their_states_go_on(page, gateway):
    [first] = gateway.submit("sleeper", [[3001, 1]], tag="still")
    visit(page, gateway, "evaluations?tag=still", "Evaluations")
    with page.expect_request(re.compile(r"\?id=")):
        link(page, first["id"]).hover()
    expect(page.get_by_text("Rows paused")).to_be_visible()
    gateway.evaluate("quick", [[5, 5]], tag="still")
    gateway.cancel(first)
    expect(rows(page).locator(".badge")).to_have_text(["cancelled"])
    page.mouse.move(0, 0)
    expect(page.get_by_text("Rows paused")).to_be_hidden()
    expect(rows(page).locator(".badge")).to_have_text(["out of region", "cancelled"])
    for width in (1100, 900, 340):
        page.set_viewport_size({"width": width, "height": 700})
        expect(rows(page).first.get_by_text("standard").filter(visible=True)).to_have_count(1)


def store_many(data_dir, problem, batches):
    """10,000 answers a batch. Number n has the objective 1e6 − n, so each is an improvement."""
    store, now = Store(data_dir), time.time()
    designs = [Design([0, 0], [0, 0], "key", "It was stored by the test.")] * 10_000
    for batch in map(str, range(batches)):
        version = problem.name, problem.fingerprint, problem.revision, "test", ["x", "y"]
        store.submissions.add(Submission(batch, batch, *version, designs, tag=f"batch {batch}"))
    with store.database.writing() as connection:
        connection.exec_driver_sql(
            "UPDATE evaluations SET reason = 'converged', feasible = 1, objective = 1e6 - number, "
            "score = json_object('reason', 'converged', 'objectives', json_array(1e6 - number)), "
            f"finished_at = {now} - 400 + number * 0.003 WHERE number % 10 = 0"
        )
    store.database.close()


@pytest.mark.once
def test_a_hundred_thousand_evaluations_are_summed_up_and_paged(page, tmp_path):
    folder = problems.quick(tmp_path)
    store_many(tmp_path / "data", load_problem(folder), 10)
    with servers.embedded(tmp_path, [folder], slots=0, data_dir=tmp_path / "data") as site:
        visit(page, site.gateway, "?span=3600", "Overview")
        expect(tile(page, "Done")).to_have_text("100,000")
        expect(page.locator("a.big")).to_have_text("900000")
        expect(page.get_by_text("100,000 in all")).to_be_visible()
        assert page.locator("*").count() < 1000
        page.get_by_role("link", name="converged 10,000").click()
        objectives = rows(page).locator(".value")
        expect(objectives).to_have_count(50)
        expect(objectives.first).to_have_text("900000")
        button(page, "Older →").click()
        expect(objectives.first).to_have_text("900500")
        page.reload()
        expect(objectives.first).to_have_text("900500")
        button(page, "← Newer").click()
        expect(objectives.first).to_have_text("900000")
        page.get_by_label("Tag or id").fill("batch 0")
        expect(objectives.first).to_have_text("990000")
