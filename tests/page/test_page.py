"""The page in real Chromium, against a real gateway and real OpenFOAM."""

import json
import re
import signal
import time

import numpy as np
import pytest
from playwright.sync_api import expect

from foamwright_cases.pitzdaily import region, wall
from foamwright_service.problems.catalogue import load_problem
from foamwright_service.store import Store
from foamwright_service.store.submissions import Design, Submission
from tests.support import problems, servers

MARKUP = "<b id=made>bold</b> & <i>"


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def tile(page, name):
    return page.locator(".tile", has_text=name).locator(".big")


def tab_to(page, target):
    for _ in range(40):
        page.keyboard.press("Tab")
        if target.evaluate("element => element === document.activeElement"):
            return
    pytest.fail(f"Tab does not reach {target}")


def evaluate(page, gateway, picture):
    """Presses Evaluate with the keyboard, and gives the stored evaluation."""
    page.get_by_label("Fidelity").select_option("coarse")
    tab_to(page, button(page, "Evaluate"))
    page.keyboard.press("Enter")
    expect(page.locator(f"img[data-picture={picture}]")).to_be_visible()
    [record] = gateway.search(tag="page", limit=1)
    assert float(page.locator(".answer .big").inner_text()) == pytest.approx(
        record["objective"], 1e-5
    )
    return record


def test_the_overview_follows_the_queue_and_an_evaluation_can_be_cancelled(page, gateway):
    page.goto(gateway.url)
    expect(tile(page, "Running")).to_have_text("0")
    running, waiting = gateway.submit("sleeper", [[3000, 1], [0, 7]])
    expect(tile(page, "Queued")).to_have_text("1")
    expect(tile(page, "Busy slots")).to_have_text("1 of 1")
    page.get_by_role("link", name=running["id"]).click()
    expect(page.locator(".answer .badge")).to_have_text("running")
    button(page, "Cancel").click()
    expect(page.locator(".answer .badge")).to_have_text("cancelled")
    assert gateway.get(running)["state"] == "cancelled"
    page.go_back()
    page.get_by_label("Problem").select_option("sleeper")
    expect(page.locator("a.big")).to_have_text("7")
    expect(page.locator("a.big")).to_have_attribute("href", f"#/evaluations/{waiting['id']}")


def test_evaluations_are_filtered_and_compared_with_the_keyboard_alone(page, gateway):
    designs = [[1, 2], [1.00000001, 4], [5, 5], [0, -5]]
    a, b, *_ = gateway.evaluate("quick", designs, tag="two words")
    gateway.evaluate("quick", [[0, 0]])
    page.goto(f"{gateway.url}/#/evaluations")
    tab_to(page, page.get_by_label("Tag"))
    page.keyboard.type("two words\n")
    expect(page.locator(".rows .badge")).to_have_text(
        ["diverged", "out of region", "converged", "converged"]
    )
    page.keyboard.press("Shift+Tab")
    page.keyboard.press("Shift+Tab")
    page.keyboard.type("y")
    expect(page.locator(".rows tbody tr")).to_have_count(2)
    page.reload()
    expect(page.get_by_label("Feasible")).to_have_value("true")
    for record in (b, a):
        tab_to(page, page.get_by_label(f"Compare {record['id']}"))
        page.keyboard.press("Space")
    tab_to(page, button(page, "Compare"))
    page.keyboard.press("Enter")
    expect(page.get_by_role("row", name="Objective").locator("td")).to_have_text(
        ["17", "5", "-12 -70.6%"]
    )
    expect(page.get_by_role("row", name=re.compile("^x ")).locator("td")).to_have_text(
        ["1.00000001", "1"]
    )


def test_rows_hold_still_under_the_pointer_while_their_states_go_on(page, gateway):
    [first] = gateway.submit("sleeper", [[3001, 1]], tag="still")
    page.goto(f"{gateway.url}/#/evaluations?tag=still")
    page.get_by_role("link", name=first["id"]).hover()
    with page.expect_request(re.compile(r"\?id=")):
        pass
    gateway.evaluate("quick", [[5, 5]], tag="still")
    gateway.cancel(first)
    expect(page.locator(".rows .badge")).to_have_text(["cancelled"])
    page.mouse.move(0, 0)
    expect(page.locator(".rows .badge")).to_have_text(["out of region", "cancelled"])


