"""What Python, HTTP and the command line add to an evaluation.

    python benchmarks/interfaces.py [--sizes 1 100 10000] [--repeats 5] [--parts ...]

answers   stored and out-of-region PitzDaily answers, and new designs of a problem with no solver
start     `foamwright --help`, and what a one-off embedded `evaluate` adds to its solve
files     reading and writing the largest size
scaling   new PitzDaily designs on one worker and on two

Times are medians of wall-clock time, so run it on a quiet machine.
"""

import argparse
import functools
import json
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import httpx
import numpy as np

import foamwright

COMMAND = str(Path(sys.executable).with_name("foamwright"))
FREE = """
variables.x = { lower = 0, upper = 1 }
variables.y = { lower = 0, upper = 1 }
objective.minimise = "x + y"
"""
rng = np.random.default_rng(0)


def timed(action, *arguments):
    start = time.perf_counter()
    result = action(*arguments)
    return time.perf_counter() - start, result


def command(*arguments):
    return subprocess.run([COMMAND, *map(str, arguments)], check=True, capture_output=True).stdout


def children_cpu_s():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def outside(problem, n):
    designs = rng.uniform(problem.lower, problem.upper, (3 * n + 50, len(problem.lower)))
    return designs[~problem.admissible(designs)][:n]


def interfaces(client, file, fidelity="standard"):
    """Three functions from a problem's name and designs, which `file` holds too, to reasons."""
    headers = {"Authorization": f"Bearer {client.token}"}
    http = httpx.Client(base_url=client.url, headers=headers, timeout=None, trust_env=False)
    problem = functools.cache(client.problem)

    def by_python(name, designs):
        return [each.reason for each in problem(name).evaluate_many(designs, fidelity=fidelity)]

    def by_http(name, designs):
        body = {"problem": name, "designs": designs.tolist(), "fidelity": fidelity}
        reply = http.post("/v1/evaluations?wait_s=3600", json=body).raise_for_status()
        return [each["reason"] for each in reply.json()["evaluations"]]

    def by_command(name, designs):
        options = ["--url", client.url, f"--token={client.token}", "--fidelity", fidelity]
        lines = command("evaluate", name, "--designs", file, "--json", *options).splitlines()
        return [json.loads(line)["reason"] for line in lines]

    return {"Python": by_python, "HTTP": by_http, "CLI": by_command}


def answers(client, folder, sizes, repeats):
    ways = interfaces(client, file := folder / "designs.csv")
    problems = {name: client.problem(name) for name in ("pitzdaily", "free")}
    solved = problems["pitzdaily"].sample(2, seed=0)
    problems["pitzdaily"].evaluate_many(solved)
    kinds = {
        "stored": ("pitzdaily", "converged", lambda n: solved[np.arange(n) % 2]),
        "out of region": (
            "pitzdaily",
            "out_of_region",
            lambda n: outside(problems["pitzdaily"], n),
        ),
        "new, no solver": ("free", "converged", lambda n: rng.random((n, 2))),
    }
    print(
        "| Answer | Designs | Python, ms | HTTP, ms | CLI with --url, ms |\n|---|---|---|---|---|"
    )
    for kind, (name, reason, make) in kinds.items():
        for n in sizes:
            cells = []
            for label, way in ways.items():
                times = []
                count = 10 * repeats if n == 1 and label != "CLI" else repeats
                for _ in range(1 if n > 1000 else count):
                    np.savetxt(file, designs := make(n), delimiter=",")
                    seconds, reasons = timed(way, name, designs)
                    assert reasons == [reason] * n
                    times.append(seconds)
                cells.append(f"{1000 * statistics.median(times):,.1f}")
            print(f"| {kind} | {n:,} | {' | '.join(cells)} |", flush=True)


def scaling(folder, n, fidelity):
    print(f"\n| {n} new {fidelity} designs | One worker, s | Two, s | Ratio |\n|---|---|---|---|")
    for label in ("Python", "HTTP", "CLI"):
        times = []
        for workers in (1, 2):
            with foamwright.local(workers, data_dir=folder / f"{label}{workers}") as client:
                problem = client.problem("pitzdaily", fidelity=fidelity)
                problem.evaluate_many(problem.sample(workers, seed=1))  # starts the slots
                np.savetxt(file := folder / "new.csv", designs := problem.sample(n, seed=2))
                way = interfaces(client, file, fidelity)[label]
                times.append(timed(way, "pitzdaily", designs)[0])
        one, two = times
        print(f"| {label} | {one:.1f} | {two:.1f} | {one / two:.2f} |", flush=True)


def start(folder, repeats):
    def report(label, runs):
        wall_s, cpu_s = (statistics.median(column) for column in zip(*runs, strict=True))
        print(f"| {label} | {wall_s:.2f} | {cpu_s:.2f} |", flush=True)

    def measure(*arguments):
        """The wall-clock and CPU time, less the solve's."""
        before = children_cpu_s()
        wall_s, output = timed(command, *arguments)
        solve = json.loads(output) if "--json" in arguments else {"wall_s": 0, "cpu_s": 0}
        return wall_s - solve["wall_s"], children_cpu_s() - before - solve["cpu_s"]

    print("\n| Command | Wall, s | CPU, s |\n|---|---|---|")
    report("--help", [measure("--help") for _ in range(repeats)])
    one_off = ["evaluate", "pitzdaily", "--fidelity=coarse", "--fresh", "--json", "--data-dir"]
    runs = [measure(*one_off, folder / f"store{n}") for n in range(repeats)]
    report("evaluate, less its solve, with a new store", runs)
    runs = [measure(*one_off, folder / "store0") for _ in range(repeats)]
    report("evaluate, less its solve", runs)


def files(client, folder, n):
    problem = client.problem("pitzdaily")
    designs = outside(problem, n)
    results = problem.evaluate_many(designs)
    print(f"\n| {n:,} results | Write, ms | Read as designs, ms |\n|---|---|---|")
    for suffix in ("csv", "jsonl", "parquet"):
        foamwright.Results(results[:1]).save(path := folder / f"results.{suffix}")  # for imports
        write_s, _ = timed(results.save, path)
        read_s, again = timed(problem.read_designs, path)
        assert again == designs.tolist()
        print(f"| {suffix} | {1000 * write_s:,.0f} | {1000 * read_s:,.0f} |")


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parts = ["answers", "start", "files", "scaling"]
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--sizes", nargs="+", type=int, default=[1, 100, 10_000])
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--solves", type=int, default=100, help="for scaling")
    parser.add_argument("--fidelity", default="coarse", help="for scaling")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "free").mkdir()
        (folder / "free/problem.toml").write_text(FREE)
        with foamwright.local(2, data_dir=folder / "data", problems=folder / "free") as client:
            if "answers" in options.parts:
                answers(client, folder, options.sizes, options.repeats)
            if "files" in options.parts:
                files(client, folder, max(options.sizes))
        if "start" in options.parts:
            start(folder, options.repeats)
        if "scaling" in options.parts:
            scaling(folder, options.solves, options.fidelity)


if __name__ == "__main__":
    main()
