import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support import problems
from tests.support.servers import embedded

_QUIET = "gpu quic background-networking component-update sync"


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("page")
    shelf = problems.quick(folder / "problems").parent
    problems.sleeper(shelf)
    with embedded(folder, [shelf], slots=1) as site:
        site.shelf = shelf
        yield site


@pytest.fixture
def gateway(site):
    return site.gateway


# Playwright keeps an event loop running in this thread, which other tests' asyncio.run would hit.
@pytest.fixture(scope="module")
def tab():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    assert program, "The page is tested in Chromium, which is not on PATH."
    expect.set_options(timeout=120_000)
    with sync_playwright() as playwright:
        flags = [f"--disable-{name}" for name in _QUIET.split()]
        browser = playwright.chromium.launch(executable_path=program, args=flags)
        tab = browser.new_page(reduced_motion="reduce")
        tab.set_default_timeout(120_000)
        yield tab
        browser.close()


@pytest.fixture
def page(tab):
    """It fails the test on a script's error, a breach of its policy, or an outside request."""
    mistakes = []

    def on_request(request):
        if not request.url.removeprefix("blob:").startswith("http://127.0.0.1:"):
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
    tab.goto("about:blank")
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert not mistakes