def test_pitzdailys_points_are_dragged_and_the_flow_appears(page, gateway):
    page.goto(f"{gateway.url}/#/try")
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

    page.get_by_label("x1").fill("0.287")
    expect(page.get_by_role("button", name="Point 1")).to_have_accessible_name(
        re.compile("outside")
    )
    expect(page.get_by_text("changed since")).to_be_visible()
    page.keyboard.press("Enter")
    expect(page.locator(".evidence")).to_contain_text("Control point 1")
    page.get_by_role("link", name="Compare with the last").click()
    expect(page.locator("img[data-picture=wall]")).to_have_count(2)
    expect(page.get_by_text("No flow picture")).to_be_visible()

    page.set_viewport_size({"width": 340, "height": 700})
    views = {
        "": "Overview",
        "evaluations": "Evaluations",
        f"evaluations/{record['id']}": "pitzdaily",
    }
    views |= {"try/esp": "Try", f"compare/{record['id']}/{record['id']}": "Compare", "api": "HTTP"}
    for view, heading in (views | {"try": "Try"}).items():
        page.goto(f"{gateway.url}/#/{view}")
        expect(page.locator("h1")).to_contain_text(heading)
        expect(page.locator(".waiting")).to_have_count(0)
        assert page.evaluate("document.documentElement.scrollWidth") <= 340, view


def test_the_sketch_has_the_problems_own_geometry(page, gateway):
    page.goto(f"{gateway.url}/#/api")
    points = np.random.default_rng(0).uniform([-30, -70], [310, 30], (200, 2))
    script = """async (points) => {
        const { curve, confined, isInside } = await import("./static/editors/wall.js");
        return [curve(points.slice(0, 5)), points.map(isInside), points.map(confined)];
    }"""
    line, inside, confined = map(np.array, page.evaluate(script, points.tolist()))
    assert line @ [1, 1j] == pytest.approx(1000 * wall.curve(points[:5].ravel() / 1000))
    assert (inside == region.inside(points.ravel() / 1000)).all()
    assert region.inside(confined.ravel() / 1000).all()
    assert confined[inside] == pytest.approx(points[inside], abs=0.02)


def test_the_esps_slots_are_set_by_pointer_and_by_keyboard(page, gateway):
    page.goto(f"{gateway.url}/#/try/esp")
    page.get_by_role("radio", name="plate146").check()
    button(page, "Fill the plate wall").click()
    page.get_by_role("radio", name="open").check()
    button(page, "Fill the vanes").click()
    page.get_by_role("radio", name="angled").check()
    page.get_by_role("button", name="Y0Z03").click()
    for key in ("ArrowUp", "1", "ArrowLeft", "5", "ArrowLeft", "6"):
        page.keyboard.press(key)
    record = evaluate(page, gateway, "plane")
    names = [each["name"] for each in gateway.http.get("/v1/problems/esp").json()["variables"]]
    usual = dict(zip(names, [0] * 9 + [2] * 40, strict=True))
    changed = {"Y0Z03": 7, "Y0Z04": 1, "Y1Z04": 5, "Y2Z02": 6}
    assert dict(zip(names, record["design"], strict=True)) == usual | changed


def test_names_tags_evidence_and_logs_stay_text(page, site, gateway):
    toml = f"""
        description = "{MARKUP}"
        openfoam = "none"
        steps = ["echo '{MARKUP}' {{{{kind}}}}"]
        variables.kind = {{ options = ["{MARKUP}", "plain"] }}
        variables.size = {{ lower = 0, upper = 9, unit = "{MARKUP}" }}
        constraints = ["size <b"]
        settings.b = 5
        objective.minimise = "size"
    """
    problems.write(site.shelf / "marked", {"problem.toml": toml})
    record, refused = gateway.evaluate("marked", [[MARKUP, 1], [1, 8]], tag=MARKUP)
    page.goto(f"{gateway.url}/#/evaluations/{record['id']}")
    expect(page.locator(".design dd")).to_have_text([MARKUP, f"1 {MARKUP}"])
    page.locator("summary", has_text="Log").click()
    expect(page.locator(".log")).to_contain_text(MARKUP)
    page.get_by_role("link", name=MARKUP).click()
    expect(page.get_by_role("cell", name=MARKUP)).to_have_count(2)
    page.get_by_role("link", name=refused["id"]).click()
    expect(page.locator(".evidence")).to_contain_text("size <b.")
    page.get_by_role("link", name="Edit this design").click()
    expect(page.locator(".lead")).to_have_text(MARKUP)
    expect(page.get_by_label("size")).to_have_value("8")
    button(page, "Random").click()
    expect(page.get_by_label("size")).to_have_value(re.compile(r"^[0-4]"))
    page.goto(f"{gateway.url}/#/evaluations/<i>")
    expect(page.get_by_role("alert")).to_have_text("There is no evaluation '<i>'.")


