import re
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect

import foamwright_service.gateway
from foamwright_cases.pitzdaily import region, wall
from tests.page import shelf
from tests.page.using import (
    button,
    enter,
    expect_to_fit,
    expect_view,
    go_back,
    link,
    menu,
    tab_to,
    visit,
)
from tests.support import problems
from tests.support.servers import ROOT


def evaluate(page, gateway, picture):
    """Presses Evaluate with the keyboard, and gives the stored evaluation."""
    menu(page, "Fidelity").select_option("coarse")
    tab_to(page, button(page, "Evaluate"))
    page.keyboard.press("Enter")
    expect(page.locator(f"img[data-picture={picture}]")).to_be_visible()
    [record] = gateway.search(tag="page", limit=1)
    shown = float(page.locator(".answer .big").inner_text())
    assert shown == pytest.approx(record["objective"], 1e-5)
    return record


def test_pitzdailys_points_are_dragged_and_the_flow_appears(page, gateway):
    visit(page, gateway, "try/pitzdaily", "Try")
    second, third = (page.get_by_role("button", name=f"Point {n}") for n in (2, 3))
    box, before = page.locator(".region").bounding_box(), page.get_by_label("x3").input_value()
    second.hover()
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] / 4, box["y"] + box["height"] + 40, steps=3)
    page.mouse.up()
    tab_to(page, third)
    page.keyboard.press("Shift+ArrowRight")
    record = evaluate(page, gateway, "flow")
    assert record["design"][2:4] == pytest.approx([-0.002 + 0.278 / 4, -0.05], abs=1.5e-3)
    assert record["design"][4] == pytest.approx(float(before) + 0.005)

    enter(page.get_by_label("x1"), "0.287")
    first = page.get_by_role("button", name="Point 1")
    expect(first).to_have_accessible_name(re.compile("outside"))
    expect(page.get_by_text("changed since")).to_be_visible()
    page.keyboard.press("Enter")
    expect(page.locator(".evidence")).to_contain_text("Control point 1")
    expect_to_fit(page)
    link(page, "Compare with the last").click()
    expect(page.locator("img[data-picture=wall]")).to_have_count(2)
    expect(page.get_by_text("No flow picture")).to_be_visible()
    expect_to_fit(page)


@pytest.mark.once
def test_the_sketch_has_the_problems_own_geometry(page, gateway):
    visit(page, gateway, "searches", "Searches")
    points = np.random.default_rng(0).uniform([-30, -70], [310, 30], (200, 2))
    script = """async (points) => {
        const { script } = await (await fetch("v1/problems/pitzdaily/editor")).json();
        const address = URL.createObjectURL(new Blob([script], { type: "text/javascript" }));
        const { curve, confined, isInside } = await import(address);
        return [curve(points.slice(0, 5)), points.map(isInside), points.map(confined)];
    }"""
    line, inside, confined = map(np.array, page.evaluate(script, points.tolist()))
    assert line @ [1, 1j] == pytest.approx(1000 * wall.curve(points[:5].ravel() / 1000))
    assert (inside == region.inside(points.ravel() / 1000)).all()
    assert region.inside(confined.ravel() / 1000).all()
    assert confined[inside] == pytest.approx(points[inside], abs=0.02)


@pytest.mark.once
def test_the_esps_slots_are_set_by_pointer_and_by_keyboard(page, gateway):
    visit(page, gateway, "try/esp", "Try")
    page.get_by_role("radio", name="plate146").check()
    button(page, "Fill the plate wall").click()
    page.get_by_role("radio", name="open").check()
    button(page, "Fill the vanes").click()
    page.get_by_role("radio", name="angled").check()
    page.get_by_role("button", name="Y0Z03").click()
    expect(page.get_by_role("button", name="Y0Z03")).to_have_text("angled")
    for key in ("ArrowUp", "1", "ArrowLeft", "5", "ArrowLeft", "6"):
        page.keyboard.press(key)
    record = evaluate(page, gateway, "plane")
    variables = gateway.http.get("/v1/problems/esp").json()["variables"]
    names, options = [each["name"] for each in variables], variables[0]["options"]
    numbers = dict(zip(names, [0] * 9 + [2] * 40, strict=True))
    numbers |= {"Y0Z03": 7, "Y0Z04": 1, "Y1Z04": 5, "Y2Z02": 6}
    assert record["design"] == [options[number] for number in numbers.values()]
    expect_to_fit(page)


