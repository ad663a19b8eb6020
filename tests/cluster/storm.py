"""Evaluates designs through the Python client while the cluster's processes are killed."""

import collections
import contextlib
import itertools
import random
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import psycopg

import foamwright
from tests.support import problems, servers
from tests.support.processes import running_under, until

VICTIMS = ["worker", "slot", "redis", "postgres", "gateway"]
_LOST_AFTER_S = 180
# The database itself notes each change to an answer, so a second one cannot hide.
_LEDGER = """
    CREATE TABLE ledger (id text);
    CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql
        AS 'BEGIN INSERT INTO ledger VALUES (NEW.id); RETURN NULL; END';
    CREATE TRIGGER noting AFTER INSERT OR UPDATE ON evaluations
        FOR EACH ROW WHEN (NEW.finished_at IS NOT NULL) EXECUTE FUNCTION note();
"""


def run(folder, evaluations, real, kills, seed, **settings):
    """Each victim is killed `kills` times, and Redis is emptied once. `real` of the evaluations
    are PitzDaily's. Gives what happened, and the counts of what must not."""
    rng, shelf = random.Random(seed), folder / "problems"
    problems.quick(shelf), problems.sleeper(shelf)
    accidents = [*VICTIMS * kills, "flush"]
    rng.shuffle(accidents)
    with servers.embedded(folder / "calm", [shelf], slots=4) as calm, _client(calm) as client:
        requests = _requests(client, evaluations, real, rng)
        shares = [requests[start :: len(accidents)] for start in range(len(accidents))]
        expected = [each for share in shares for each in _evaluate(client, share)]
    with servers.cluster(folder / "storm", [shelf], workers=2, **settings) as site:
        database = site.gateway.settings["database"]
        with psycopg.connect(database) as connection:
            connection.execute(_LEDGER)
        found, bereaved, busy = _weather(site, shares, accidents, rng)
        with psycopg.connect(database) as connection:
            answers = collections.Counter(id for [id] in connection.execute("TABLE ledger"))
            stored = connection.execute("SELECT count(*) FROM evaluations").fetchone()[0]
        until(lambda: sum(worker["accepting"] for worker in site.gateway.workers()) == 2)
        with contextlib.suppress(AssertionError):
            until(lambda: not _left_behind(site, bereaved), 30)
        left = _left_behind(site, bereaved)
    pairs = list(zip(found, expected, strict=True))
    happened = {
        "evaluations": len(found),
        "solved by OpenFOAM": sum(bool(each.iterations) and not each.cached for each in found),
        "infeasible": sum(each.feasible is False for each in found),
        "accidents": len(accidents),
        "accidents with work under way": busy,
        "run again": sum(each.attempts > 1 for each in found),
    }
    return happened, {
        "lost": sum(each.state != "done" for each in found),
        "stored twice": stored - len(found),
        "not answered exactly once": sum(answers[each.id] != 1 for each in found),
        "wrongly infeasible": sum(a.feasible is False and b.feasible for a, b in pairs),
        "unlike the undisturbed run": sum(_answer(a) != _answer(b) for a, b in pairs),
        "processes or folders left": len(left),
    }


def _client(site):
    return foamwright.connect(site.gateway.url, site.gateway.token)


def _requests(client, count, real, rng):
    """Apart from PitzDaily: child processes that sleep, and verdicts of three kinds."""
    designs = client.problem("pitzdaily").sample(real, rng.randrange(2**32)).tolist()
    others = [("sleeper", [rng.uniform(0.2, 0.8), n]) for n in range((count - real) // 2)]
    while len(others) < count - real:  # on a grid, so that some are equal and share a solve
        others.append(("quick", [rng.randint(-20, 20) / 4, rng.randint(-20, 20) / 4]))
    return [("pitzdaily", design) for design in designs] + others


def _evaluate(client, share):
    sent = []
    for name, group in itertools.groupby(share, lambda request: request[0]):
        problem = client.problem(name, fidelity="coarse" if name == "pitzdaily" else "standard")
        sent += problem.submit([design for _, design in group])
    return client.wait(sent, timeout_s=_LOST_AFTER_S, progress=False)


def _weather(site, shares, accidents, rng):
    """An accident comes with each share of the work. At most two shares are under way."""
    waits, bereaved, busy = [], [], 0
    with _client(site) as client, ThreadPoolExecutor(2) as threads:
        client.workers()  # it is patient only with a server that has answered before
        for share, accident in zip(shares, accidents, strict=True):
            if len(waits) > 1:
                waits[-2].result()
            waits.append(threads.submit(_evaluate, client, share))
            time.sleep(rng.uniform(0, min(len(share) / 15, 2)))
            busy += not all(wait.done() for wait in waits)
            bereaved += _strike(site, accident, rng)
        return [each for wait in waits for each in wait.result()], bereaved, busy


def _strike(site, accident, rng):
    """Gives the processes that must not survive it."""
    if accident == "flush":
        site.redis.client().flushall()
        return []
    worker = rng.choice(site.workers)
    if accident == "slot":
        slot = rng.choice(psutil.Process(worker.process.pid).children())
        family = [slot, *slot.children(recursive=True)]
        slot.kill()
        return family
    victim = worker if accident == "worker" else getattr(site, accident)
    family = victim.family()
    victim.kill()
    time.sleep(rng.uniform(0, 2))
    victim.start()
    return family


def _left_behind(site, bereaved):
    folders = site.scratch.glob("foamwright-*")
    return [*filter(servers.is_alive, bereaved), *running_under(site.scratch), *folders]


def _answer(each):
    return each.design, each.reason, each.objective, each.outputs, each.iterations