def awkward(shelf, name):
    """Long names, large values in narrow ranges, and arrays."""
    toml = """
        python = "hooks.py"
        variables.cells = { lower = 1, upper = 9e7, kind = "integer" }
        variables.pressure = { lower = 101325, upper = 101326 }
        variables.road = { options = ["Straße", "Weg"] }
        outputs.the_pressure_at_the_inlet = { unit = "Pa" }
        outputs.pair = { unit = "Pa" }
        outputs.grid = { unit = "m/s" }
        objective.minimise = "-1000 * pressure"
    """
    hooks = """
        def measure(values):
            p, grid = values["pressure"], [[1, 2, 3], [4, 5, 6.5]]
            return {"the_pressure_at_the_inlet": p, "pair": [p, 1234567.8], "grid": grid}
    """
    return problems.write(shelf / name, {"problem.toml": toml, "hooks.py": hooks})


def test_designs_and_outputs_are_shown_as_they_are(page, site, gateway):
    awkward(site.shelf, "exact")
    [record] = gateway.evaluate("exact", [[12345678, 101325.25, "STRASSE"]])
    page.goto(f"{gateway.url}/#/evaluations/{record['id']}")
    expect(page.locator(".design dd")).to_have_text(["12345678", "101325.25", "Straße"])
    expect(page.get_by_role("row", name="pair").locator("td")).to_have_text("101325, 1234568 Pa")
    tab_to(page, page.get_by_text("2 × 3 values m/s"))
    page.keyboard.press("Enter")
    assert page.locator(".values").inner_text() == "[1, 2, 3]\n[4, 5, 6.5]"
    page.get_by_role("link", name="Edit this design").click()
    page.evaluate("Math.random = () => 0.625")
    button(page, "Random").click()
    expect(page.get_by_label("pressure")).to_have_value("101325.625")


def test_a_narrow_window_cuts_no_number_and_squeezes_no_name(page, site, gateway):
    awkward(site.shelf, "narrow_window")
    a, b = gateway.evaluate("narrow_window", [[1, 101325, 0], [1, 101326, 0]], tag="narrow")
    gateway.evaluate("quick", [[5, 5]], tag="narrow")
    page.set_viewport_size({"width": 340, "height": 700})
    page.goto(f"{gateway.url}/#/evaluations?tag=narrow")
    expect(page.locator(".rows tbody tr")).to_have_count(3)
    hidden_width = "box => box.scrollWidth - box.clientWidth"
    assert page.locator(".scrolls").evaluate(hidden_width) == 0
    page.goto(f"{gateway.url}/#/compare/{a['id']}/{b['id']}")
    assert page.get_by_role("rowheader", name="Objective").bounding_box()["height"] < 60
    cells = page.get_by_role("row", name="Objective").locator("td").all()
    assert len({cell.bounding_box()["y"] for cell in cells}) == 1
    assert page.locator(".scrolls").evaluate(hidden_width) == 0
    page.goto(gateway.url)
    page.get_by_label("Problem").select_option("narrow_window")
    label = page.locator(".tick span", has_text="-1.01325e+8")
    assert label.bounding_box()["x"] >= page.locator("section.card").first.bounding_box()["x"]


def test_an_open_overview_follows_edits_of_a_problem(page, site, gateway):
    page.goto(gateway.url)
    expect(page.get_by_label("Fidelity")).not_to_have_value("")
    toml = problems.quick(site.shelf, "watched") / "problem.toml"
    gateway.evaluate("watched", [[1, 1], [3, 3]])
    page.get_by_label("Problem").select_option("watched")
    best = page.locator("p.headline").first
    expect(best).to_have_text("2square, to minimise")
    problems.edit(toml, "objective.minimise", "objective.wrong")
    expect(page.get_by_text("watched does not load")).to_be_visible()
    problems.edit(toml, "objective.wrong", "objective.maximise")
    gateway.evaluate("watched", [[1, 1], [3, 3]])
    expect(best).to_have_text("18square, to maximise")
    expect(page.get_by_text("watched does not load")).to_be_hidden()


