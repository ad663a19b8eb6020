"""What the service costs, embedded on SQLite and as a cluster on Redis and PostgreSQL.

    python -m benchmarks.service_speed [overhead] [slots] [stored] [takeover] [--only cluster]

overhead   one design at a time of a problem that does nothing, through the Python client
slots      how busy 64 slots stay on jobs that sleep for 1 s, from submission to the last answer
stored     submit, look-up and list with 10,000 and with 100,000 stored evaluations, in turns
takeover   from SIGKILL of a worker until its design runs on another

Settings are the defaults, and PostgreSQL syncs each commit. Times are wall-clock, so run it on a
quiet machine.
"""

import argparse
import contextlib
import functools
import itertools
import random
import statistics
import tempfile
import time
from pathlib import Path

import sqlalchemy as sa

import foamwright
from foamwright_service.store import Store, tables
from tests.contract.gates import Gate, hooked
from tests.support import problems, servers
from tests.support.processes import until

rng = random.Random(0)


@contextlib.contextmanager
def site_of(kind, workers, slots):
    with tempfile.TemporaryDirectory() as temporary, contextlib.ExitStack() as stack:
        shelf = (folder := Path(temporary)) / "problems"
        hooked(shelf, "nothing", ""), hooked(shelf, "nap", "import time; time.sleep(1)")
        problems.sleeper(shelf)
        if kind == "embedded":
            yield stack.enter_context(servers.embedded(folder, [shelf], workers * slots))
            return
        postgres = stack.enter_context(servers.Postgres(folder / "postgres", durable=True))
        with servers.cluster(folder, [shelf], workers, slots, postgres=postgres) as site:
            yield site


def timed(action):
    began = time.perf_counter()
    action()
    return time.perf_counter() - began


def designs(count):
    return [[rng.uniform(0, 100)] for _ in range(count)]


def overhead(kind):
    with site_of(kind, 1, 2) as site, foamwright.connect(site.gateway.url, site.gateway.token) as c:
        problem = c.problem("nothing")
        times = [timed(functools.partial(problem, design)) for design in designs(220)][20:]
    deciles = statistics.quantiles(times, n=10)
    print(f"{kind}: median {1e3 * deciles[4]:.1f} ms, 90th percentile {1e3 * deciles[8]:.1f} ms")


def slots(kind, rounds=15):
    jobs = {"nap": designs, "sleeper": lambda count: [[1, x] for [x] in designs(count)]}
    with site_of(kind, 4, 16) as site:
        for (name, make), how in zip(jobs.items(), ("in Python", "as a program"), strict=True):
            site.gateway.evaluate(name, make(64))  # every slot loads the problem
            began = time.perf_counter()
            found = site.gateway.evaluate(name, make(64 * rounds))
            busy = rounds / (time.perf_counter() - began)
            assert {(each["reason"], each["attempts"]) for each in found} == {("converged", 1)}
            print(f"{kind}: 64 slots {busy:.1%} busy, sleeping {how}")


def fill(gateway, count):
    """Submitted as usual, and then marked as answered in SQL, which takes seconds and not hours."""
    ids = []
    for number in range(count // 5000):
        ids += [each["id"] for each in gateway.submit("nothing", designs(5000), tag=f"t{number}")]
    database = Store(gateway.settings["data_dir"], gateway.settings.get("database")).database
    verdict = {"state": "done", "reason": "converged", "objective": 1.0}
    with database.writing() as connection:
        connection.execute(sa.update(tables.solves).values(**verdict, details="{}"))
        verdict |= {"feasible": True, "finished_at": time.time()}
        connection.execute(sa.update(tables.evaluations).values(**verdict))
    database.close()
    return ids


def stored(kind):
    requests = {
        "submit": lambda gateway, _: gateway.submit("nothing", designs(1)),
        "look-up": lambda gateway, ids: gateway.get({"id": rng.choice(ids)}),
        "list": lambda gateway, _: gateway.search(),
        "list of an old tag": lambda gateway, _: gateway.search(tag="t0", state="done"),
        "list of a rare kind": lambda gateway, _: gateway.search(problem="nothing", feasible=False),
    }
    with site_of(kind, 0, 0) as small, site_of(kind, 0, 0) as large:
        stores = [(s.gateway, fill(s.gateway, n)) for s, n in ((small, 10_000), (large, 100_000))]
        for name, request in requests.items():
            turns = [[timed(functools.partial(request, *s)) for s in stores] for _ in range(100)]
            few, many = (1e3 * statistics.median(times) for times in zip(*turns, strict=True))
            print(f"{kind}: {name} {few:.1f} ms → {many:.1f} ms, × {many / few:.2f}")


def takeover(kind, repeats=3):
    if kind == "embedded":
        return
    with site_of(kind, 2, 1) as site:
        gate, times = Gate(site.folder / "problems", site.folder / "ledger"), []
        for design in gate.designs(repeats):
            sent = site.gateway.submit("gate", [design])
            gate.reached(design)
            busy = until(lambda: [each["name"] for each in site.gateway.workers() if each["busy"]])
            [victim] = [worker for worker in site.workers if worker.name in busy]
            victim.kill()  # just after its claim, when the lease has longest to run
            times.append(timed(functools.partial(gate.reached, design, times=2)))
            gate.open(design)
            site.gateway.finished(sent)
            victim.start()
    print(f"{kind}: running elsewhere after {', '.join(f'{each:.1f}' for each in times)} s")


def main():
    parts = {part.__name__: part for part in (overhead, slots, stored, takeover)}
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(parts)}; default: all")
    parser.add_argument("--only", choices=["embedded", "cluster"])
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - parts.keys():
        parser.error(f"there is no part {unknown.pop()}")
    kinds = [arguments.only] if arguments.only else ["embedded", "cluster"]
    for name, kind in itertools.product(arguments.parts or parts, kinds):
        parts[name](kind)


if __name__ == "__main__":
    main()
