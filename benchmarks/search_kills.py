"""A search of 200 runs, while its gateway is killed ten times with SIGKILL.

    python -m benchmarks.search_kills [--only embedded|cluster] [--method default] [--seed 0]

There are four slots, and a solve takes about half a second. Most kills come at a random moment
after new answers, and every third while the search is still starting again. It exits with status 1
unless the search has exactly its budget of evaluations, and has kept every answer.
"""

import argparse
import random
import sys
import tempfile
import time
from pathlib import Path

import foamwright
from foamwright_optimisers import fetch_run
from tests.contract.gates import hooked
from tests.support import problems, servers
from tests.support.processes import until

BUDGET = 200
KILLS = 10


def slow_bowl(parent):
    folder = hooked(parent, "bowl", "import time; time.sleep(0.5)")
    extra = "variables.u = { lower = 0, upper = 1 }\nvariables.v = { lower = 0, upper = 1 }\n"
    problems.extend(folder, extra)
    bowl = '(x / 100 - 0.3) ** 2 + abs(values["u"] - 0.6) + abs(values["v"] - 0.2) ** 1.5'
    problems.edit(folder / "hooks.py", '{"y": x}', f'{{"y": {bowl}}}')


def harm_done(site, method, rng):
    gateway = site.gateway
    with foamwright.connect(gateway.url, gateway.token) as client:
        search = client.search("bowl", BUDGET, method=method)
        answered = {}
        for kill in range(KILLS):
            if kill % 3 == 2:
                until(lambda: search.refresh().activity == "starting", 120)
            else:
                enough = kill * BUDGET // (KILLS + 1) + 1
                until(lambda enough=enough: search.refresh().spent >= enough, 600)
            time.sleep(rng.uniform(0, 0.7))
            done = client.evaluations(search=search.id, state="done")
            answered |= {each.id: each.objective for each in done}
            assert not search.refresh().finished, search.error
            gateway.kill()
            print(f"  killed at {len(done)} answers", flush=True)
            gateway.start()
        search.wait()
        evaluations = client.evaluations(search=search.id)
        records = {record.id: record.objective for record in fetch_run(client, search.id).records}
    answered |= {each.id: each.objective for each in evaluations}
    print(f"  {search.state}: {search.spent:g} spent, {len(evaluations)} evaluations")
    return {
        "runs above or below the budget": abs(search.spent - BUDGET),
        "evaluations above or below the budget": abs(len(evaluations) - BUDGET),
        "evaluations without an answer": sum(each.state != "done" for each in evaluations),
        "designs evaluated twice": len(evaluations) - len({tuple(x.design) for x in evaluations}),
        "answers that the search lacks": len(answered.items() - records.items()),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--only", choices=["embedded", "cluster"])
    parser.add_argument("--method", default="default")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    is_harmed = False
    for kind in [options.only] if options.only else ["embedded", "cluster"]:
        print(kind, flush=True)
        with tempfile.TemporaryDirectory() as temporary:
            folder = Path(temporary)
            slow_bowl(folder / "problems")
            with getattr(servers, kind)(folder, [folder / "problems"], slots=4) as site:
                harm = harm_done(site, options.method, random.Random(options.seed))
        for name, count in harm.items():
            print(f"  {count:g} {name}")
        is_harmed |= any(harm.values())
    sys.exit(is_harmed)


if __name__ == "__main__":
    main()