def test_an_open_editor_follows_edits_and_never_sends_values_to_other_variables(
    page, site, gateway
):
    toml = problems.quick(site.shelf, "edited") / "problem.toml"
    page.goto(f"{gateway.url}/#/try/edited")
    page.get_by_label("x", exact=True).fill("3")
    problems.edit(toml, "minimise", "maximise")
    page.keyboard.press("Enter")
    expect(page.locator(".headline")).to_have_text("converged13square, to maximise")
    page.get_by_role("link", name="Details").click()
    expect(page.locator("h1")).to_contain_text("edited")
    page.go_back()
    expect(page.get_by_label("x", exact=True)).to_have_value("3")

    x, y = (f"variables.{name} = {{ lower = -5, upper = 5 }}\n" for name in "xy")
    problems.edit(toml, x + y, y + x)
    button(page, "Evaluate").click()
    expect(page.get_by_role("alert")).to_contain_text("The variables of edited have been edited.")
    assert len(gateway.search(problem="edited")) == 1
    page.goto(f"{gateway.url}/#/try/constructor")
    expect(page.get_by_role("alert")).to_have_text("There is no problem constructor.")


@pytest.mark.parametrize("lost", ["pictures", "wall.png"])
def test_a_picture_whose_request_was_lost_can_be_asked_for_again(page, gateway, lost):
    [record] = gateway.evaluate("pitzdaily", [[0.28, 0.01] * 5])
    page.route(f"**/{lost}", lambda route: route.abort(), times=1)
    page.goto(f"{gateway.url}/#/evaluations/{record['id']}")
    expect(page.get_by_role("alert")).to_have_text("The server does not answer.")
    button(page, "Try again").click()
    expect(page.locator("img[data-picture=wall]")).to_be_visible()


def test_a_server_that_hangs_is_not_taken_for_an_idle_one(page, gateway):
    page.goto(gateway.url)
    expect(tile(page, "Done")).to_be_visible()
    gateway.process.send_signal(signal.SIGSTOP)
    try:
        expect(page.locator("#trouble")).to_contain_text("may be out of date")
    finally:
        gateway.process.send_signal(signal.SIGCONT)
    expect(page.locator("#trouble")).to_be_hidden()


def test_a_token_is_asked_for_once_and_covers_pictures_and_downloads(page, tmp_path):
    with servers.embedded(tmp_path, slots=0, token="s3cret") as site:
        [record] = site.gateway.submit("pitzdaily", [[0.1, -0.02] * 5])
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
        expect(page.locator("#trouble")).to_contain_text("does not answer")
        site.gateway.settings["workers"] = 1
        site.gateway.start()
        with page.expect_download() as download:
            button(page, "wall.stl").click()
        stored = site.gateway.http.get(f"/v1/evaluations/{record['id']}/artefacts/wall.stl")
        assert download.value.path().read_bytes() == stored.content
        expect(page.locator("#trouble")).to_be_hidden()
        button(page, "Sign out").click()
        expect(page.get_by_label("Token")).to_be_visible()


def test_docs_show_every_route_and_send_requests_with_nothing_from_outside(page, gateway):
    page.goto(f"{gateway.url}/docs")
    paths = gateway.http.get("/openapi.json").json()["paths"]
    expect(page.locator(".method")).to_have_count(sum(map(len, paths.values())))
    operation = page.locator("details", has_text="/v1/problems/{name}/admissible")
    operation.locator("summary").click()
    operation.get_by_role("button", name="Send").click()
    assert json.loads(operation.locator("pre").inner_text()) == {"admissible": [True]}
    assert "default-src 'self'" in gateway.http.get("/docs").headers["content-security-policy"]
    assert gateway.http.get("/static/%2e%2e/app.py").status_code == 404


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
            f"finished_at = {now} - 400 + number * 0.003 WHERE number % 10 = 0"
        )
    store.database.close()


def test_a_hundred_thousand_evaluations_are_summed_up_and_paged(page, tmp_path):
    folder = problems.quick(tmp_path)
    store_many(tmp_path / "data", load_problem(folder), 10)
    with servers.embedded(tmp_path, [folder], slots=0, data_dir=tmp_path / "data") as site:
        page.goto(site.gateway.url)
        expect(tile(page, "Done")).to_have_text("100,000")
        expect(page.locator("a.big")).to_have_text("900000")
        expect(page.get_by_text("100,000 in all")).to_be_visible()
        assert page.locator("*").count() < 1000
        page.get_by_role("link", name="converged 10,000").click()
        objectives = page.locator(".rows tbody td:nth-child(5)")
        expect(objectives).to_have_count(50)
        expect(objectives.first).to_have_text("900000")
        button(page, "Older →").click()
        expect(objectives.first).to_have_text("900500")
        page.reload()
        expect(objectives.first).to_have_text("900500")
        button(page, "← Newer").click()
        expect(objectives.first).to_have_text("900000")
        page.get_by_label("Tag").fill("batch 0")
        page.keyboard.press("Enter")
        expect(objectives.first).to_have_text("990000")
