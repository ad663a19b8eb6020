"""The process in which a server runs one search: `python -m foamwright_optimisers.hosted`.

It reads one line of JSON, with the server's address and token, the search and its lease. It is a
client like any other, and ends when its standard input closes, so it cannot outlive the server.
"""

import json
import math
import os
import sys
import threading
from dataclasses import replace
from typing import Any

import foamwright
from foamwright.errors import FoamwrightError
from foamwright.search import SearchLease
from foamwright_optimisers import journal
from foamwright_optimisers.driver import Driver, new_run
from foamwright_optimisers.errors import OptimiserError
from foamwright_optimisers.preparing import method_for
from foamwright_optimisers.resuming import gives_same_answers
from foamwright_optimisers.server_journal import ServerJournal
from foamwright_optimisers.service_target import ServiceQueue, ServiceTarget
from foamwright_optimisers.settings import Settings

#: A method's mathematics can wait a little. A request to the server should not.
_NICENESS = 10


def run_search(client: foamwright.Client, lease: SearchLease, settings: dict[str, Any]) -> None:
    """`settings` are those of the request. A search that has begun has its own in its journal."""
    search = client.get_search(lease.search)
    rows = search.entries()
    on_server = ServerJournal(lease, stored_rows=len(rows), durable=True)
    with on_server.kept():
        target = ServiceTarget(client, search.problem, search.tag)
        assert search.description is not None
        if not gives_same_answers(search.description, target.description):
            raise OptimiserError(
                f"{search.problem} has been edited since the search began, or the server has been "
                "upgraded, so its answers no longer compare. Undo that and resume the search, or "
                "start another."
            )
        if rows:
            run = journal.run_from(rows, search.id)
            method = method_for(target, replace(run.settings, budget=run.first_budget))
        else:
            wanted = Settings(**settings, budget=search.budget)
            method = method_for(target, wanted)
            run = new_run(target, wanted, method, search.label)
        run.search = search.id
        driver = Driver(target, run, method)
        driver.replay()
        queue = ServiceQueue(target, run, on_server.slots)
        driver.carry_on(search.budget, queue, [on_server.write])


def _end_with_input() -> None:
    while os.read(sys.stdin.fileno(), 4096):
        pass
    os._exit(1)


def main() -> None:
    order = json.loads(sys.stdin.readline())
    threading.Thread(target=_end_with_input, daemon=True).start()
    os.nice(_NICENESS)
    client = foamwright.connect(order["url"], order["token"], patience_s=math.inf)
    try:
        run_search(client, SearchLease(client, order["search"], order["holder"]), order["settings"])
    except FoamwrightError:  # The journal has told the server, if that could be done.
        sys.exit(1)


if __name__ == "__main__":
    main()
