"""Makes the baselines that ship with Foamwright, and the manual's table of them.

    python benchmarks/baselines.py run --seeds 24   # make the runs that are missing, and pack them
    python benchmarks/baselines.py run --afresh     # make every run again, and pack them
    python benchmarks/baselines.py pack RESULTS     # pack the finished runs of a study folder
    python benchmarks/baselines.py table            # write the table in docs/baselines.md

A run of another answer revision is packed only if a sample of its designs, solved today, gives the
same verdicts and the same bits. Each winner is also solved at `reference`.
"""

import argparse
import os
import re
import sys
import textwrap
from dataclasses import replace
from pathlib import Path

import numpy as np

import foamwright
from foamwright_optimisers import published
from foamwright_optimisers.recording import stored_records
from foamwright_optimisers.registry import method_class
from foamwright_optimisers.study import baselines, finished_runs, load_study, run_study
from foamwright_optimisers.study.traces import read_traces, save_traces, trace_of

ROOT = Path(__file__).parents[1]
STUDY = ROOT / "examples/studies/baselines.toml"
MANUAL = ROOT / "docs/baselines.md"
SHIPPED = baselines.path_of("pitzdaily")
MOST_SEEDS = 100
#: Besides its winner: how many of a run's feasible designs, and of its failures, are solved again.
SAMPLE = 3


def study_in(results, seeds):
    """Winners are confirmed when they are packed, so the study itself does not."""
    study = load_study(STUDY, results)
    methods = {label: replace(each, confirm=False) for label, each in study.methods.items()}
    return replace(study, methods=methods, seeds=list(range(seeds)))