def test_the_page_names_no_problem():
    files = (Path(foamwright_service.gateway.__file__).parent / "page").rglob("*.*")
    assert not [each for each in files if re.search(r"pitz|\besp\b", each.read_text(), re.I)]


def test_the_manuals_editor_works_and_an_edit_of_it_keeps_the_answers(page, site, gateway):
    [script] = re.findall(r"```js\n(.*?)```", (ROOT / "docs/page.md").read_text(), re.S)
    folder = problems.quick(site.shelf, "sliding")
    [before] = gateway.evaluate("sliding", [[1, 2]])
    problems.write(folder, {"editor.js": script, "editor.css": "input, h1 { margin-left: 33px; }"})
    problems.extend(folder, 'editor = "editor.js"\n')
    visit(page, gateway, "try/sliding", "Try")
    slider = page.get_by_role("slider", name="x")
    expect(slider).to_have_css("margin-left", "33px")
    expect(page.locator("h1")).to_have_css("margin-left", "0px")
    slider.press("Home")
    expect(page.get_by_role("spinbutton", name="x")).to_have_value("-5")
    button(page, "Evaluate").click()
    expect(page.locator(".answer .big")).to_have_text("29")

    problems.edit(folder / "editor.js", "return {", "return nothing, {")
    page.reload()
    expect(page.locator("main").get_by_role("alert")).to_contain_text("nothing is not defined")
    button(page, "Evaluate").click()
    expect(page.locator(".answer .big")).to_have_text("5")
    [after] = gateway.search(problem="sliding", limit=1)
    assert (after["cached"], after["revision"]) == (True, before["revision"])


@pytest.mark.parametrize("seconds", [3002, 0])
def test_a_second_press_of_evaluate_changes_nothing(page, site, gateway, seconds):
    name = f"pressed{seconds}"
    problems.sleeper(site.shelf, name)
    page.set_viewport_size({"width": 500, "height": 520})
    visit(page, gateway, f"try/{name}", "Try")
    enter(page.get_by_label("seconds"), str(seconds))
    button(page, "Evaluate").dblclick()
    place = button(page, "Evaluate").bounding_box()
    expect(page.locator(".answer .badge")).to_have_text("running" if seconds else "converged")
    assert button(page, "Evaluate").bounding_box() == place
    with page.expect_response(re.compile(f"v1/problems/{name}$")):
        button(page, "Evaluate").click()
    link(page, "Details").click()
    expect(page.locator("h1")).to_contain_text(name)
    [only] = gateway.search(problem=name)
    assert only["state"] == ("running" if seconds else "done")
    gateway.cancel(only)


def test_an_option_keeps_its_name_when_the_options_are_edited(page, site, gateway):
    toml = shelf.wing(site.shelf, "reordered") / "problem.toml"
    [by_number] = gateway.evaluate("reordered", [[0.1, 0.5, 1]])
    problems.edit(toml, '"plain", "flap", "slat"', '"slat", "plain", "flap"')
    visit(page, gateway, f"evaluations/{by_number['id']}", "reordered")
    expect(page.locator(".design dd").last).to_have_text("flap")
    link(page, "Edit this design").click()
    expect(page.locator(".fields option:checked")).to_have_text("flap")
    menu(page, "edge").select_option(label="slat")
    button(page, "Evaluate").click()
    expect(page.locator(".answer .badge")).to_have_text("converged")
    assert gateway.search(problem="reordered")[0]["design"] == [0.1, 0.5, "slat"]


def test_an_open_editor_follows_edits_and_never_sends_values_to_other_variables(
    page, site, gateway
):
    toml = problems.quick(site.shelf, "edited") / "problem.toml"
    visit(page, gateway, "try/edited", "Try")
    enter(page.get_by_label("x", exact=True), "3")
    problems.edit(toml, "minimise", "maximise")
    page.keyboard.press("Enter")
    expect(page.locator(".headline")).to_have_text("converged13square, to maximise")
    link(page, "Details").click()
    expect_view(page, "edited")
    go_back(page)
    expect(page.get_by_label("x", exact=True)).to_have_value("3")

    x, y = (f"variables.{name} = {{ lower = -5, upper = 5 }}\n" for name in "xy")
    problems.edit(toml, x + y, y + x)
    button(page, "Evaluate").click()
    alert = page.locator("main").get_by_role("alert")
    expect(alert).to_contain_text("The variables of edited have been edited.")
    assert len(gateway.search(problem="edited")) == 1
    page.goto(f"{gateway.url}/#/try/constructor")
    expect(alert).to_have_text("There is no problem constructor.")
