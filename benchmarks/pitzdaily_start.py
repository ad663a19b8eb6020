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

from foamwright_cases.pitzdaily import mesh, region, snap, staircase, start, wall
from foamwright_cases.pitzdaily.grid import base_grid
from foamwright_cases.pitzdaily.profiles import HEIGHTS, Chart, Flow
from foamwright_service import artefacts
from foamwright_service.problems.foamfile import read_entry

FROM_REST = {"predict_start": False, "relax_flow": 0.95, "relax_turbulence": 0.9}
# The number of designs so far, and the settings for the new ones.
ROUNDS = [(24, FROM_REST), (120, {}), (420, {})]
# How much an error in each quantity of a profile counts: u, v, p, log k and log ε.
IMPORTANCE = np.repeat([5, 8, 5, 0.7, 0.5], len(HEIGHTS))
MODES, LAYERS = 48, (96, 96, 96)


def draw(number):
    """In turn: uniform designs, diffusers such as optimisers find, and ones that hug the edges."""
    random = np.random.default_rng([2018, number])
    kind = "udududue"[number % 8]
    slope, depth, delay = random.uniform([0.08, 0.018, -0.004], [0.36, 0.05, 0.012])
    points = []
    while len(points) < 5:
        x, y = random.uniform([0, -0.05], [0.276, 0.014])
        if kind == "d":
            x = random.uniform(*[(0, 0.07), (0.03, 0.16), (0.03, 0.276)][min(len(points), 2)])
            y = random.normal(max(slope * (delay - x), -depth), 0.001 + 0.02 * x)
        elif kind == "e":
            x, y = 0.276 * random.beta(0.7, 0.9), 0.064 * random.beta(0.4, 0.4) - 0.05
        if region.inside(np.array([x, y])).all():
            points.append((x, y))
    return np.ravel(points)


def solved_profiles(design, record):
    fields = {
        found[1]: read_entry(content.read())
        for member, content in artefacts.members(Path(record["archive"]))
        if (found := re.fullmatch(r"case/[1-9]\d*/(U|p|k|epsilon)", member.name))
    }
    flow = Flow(fields["U"] @ [1, 1j, 0], fields["p"], fields["k"], fields["epsilon"])
    curve = wall.curve(design)
    stairs = staircase.cut(base_grid(), curve)
    return Chart(base_grid(), mesh.assemble(stairs, snap.snap(stairs, curve)), curve).profiles(flow)


def collect(folder, count, settings):
    """Solve the designs that have no file yet. One that does not converge gets an empty file."""
    problem = variant(**{"tolerance": 2e-3, "iterations": 400} | settings)
    results = Results(problem, folder / "solves.jsonl", keep=folder)
    for number in range(count):
        if not (path := folder / f"{number}.npy").exists():
            record = results.get(design := draw(number), "standard")
            print(number, record["objective"], record["evidence"], flush=True)
            sound = record["reason"] == "converged"
            np.save(path, solved_profiles(design, record).astype("f4") if sound else [])
            Path(record["archive"]).unlink()


def fit(folder, count):
    solved = [(n, p) for n in range(count) if len(p := np.load(folder / f"{n}.npy"))]
    seen = np.vstack([start.features(wall.curve(draw(n))) for n, _ in solved]).astype("f4")
    profiles = np.vstack([p.reshape(len(p), -1) for _, p in solved]) * IMPORTANCE
    modes = PCA(MODES, svd_solver="covariance_eigh").fit(profiles)
    amounts = modes.transform(profiles).astype("f4") / 4
    network = MLPRegressor(
        hidden_layer_sizes=LAYERS,
        activation="tanh",
        alpha=2e-3,
        batch_size=128,
        max_iter=50,
        tol=0,
        n_iter_no_change=1000,
        warm_start=True,
        random_state=np.random.RandomState(0),
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        for rate in (3e-3, 1e-3, 3e-4, 5e-5):
            network.set_params(learning_rate_init=rate).fit(seen, amounts)
    layers = [np.vstack(pair) for pair in zip(network.coefs_, network.intercepts_, strict=True)]
    layers[-1] = 4 * layers[-1] @ modes.components_
    layers[-1][-1] += modes.mean_
    layers[-1] /= IMPORTANCE
    np.savez_compressed(start.WEIGHTS, *(layer.astype("f2") for layer in layers))
    print(f"Fitted to {len(solved)} flows, with a loss of {network.loss_:.4g}.", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    for count, settings in ROUNDS:
        if count == ROUNDS[-1][0] or not (folder / f"{count}.npy").exists():
            collect(folder, count, settings)
            fit(folder, count)


if __name__ == "__main__":
    main()
