"""How long the page takes to open a search of 10,000 evaluations, in Chromium.

    python -m benchmarks.page_speed

The problem has 30 variables, 3 objectives and 2 limits, and some of its designs fail. Each time is
from an empty tab, with an empty cache, until the view has been drawn. The CPU time is that of the
gateway and of the tab's own thread together. Wall-clock times need a quiet machine.
"""

import shutil
import statistics
import time

import psutil
from playwright.sync_api import sync_playwright

from benchmarks.search_speed import LONG, server
from tests.support import problems

REPEATS = 5
DRAWN = "new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"
FAILING = """    if x[2] > 0.9:
        from foamwright_service.casekit import Infeasible
        raise Infeasible("diverged", "x2 is too large.")
    rest ="""


def opened(browser, gateway, view):
    """The wall-clock and CPU seconds."""
    tab = browser.new_page()
    tools = tab.context.new_cdp_session(tab)
    tools.send("Performance.enable", {"timeDomain": "threadTicks"})
    process = psutil.Process(gateway.process.pid)
    cpu_before = sum(process.cpu_times()[:2])
    began = time.perf_counter()
    tab.goto(f"{gateway.url}/#/{view}")
    tab.wait_for_selector("main:not([inert]) .card", timeout=120_000)
    tab.evaluate(DRAWN)
    wall_s = time.perf_counter() - began
    cpu_s = sum(process.cpu_times()[:2]) - cpu_before
    metrics = tools.send("Performance.getMetrics")["metrics"]
    tab.close()
    return wall_s, cpu_s + next(each["value"] for each in metrics if each["name"] == "TaskDuration")


def main():
    with server("embedded", slots=2) as (gateway, client), sync_playwright() as playwright:
        problems.edit(gateway.folder.parent / "problems/many/hooks.py", "    rest =", FAILING)
        search = client.search("many", LONG, method="random")
        search.wait()
        assert (search.state, search.spent) == ("done", LONG), search.error
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        views = {
            f"the search, with a front of {search.front_size}": f"searches/{search.id}",
            "its evaluations": f"evaluations?search={search.id}",
            "the overview": "",
        }
        for name, view in views.items():
            times = [opened(browser, gateway, view) for _ in range(REPEATS)]
            wall_s, cpu_s = map(statistics.median, zip(*times, strict=True))
            print(f"{name}: {wall_s:.2f} s, and {cpu_s:.2f} s of CPU", flush=True)
        browser.close()


if __name__ == "__main__":
    main()
