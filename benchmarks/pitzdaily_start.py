"""Rebuild PitzDaily's start field, `start.npz`, from solves of designs that are drawn here.

    python benchmarks/pitzdaily_start.py FOLDER

No published design or value is used. The first round starts from rest, and each later one from
the network fitted so far. FOLDER keeps the solved flows, so an interrupted run resumes.
"""

import argparse
import re
import warnings
from pathlib import Path

from accuracy import Results  # first: it holds BLAS to one thread

# isort: split
import numpy as np
from pitzdaily_variant import variant
from sklearn.decomposition import PCA
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPRegressor

from foamwright_cases.pitzdaily import mesh, region, start, wall
from foamwright_cases.pitzdaily.grid import base_grid
from foamwright_cases.pitzdaily.profiles import HEIGHTS, Chart, Flow
from foamwright_service import artefacts
from foamwright_service.casekit import Field

FROM_REST = {"predict_start": False, "relax_flow": 0.95, "relax_turbulence": 0.9}
# Each round's designs by number, and their kinds in turn: (u)niform, (d)iffusers, variations on
# the (b)est so far, points at the region's (e)dges, and diffusers with a (s)harp lip.
MIXED = "ubdubdubububdubdubue"
ROUNDS = [
    (range(20), MIXED),
    (range(20, 100), MIXED),
    (range(100, 250), MIXED),
    (range(250, 350), MIXED),
    (range(350, 420), "s"),
    (range(420, 540), "s"),
]
# How much an error in each quantity of a profile counts: u, v, p, log k and log ε.
IMPORTANCE = np.repeat([6, 10, 8, 0.7, 0.5], len(HEIGHTS))
MODES, LAYERS, SCALE = 64, (128, 128, 128), 3
FIELDS = ["U", "p", "k", "epsilon"]


def sharp_lipped(random):
    """The very best designs leave the step without a drop, and then fall steeply."""
    lip = np.exp(random.uniform(np.log(0.0005), np.log(0.06)))
    slope, count, points = random.uniform(0.15, 0.5), random.choice([1, 1, 2]), []
    while len(points) < 5:
        if len(points) < count:
            x = lip * random.uniform(0.5, 1.5)
            y = random.normal(0.2 * x * np.exp(-x / 0.02) - 2 * x**2, 0.0003 + 0.05 * x)
        else:
            x = random.uniform(lip + 0.03, 0.276)
            y = random.normal(max(slope * (lip - x), -0.047, 0.48 * x - 0.149), 0.006)
        if region.inside(np.array([x, y])).all():
            points.append((x, y))
    return np.ravel(points)


def draw(number, kind, best):
    random = np.random.default_rng([2018, number])
    if kind == "s":
        return sharp_lipped(random)
    parent = best[random.integers(len(best))] if kind == "b" and len(best) else None
    slope, depth, delay = random.uniform([0.08, 0.018, -0.004], [0.36, 0.05, 0.016])
    points = []
    while len(points) < 5:
        if kind == "u":
            x, y = random.uniform([0, -0.05], [0.276, 0.014])
        elif kind == "e":
            x, y = 0.276 * random.beta(0.7, 0.9), 0.064 * random.beta(0.4, 0.4) - 0.05
        elif parent is not None:
            x, y = parent.reshape(5, 2)[len(points)]
            x, y = random.normal([x, y], [0.003 + 0.15 * x, 0.001 + 0.04 * x])
        else:
            x = random.uniform(*[(0, 0.05), (0.02, 0.16), (0.04, 0.276)][min(len(points), 2)])
            y = random.normal(max(slope * (delay - x), -depth), 0.001 + 0.02 * x)
        if region.inside(np.array([x, y])).all():
            points.append((x, y))
    return np.ravel(points)


def solved(folder, count):
    """What is on file for the first `count` designs, without those that did not converge."""
    files = (dict(np.load(folder / f"{number}.npz")) for number in range(count))
    return [each for each in files if each]


def collect(folder, numbers, kinds):
    ranked = sorted(solved(folder, numbers.start), key=lambda each: each["zeta"])
    best = [each["design"] for each in ranked[: len(ranked) // 4]]
    problem = variant(tolerance=5e-3, iterations=400, **({} if numbers.start else FROM_REST))
    results = Results(problem, folder / "solves.jsonl", keep=folder)
    for number in numbers:
        if (path := folder / f"{number}.npz").exists():
            continue
        design = draw(number, kinds[number % len(kinds)], best)
        record = results.get(design, "standard")
        print(number, record["objective"], record["evidence"], flush=True)
        kept = {}
        if record["reason"] == "converged":
            kept = {"design": design, "zeta": record["objective"]}
            for member, content in artefacts.members(Path(record["archive"])):
                if found := re.fullmatch(rf"case/[1-9]\d*/({'|'.join(FIELDS)})", member.name):
                    kept[found[1]] = Field(content.read()).internal().astype("f4")
        np.savez(path, **kept)
        Path(record["archive"]).unlink()


def example(solve):
    """The network's inputs for one solved flow, and the outputs that it should give."""
    curve = wall.curve(solve["design"])
    velocity, *others = (solve[name] for name in FIELDS)
    chart = Chart(base_grid(), mesh.generate(base_grid(), curve), curve)
    profiles = chart.profiles(Flow(velocity @ [1, 1j, 0], *others))
    return start.features(curve), profiles.reshape(len(profiles), -1)


def fit(solves, epochs):
    seen, profiles = map(np.array, zip(*map(example, solves), strict=True))
    usual = np.median(profiles, axis=0)
    unusual = np.vstack(profiles - usual) * IMPORTANCE
    modes = PCA(MODES, svd_solver="covariance_eigh").fit(unusual)
    seen, amounts = np.vstack(seen).astype("f4"), modes.transform(unusual).astype("f4") / SCALE
    # Optimisers spend their time on good designs, so those count the most.
    weights = np.repeat([min(1, 0.1 / each["zeta"]) for each in solves], len(usual))
    network = MLPRegressor(
        hidden_layer_sizes=LAYERS,
        activation="tanh",
        alpha=2e-3,
        batch_size=128,
        max_iter=epochs // 4,
        n_iter_no_change=epochs,
        warm_start=True,
        random_state=np.random.RandomState(0),
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        for rate in (3e-3, 1e-3, 3e-4, 5e-5):
            network.set_params(learning_rate_init=rate).fit(seen, amounts, weights.astype("f4"))
    layers = [np.vstack(pair) for pair in zip(network.coefs_, network.intercepts_, strict=True)]
    layers[-1] = SCALE * layers[-1] @ modes.components_
    layers[-1][-1] += modes.mean_
    layers[-1] /= IMPORTANCE
    np.savez_compressed(start.WEIGHTS, *(array.astype("f2") for array in [*layers, usual]))
    print(f"Fitted to {len(solves)} flows, with a loss of {network.loss_:.4g}.", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    for numbers, kinds in ROUNDS:
        if not (folder / f"{numbers.stop}.npz").exists():  # or else the next round has begun
            collect(folder, numbers, kinds)
            fit(solved(folder, numbers.stop), epochs=240 if numbers == ROUNDS[-1][0] else 80)


if __name__ == "__main__":
    main()
