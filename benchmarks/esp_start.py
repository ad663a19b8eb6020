"""Rebuild the ESP's start fields: the mean flow of 16 designs, each solved from rest.

python benchmarks/esp_start.py standard coarse
"""

import argparse

import numpy as np
from esp_variants import FOLDER, solve, to_convergence

SEED = 2018
PERFORATED = (2, 7)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("fidelities", nargs="+", choices=["standard", "coarse"])
    random = np.random.default_rng(SEED)
    designs = random.integers(0, 8, (16, 49))
    # Good designs have few blocking plates, so half of these have none in the plate wall.
    designs[8:, 9:] = random.integers(*PERFORATED, (8, 40))
    for fidelity in parser.parse_args().fidelities:
        problem = to_convergence(fidelity, 50, start="")
        flows = []
        for design in designs:
            solved = solve(problem, design, fidelity)
            u, p, k, omega = map(solved.field, ["U", "p", "k", "omega"])
            flows.append(np.column_stack([u, p, np.log(k), np.log(omega)]))
        path = FOLDER / "start" / f"{fidelity}.npy"
        path.parent.mkdir(exist_ok=True)
        np.save(path, np.mean(flows, axis=0).astype(np.float16))


if __name__ == "__main__":
    main()
