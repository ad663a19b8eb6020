"""Compare where the default rule stops with full convergence, on OpenFOAM's steady tutorials.

    python benchmarks/stopping.py [--replay] [NAME...]

Each tutorial is first solved to full convergence, once. Foamwright then solves it with its default
rule and no iteration limit, or with --replay, the rule is applied to the recording. CPU is the
solver's own, as the recording shows it at each iteration.
"""

import argparse
import itertools
import json
import statistics

import numpy as np
import stopping_cases as cases

from foamwright_service.catalogue import load_problem
from foamwright_service.foam import settling
from foamwright_service.foam.controls import Controls
from foamwright_service.foam.log import SolverLog
from foamwright_service.problems.spec import Convergence
from foamwright_service.worker.attempt import run_attempt

PROBLEM = """
case = "../ready"
steps = ["{solver}"]
variables.limit = {{ lower = 1, upper = 1e6 }}
entries."system/controlDict".endTime = "{{{{limit}}}}"
objective.minimise = "{first}"

[outputs]
{outputs}
"""
ALONE = {
    "alone": "the default",
    "at_own_end": "at any end time",
    "window_alone": "a window of 50 and 0.1%",
}


class Recording:
    def __init__(self, name):
        self.name = name
        full = cases.record(name)
        self.history = cases.histories(full)
        self.length = min(map(len, self.history.values()))
        self.limits = {
            key: each[-self.length // 20 :].mean(0) for key, each in self.history.items()
        }
        log = SolverLog()
        log.feed((full / "log.full").read_text())
        self.iterations = log.iterations[: self.length]
        self.residuals = {
            key: np.array([each.residuals.get(key, 0.0) for each in self.iterations])
            for key in self.iterations[-1].residuals
        }

    def error(self, outputs):
        """The largest of any output, as a share of its limit."""
        return max(
            np.abs(np.subtract(value, self.limits[key])).max() / np.abs(self.limits[key]).max()
            for key, value in outputs.items()
        )

    def outputs_at(self, count):
        return {key: values[count - 1] for key, values in self.history.items()}

    def cpu_s(self, count):
        return self.iterations[min(count, self.length) - 1].execution_s

    def as_written(self):
        """Where the tutorial's own residualControl or endTime ends it."""
        controls = Controls(cases.RESULTS / self.name / "ready", lambda path: None)
        targets = controls.residual_targets("SIMPLE")
        end = min(int(controls.end_time()), self.length)
        met = (
            n for n in range(1, end) if settling.meets(targets, self.iterations[n - 1].residuals)
        )
        return next(met, end)

    def fully_converged(self):
        """Where the test of a full run was first met. The recording may go on a little."""
        for count in range(300, self.length, 20):
            part = {key: values[:count] for key, values in self.history.items()}
            if cases.last_drift(part) < cases.FULL_TOLERANCE:
                return count
        return self.length

    def replayed(self, keys, is_window=False):
        history = {key: self.history[key] for key in keys}
        if not is_window:
            return settling.first_stop(history, self.residuals, Convergence())
        rule = Convergence(rule="window", window=50, tolerance=1e-3)
        for count in range(50, self.length):
            part = {key: values[:count] for key, values in history.items()}
            latest = self.iterations[count - 1].residuals
            if settling.flat(rule, range(1, count + 1), part, latest).has_settled:
                return count
        return None

    def error_without_history(self):
        """The worst error of a run that ends wherever the residuals alone would pass it."""
        typical = [each.typical_residual for each in self.iterations]
        ends = range(2, self.length, max(self.length // 200, 1))
        passed = (
            n for n in ends if typical[n - 1] < 1e-6 or settling.has_stayed_quiet(typical[:n])
        )
        return max((self.error(self.outputs_at(n)) for n in passed), default=None)

    def errors_at_own_end(self):
        """Each output's worst error alone, of any end time at which it would be passed."""
        worst = {}
        for count in itertools.takewhile(self.length.__ge__, settling.checks(Convergence())):
            residuals = {key: values[:count] for key, values in self.residuals.items()}
            for key, values in self.history.items():
                history = {key: values[:count]}
                if settling.judge(history, residuals, Convergence(), is_last=True).has_settled:
                    worst[key] = max(worst.get(key, 0.0), self.error({key: values[count - 1]}))
        return worst

    def errors_alone(self, is_window=False):
        """Each output's error, had it been the problem's only one."""
        stops = {key: self.replayed([key], is_window) for key in self.history}
        return {key: self.error({key: self.history[key][n - 1]}) for key, n in stops.items() if n}


def solved(recording):
    folder = cases.RESULTS / recording.name
    lines = []
    for key in recording.history:
        if key == "pressure_drop":
            lines += [f'{end} = {{ function = "{end}", hidden = true }}' for end in cases.ENDS]
            lines.append('pressure_drop = "inlet - outlet"')
        else:
            column = ', file = "force.dat", column = "total"' if key == "force" else ""
            lines.append(f'{key} = {{ function = "{key}"{column} }}')
    solver = cases.entry(folder / "ready/system/controlDict", "application")
    first = next(key for key in recording.history if key != "force")
    (folder / "problem").mkdir(exist_ok=True)
    text = PROBLEM.format(solver=solver, first=first, outputs="\n".join(lines))
    (folder / "problem/problem.toml").write_text(text)
    return run_attempt(load_problem(folder / "problem"), [recording.length])


def measure(name, is_replay):
    recording = Recording(name)
    if is_replay:
        stop = recording.replayed(recording.history)
        outputs = recording.outputs_at(stop) if stop else None
        evidence = ""
    else:
        outcome = solved(recording)
        stop = outcome.iterations if outcome.feasible else None
        outputs = outcome.outputs
        evidence = outcome.evidence
    written = recording.as_written()
    full = recording.fully_converged()
    return {
        "name": name,
        "stop": stop,
        "error": recording.error(outputs) if stop else None,
        "cpu_s": recording.cpu_s(stop or recording.length),
        "written": written,
        "written_error": recording.error(recording.outputs_at(written)),
        "written_cpu_s": recording.cpu_s(written),
        "full": full,
        "full_cpu_s": recording.cpu_s(full),
        "drift": cases.last_drift(recording.history),
        "alone": recording.errors_alone(),
        "at_own_end": recording.errors_at_own_end(),
        "window_alone": recording.errors_alone(is_window=True),
        "without_history": recording.error_without_history(),
        "evidence": evidence,
    }


def summarise(title, rows):
    rows = [row for row in rows if row["stop"]]
    if not rows:
        return
    worst = max(row["error"] for row in rows)
    off = sum(row["written_error"] > 0.005 for row in rows)
    print(f"\n{title}: {len(rows)} stopped, worst {worst:.2%}; as written, {off} are over 0.5%")
    for key, label in [("full_cpu_s", "full convergence"), ("written_cpu_s", "as written")]:
        ours = sum(row["cpu_s"] for row in rows)
        theirs = sum(row[key] for row in rows)
        median = statistics.median(row["cpu_s"] / row[key] for row in rows)
        print(f"  CPU {ours:.0f} s, against {theirs:.0f} s for {label}; median ratio {median:.2f}")
    for key, label in ALONE.items():
        errors = [error for row in rows for error in row[key].values()]
        off = sum(error > 0.005 for error in errors)
        print(f"  each output alone, {label}: {off} of {len(errors)} over, worst {max(errors):.2%}")
    errors = [row["without_history"] for row in rows if row["without_history"] is not None]
    print(f"  by the residuals alone: {len(errors)} passed, worst {max(errors, default=0):.2%}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", default=list(cases.TUTORIALS))
    parser.add_argument("--replay", action="store_true")
    options = parser.parse_args()
    print("| Tutorial | Stop | Error | As written | Its error | Fully converged | Its last drift |")
    rows = []
    for name in options.names:
        row = measure(name, options.replay)
        rows.append(row)
        error = f"{row['error']:.2%}" if row["stop"] else row["evidence"]
        written = f"{row['written']} | {row['written_error']:.2%}"
        full = f"{row['full']} | {row['drift']:.3%}"
        print(f"| {name} | {row['stop']} | {error} | {written} | {full} |", flush=True)
    (cases.RESULTS / "results.json").write_text(json.dumps(rows, indent=1))
    summarise("Development", [row for row in rows if row["name"] in cases.DEVELOPMENT])
    summarise("Held back", [row for row in rows if row["name"] in cases.HELD_BACK])
    summarise("All", rows)
    for row in rows:
        if not row["stop"]:
            alone = ", ".join(f"{key} {error:.2%}" for key, error in row["alone"].items())
            print(f"{row['name']} was never stopped. Alone, these were: {alone or 'none'}")


if __name__ == "__main__":
    main()
