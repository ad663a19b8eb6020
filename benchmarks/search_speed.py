"""What searches cost the server's other users, and how fast a long one opens.

    python -m benchmarks.search_speed [latency] [long] [--only embedded|cluster]

latency   a stored answer over HTTP, alone and beside ten searches by the default method, whose
          solves sleep for 2 s on 10 slots; and how long a new single design waits for a slot
long      a search of 10,000 evaluations, with 30 variables, 3 objectives and 2 limits: the time
          to run it, to read it, to read its history, to fetch it as a run, and to write its report

Times are wall-clock, so run it on a quiet machine.
"""

import argparse
import contextlib
import statistics
import tempfile
import time
from pathlib import Path

import foamwright
from benchmarks.service_speed import timed
from foamwright_optimisers import fetch_run
from tests.contract.gates import hooked
from tests.support import problems, servers
from tests.support.processes import until

LONG = 10_000


def wide(parent, name, nap_s, objective):
    variables = [f"variables.x{n} = {{ lower = 0, upper = 1 }}" for n in range(30)]
    outputs = [f"outputs.{name} = {{}}" for name in "abc"]
    hooks = f"""
        import time

        def measure(values):
            time.sleep({nap_s})
            x = [values[f"x{{n}}"] for n in range(30)]
            rest = 1 + sum((each - 0.4) ** 2 for each in x[2:])
            shares = x[0] * x[1], x[0] * (1 - x[1]), 1 - x[0]
            return {{name: rest * share for name, share in zip("abc", shares)}}
    """
    toml = "\n".join(['python = "hooks.py"', *variables, *outputs, "[objective]", objective])
    problems.write(parent / name, {"problem.toml": toml, "hooks.py": hooks})


@contextlib.contextmanager
def server(kind, slots):
    with tempfile.TemporaryDirectory() as temporary:
        shelf = Path(temporary) / "problems"
        hooked(shelf, "nothing", "")
        wide(shelf, "slow", 2, 'minimise = "a + b + c"')
        wide(shelf, "many", 0, 'minimise = ["a", "b", "c"]\nsubject_to = ["a <= 3", "c <= 4"]')
        with getattr(servers, kind)(temporary, [shelf], slots=slots) as site:
            gateway = site.gateway
            with foamwright.connect(gateway.url, gateway.token) as client:
                yield gateway, client


def stored_answer(gateway):
    times = []
    for _ in range(400):
        times.append(timed(lambda: gateway.evaluate("nothing", [[1]])))
        time.sleep(0.02)
    deciles = statistics.quantiles(times, n=10)
    return f"median {1e3 * deciles[4]:.1f} ms, 90th percentile {1e3 * deciles[8]:.1f} ms"


def latency(kind):
    with server(kind, slots=10) as (gateway, client):
        print(f"{kind}: a stored answer alone: {stored_answer(gateway)}")
        searches = [client.search("slow", 500, seed=seed, baseline=False) for seed in range(10)]
        until(lambda: all(each.refresh().spent >= 8 for each in searches), 600)
        print(f"{kind}: beside ten searches: {stored_answer(gateway)}")
        waits = [timed(lambda x=x: gateway.evaluate("nothing", [[x]])) for x in range(2, 12)]
        print(f"{kind}: a new design beside them: median {statistics.median(waits):.2f} s")
        spent = sorted(each.refresh().spent for each in searches)
        assert all(each.state == "running" for each in searches)
        print(f"{kind}: they have spent from {spent[0]:g} to {spent[-1]:g} runs each")


def long(kind):
    with server(kind, slots=2) as (gateway, client):
        search = client.search("many", LONG, method="random")
        print(f"{kind}: {LONG:,} evaluations ran in {timed(search.wait):.0f} s")
        assert (search.state, search.spent) == ("done", LONG), search.error
        report = f"/v1/searches/{search.id}/report"
        actions = {
            f"the search, with a front of {search.front_size}": search.refresh,
            "its history": search.history,
            "its history with the designs": lambda: search.history(designs=True),
            "the whole run": lambda: fetch_run(client, search.id),
            "its report": lambda: gateway.http.get(report).raise_for_status(),
        }
        for name, action in actions.items():
            print(f"{kind}: {name}: {timed(action):.2f} s", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("parts", nargs="*", default=["latency", "long"])
    parser.add_argument("--only", choices=["embedded", "cluster"])
    options = parser.parse_args()
    for part in options.parts:
        for kind in [options.only] if options.only else ["embedded", "cluster"]:
            {"latency": latency, "long": long}[part](kind)


if __name__ == "__main__":
    main()
