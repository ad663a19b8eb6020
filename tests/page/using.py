"""What a reader does in the page, and finds there."""

import pytest
from playwright.sync_api import expect


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def link(page, name):
    return page.get_by_role("link", name=name, exact=True)


def menu(page, name):
    return page.get_by_role("combobox", name=name, exact=True)


def card(page, title):
    return page.locator("section.card", has=page.get_by_role("heading", name=title, exact=True))


def cells(scope, name):
    """Of the table's row with this heading."""
    return scope.get_by_role("rowheader", name=name, exact=True).locator("xpath=../td")


def tile(page, name):
    return page.locator(".tile", has_text=name).locator(".big")


def rows(page):
    return page.locator(".rows:not(.searches) tbody tr")


def expect_view(page, heading):
    expect(page.locator("main:not([inert]) h1")).to_contain_text(heading)


def visit(page, gateway, view, heading):
    page.goto(f"{gateway.url}/#/{view}")
    expect_view(page, heading)


def go_back(page):
    page.evaluate("history.back()")


def enter(field, text):
    """In Firefox, `fill` adds to a number instead of replacing it."""
    field.press("Control+a")
    field.press_sequentially(text)


def tab_to(page, target):
    for _ in range(40):
        page.keyboard.press("Tab")
        if target.evaluate("element => element === document.activeElement"):
            return
    pytest.fail(f"Tab does not reach {target}")


def expect_to_fit(page, width=340):
    page.set_viewport_size({"width": width, "height": 700})
    expect(page.locator(".waiting")).to_have_count(0)
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    hidden_widths = "boxes => boxes.map((box) => box.scrollWidth - box.clientWidth)"
    assert not any(page.locator(".scrolls").evaluate_all(hidden_widths))