def run(client, arguments):
    study = replace(study_in(arguments.results, arguments.seeds), baselines=not arguments.afresh)

    def show(spent, total):
        print(f"{spent:,} of {total:,} calls", end="\r", file=sys.stderr)

    try:
        slots = sum(worker["slots"] for worker in client.workers())
        run_study(study, client, jobs=max(2, 3 * slots // 2), on_progress=show)
    except KeyboardInterrupt:
        sys.exit(f"Stopped. Run it again to resume, or pack {arguments.results} as it is.")
    pack(client, arguments)


def pack(client, arguments):
    problem = client.problem("pitzdaily")
    study = study_in(arguments.results, MOST_SEEDS)
    earlier = {(each.label, each.settings.seed): each for each in read_traces(SHIPPED)}
    traces = dict(earlier)
    for each in finished_runs(study):
        key = (each.label, each.settings.seed)
        trace = trace_of(each)
        is_packed = key in earlier and earlier[key].best.design == trace.best.design
        if not is_packed or earlier[key].versions != trace.versions:
            traces[key] = trace
    kept = []
    for job in study.jobs():
        trace = traces.get((job.label, job.settings.seed))
        if trace is None:
            continue
        objection = objection_to(trace, problem)
        print(f"{job}: {objection or 'packed'}", flush=True)
        if not objection:
            kept.append(trace)
    unconfirmed = [t for t in kept if not t.confirmed or t.problem.revision != problem.revision]
    answers = problem.evaluate_many([t.best.design for t in unconfirmed], fidelity="reference")
    confirmed = {tuple(each.design): each for each in stored_records(problem.info, answers)}
    kept = [replace(t, confirmed=confirmed.get(tuple(t.best.design), t.confirmed)) for t in kept]
    save_traces(SHIPPED, problem.info, kept)
    print(f"{len(kept)} runs are in {SHIPPED}, which has {SHIPPED.stat().st_size:,} bytes.")


def objection_to(trace, problem):
    if baselines.method_revision(trace.versions) != method_class(trace.settings.method).revision:
        return "left out, since the method has changed"
    if trace.problem.revision == problem.revision:
        return None
    sample = [trace.best]
    if trace.run:
        rng = np.random.default_rng(trace.settings.seed)
        feasible = [each for each in trace.run.records if each.feasible]
        failed = [each for each in trace.run.records if each.reason.is_failure]
        for records in (feasible, failed):
            sample += [records[index] for index in rng.permutation(len(records))[:SAMPLE]]
    answers = problem.evaluate_many([each.design for each in sample], progress=False)
    for was, now in zip(sample, answers, strict=True):
        if (was.reason, was.objective) != (now.reason, now.objective):
            return (
                f"left out, since {was.design} gave {was.objective} ({was.reason}) and now gives "
                f"{now.objective} ({now.reason})"
            )
    return None


def table():
    traces = read_traces(SHIPPED)
    lines = [
        f"{len(traces)} runs ship, in {SHIPPED.stat().st_size / 1000:,.0f} kB.",
        "",
        "| Method | Runs | Min | Mean | Max | Mean at `reference` | CPU minutes a run "
        "| Paper's min | Paper's mean | Paper's std | Means differ by |",
        "|---" * 11 + "|",
    ]
    for label, settings in load_study(STUDY).methods.items():
        own = [trace for trace in traces if trace.label == label]
        lines.append(f"| {' | '.join([label, *cells(own, settings.method)])} |")
    winner = min(traces, key=lambda trace: trace.best.objective)
    lines += [
        "",
        f"The best design is from {winner.label}, seed {winner.settings.seed}. It has "
        f"ζ = {winner.best.objective:.5f} at `standard`, and "
        f"{at_reference([winner])[0]:.5f} at `reference`:",
        "",
        "```text",
        ",".join(map(repr, winner.best.design)),
        "```",
    ]
    write_into(MANUAL, "\n".join(lines))
    write_into(ROOT / "README.md", textwrap.fill(headline(traces), 100, break_on_hyphens=False))


def headline(traces):
    """The default against the paper, and against our own runs of the paper's methods."""

    def values_of(method):
        return at_reference([trace for trace in traces if trace.settings.method == method])

    def described(method):
        values = values_of(method)
        if len(values) == 1:
            return f"{values[0]:.4f} in its one run"
        return f"a mean of {np.mean(values):.4f} over {len(values)} runs"

    theirs = [trace for trace in traces if trace.settings.method in published.FIGURES]
    rival = min(theirs, key=lambda trace: np.mean(values_of(trace.settings.method)))
    best_mean = min(each.mean for each in published.FIGURES.values())
    best_run = min(each.least for each in published.FIGURES.values())
    ours = "Our optimiser has no shipped run."
    if values_of("default"):
        ours = f"Our [optimiser](docs/default-method.md) reached {described('default')}."
    return (
        "On PitzDaily, Kůdela and Dobrovský give each method 1,000 calls. "
        f"Their best method has a mean ζ of {best_mean} over {published.RUNS} runs, and their best "
        f"run has {best_run}. We search with that budget at `standard`, charging refused "
        f"designs too, and solve each winner again by the published recipe. {ours} The best "
        f"of their methods that we have run, {rival.label}, reached "
        f"{described(rival.settings.method)}. [Baselines](docs/baselines.md) has the table."
    )


def at_reference(traces):
    """A winner that is infeasible there scores the penalty."""
    return [trace.confirmed.objective or published.PENALTY for trace in traces]


def write_into(page, text):
    marked = re.compile(r"(?s)(<!-- written by benchmarks/baselines.py -->\n).*?(<!-- end -->)")
    written = marked.sub(lambda match: f"{match[1]}{text}\n{match[2]}", page.read_text("utf-8"))
    page.write_text(written, "utf-8")
    print(text, end="\n\n")


def cells(traces, method):
    values = [trace.best.objective for trace in traces]
    ours = ["–"] * 5
    if traces:
        minutes = np.mean([trace.cpu_s for trace in traces]) / 60
        ours = [f"{each(values):.4f}" for each in (np.min, np.mean, np.max)]
        ours += [f"{np.mean(at_reference(traces)):.4f}", f"{minutes:.1f}"]
    theirs = ["–"] * 4
    if method in published.FIGURES:
        figures = published.FIGURES[method]
        theirs = [f"{each:.4f}" for each in (figures.least, figures.mean, figures.std)]
        theirs.append(f"{np.mean(values) / figures.mean - 1:+.1%}" if traces else "–")
    return [str(len(traces)), *ours, *theirs]


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    commands = parser.add_subparsers(dest="command", required=True)
    running = commands.add_parser("run")
    running.add_argument(
        "--seeds", type=int, default=5, choices=range(1, MOST_SEEDS + 1), metavar="N"
    )
    running.add_argument("--afresh", action="store_true", help="use no shipped run")
    running.add_argument("--results", type=Path, default=Path("baselines-results"))
    commands.add_parser("pack").add_argument("results", type=Path)
    commands.add_parser("table")
    arguments = parser.parse_args()
    if arguments.command == "table":
        table()
        return
    with foamwright.connect() if os.getenv("FOAMWRIGHT_URL") else foamwright.local() as client:
        (run if arguments.command == "run" else pack)(client, arguments)


if __name__ == "__main__":
    main()
