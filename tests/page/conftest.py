"""Each test runs in two settings, unless it is marked `once`: in Chromium on an embedded server,
and in Firefox on PostgreSQL with a remote worker and a token."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.page import shelf
from tests.support import servers

_QUIET = "gpu quic background-networking component-update sync"
_PATIENCE_MS = 120_000


def _launch(playwright, name):
    program = shutil.which(f"{name}-esr") or shutil.which(name) or shutil.which(f"{name}-browser")
    assert program, f"The page is tested in {name}, which is not on PATH."
    if name == "firefox":  # this channel drives an ordinary Firefox, by WebDriver BiDi
        preferences = {"ui.prefersReducedMotion": 1, "ui.primaryPointerCapabilities": 6}
        return playwright.firefox.launch(
            channel="moz-firefox", executable_path=program, firefox_user_prefs=preferences
        )
    flags = [f"--disable-{each}" for each in _QUIET.split()] + ["--force-prefers-reduced-motion"]
    return playwright.chromium.launch(executable_path=program, args=flags)


def pytest_generate_tests(metafunc):
    if "setting" in metafunc.fixturenames:
        is_once = metafunc.definition.get_closest_marker("once")
        settings = ["chromium"] if is_once else ["chromium", "firefox"]
        metafunc.parametrize("setting", settings, indirect=True, scope="package")


@pytest.fixture(scope="package")
def setting(request):
    return request.param


@pytest.fixture(scope="package")
def site(setting, tmp_path_factory):
    folder = tmp_path_factory.mktemp("page")
    problems = shelf.filled(folder / "problems")
    start = servers.embedded if setting == "chromium" else servers.cluster
    with start(folder, [problems], slots=1) as site:
        site.shelf = problems
        yield site


@pytest.fixture
def gateway(site):
    return site.gateway


# Playwright keeps an event loop running in this thread, which other tests' asyncio.run would hit.
@pytest.fixture(scope="package")
def tab(setting, site):
    expect.set_options(timeout=_PATIENCE_MS)
    with sync_playwright() as playwright:
        browser = _launch(playwright, setting)
        tab = browser.new_page()
        tab.set_default_timeout(_PATIENCE_MS)
        if site.gateway.token:
            tab.goto(site.gateway.url)
            tab.get_by_label("Token").fill(site.gateway.token)
            tab.keyboard.press("Enter")
            expect(tab.locator("h1")).to_have_text("Overview")
            tab.goto("about:blank")
        yield tab
        browser.close()


@pytest.fixture
def page(tab):
    """It fails the test on a script's error, a breach of its policy, or an outside request."""
    mistakes = []

    def on_request(request):
        if not request.url.removeprefix("blob:").startswith(("http://127.0.0.1:", "data:")):
            mistakes.append(request.url)

    def on_console(message):
        if message.type == "error" and "Failed to load resource" not in message.text:
            mistakes.append(message.text)

    listeners = {"pageerror": lambda error: mistakes.append(error)}
    listeners |= {"request": on_request, "console": on_console}
    for event, listener in listeners.items():
        tab.on(event, listener)
    tab.set_viewport_size({"width": 1100, "height": 750})
    yield tab
    tab.mouse.move(0, 0)
    tab.goto("about:blank")
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert not mistakes
