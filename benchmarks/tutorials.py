"""Do `new` and `check` run OpenFOAM's tutorials as they are, on the same mesh as by hand?

    python benchmarks/tutorials.py [FAMILY ...] --results DIR [--match TEXT] [--limit 120]

Each tutorial is untouched but for an end time of three steps. It counts if, run by hand, it reaches
a solver, with a mesh, within the limit of CPU. Every result is kept, so an interrupted run resumes;
`--again` repeats Foamwright's part, and `--failed` only where it failed.
"""

import argparse
import collections
import contextlib
import io
import json
import os
import re
import tarfile
import tempfile
from pathlib import Path

import numpy as np
import tutorials_by_hand as by_hand

from foamwright_service.cli.entry import main as foamwright
from foamwright_service.foam import installation

FAMILIES = ("basic", "incompressible", "compressible", "heatTransfer")
TOO_SLOW = "too slow by hand"
NO_SOLVER = "reaches no solver by hand"
RAN = ("ran", "ran, with the same flow")


def command(*arguments):
    said = io.StringIO()
    with contextlib.redirect_stdout(said), contextlib.redirect_stderr(said):
        try:
            foamwright([str(argument) for argument in arguments])
        except SystemExit as end:
            return end.code, said.getvalue()
        except Exception as error:
            return -1, f"Crashed: {error!r}"
    return 0, said.getvalue()


def try_out(found, name, reference, flags):
    began = sum(os.times()[:4])
    with tempfile.TemporaryDirectory() as holder:
        folder = Path(holder)
        case = by_hand.shortened(found.tutorials, name, folder / "tutorials")
        status, said = command("new", case, "--output", folder / "problem")
        result = {"said": said}
        if status == 0:
            result["draft"] = (folder / "problem/problem.toml").read_text()
            keep = ["--keep", folder / "kept.tgz"]
            _, result["said"] = command("check", folder / "problem", *keep, *flags)
        if (folder / "kept.tgz").exists():
            with tarfile.open(folder / "kept.tgz") as archive:
                archive.extractall(folder / "kept", filter="tar")
            starts = sorted((folder / "kept").rglob("log.Allrun"), key=lambda path: len(path.parts))
            start = starts[0].parent if starts else folder / "kept/case"
            solved = start / reference["solver_in"]
            result["mesh"] = by_hand.meshes(solved)
            logs = solved.glob("log.*")
            result["endings"] = [by_hand.ending(log.read_text("latin-1")) for log in logs]
    return result | {"cpu_s": round(sum(os.times()[:4]) - began, 1)}


def outcome(reference, result):
    """A steady run that is cut short is rightly `not_converged`."""
    verdict = re.search(r"(?m)^(converged|not_converged):", result["said"])
    if not verdict:
        if "administrator rights" in result["said"]:
            return "coded, so not for root"
        return "stopped, as by hand" if reference.get("status") == "1" else "stopped"
    for region, measures in reference["mesh"].items():
        ours = result["mesh"].get(region, [0.0])
        if not is_same_mesh(measures, ours):
            return "another mesh"
    if reference.get("status") != "0":
        return "ran"
    is_same = any(is_same_ending(reference["ending"], each) for each in result["endings"])
    return "ran, with the same flow" if is_same else "another flow"


def is_same_mesh(theirs, ours):
    if len(theirs) == 1:  # one rank's share of a collated mesh, which the partitioner may vary
        return np.isclose(ours[0], theirs[0], rtol=0.01)
    return ours[0] == theirs[0] and np.allclose(ours, theirs, rtol=1e-4, atol=1e-9)


def is_same_ending(theirs, ours):
    if len(theirs) != len(ours):
        return False
    return np.allclose(np.array(theirs, float), np.array(ours, float), rtol=1e-3, atol=1e-6)


def remembered(path, is_stale, make):
    if not path.exists() or is_stale(json.loads(path.read_text())):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(make()))
    return json.loads(path.read_text())


def file_for(name):
    return f"{name.replace('/', '+')}.json"


def likely_cost(found, name, results):
    """In seconds, roughly, so that the cheapest come first."""
    path = results / "by-hand" / file_for(name)
    if not path.exists():
        return 100 if any((found.tutorials / name).rglob("snappyHexMeshDict")) else 2
    reference = json.loads(path.read_text())
    cells = sum(measures[0] for measures in reference.get("mesh", {}).values())
    return reference["cpu_s"] + cells / 10_000


def measure(found, name, options):
    file = file_for(name)
    reference = remembered(
        options.results / "by-hand" / file,
        lambda old: "timed_out" in old and "mesh" not in old and old["limit_s"] < options.limit,
        lambda: by_hand.run(found, name, options.limit),
    )
    if not reference.get("mesh"):
        return TOO_SLOW if "timed_out" in reference else NO_SOLVER, ""
    result = remembered(
        options.results / "foamwright" / file,
        lambda old: options.again or (options.failed and outcome(reference, old) not in RAN),
        lambda: try_out(found, name, reference, ["--quick"] if options.quick else []),
    )
    return outcome(reference, result), result["said"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("families", nargs="*", default=FAMILIES)
    parser.add_argument("--results", type=Path, required=True)
    parser.add_argument("--match", default="", help="a regular expression for the names")
    parser.add_argument("--limit", type=float, default=120, help="CPU seconds, by hand")
    parser.add_argument("--again", action="store_true")
    parser.add_argument("--failed", action="store_true")
    parser.add_argument("--quick", action="store_true", help="do not try the variable")
    options = parser.parse_args()
    found = installation.default()
    names = [name for each in options.families for name in by_hand.find(found.tutorials, each)]
    names.sort(key=lambda name: likely_cost(found, name, options.results))
    counts = collections.Counter()
    for name in filter(re.compile(options.match).search, names):
        result, said = measure(found, name, options)
        counts[result] += 1
        detail = "" if result in RAN else " ".join(said.split())[-500:]
        print(f"{result:26} {name} {detail}", flush=True)
    counted = counts.total() - counts[TOO_SLOW] - counts[NO_SOLVER]
    ran = sum(counts[key] for key in RAN)
    print(dict(counts))
    print(f"{ran} of {counted} ran on the same mesh as by hand: {ran / max(counted, 1):.1%}")


if __name__ == "__main__":
    main()
