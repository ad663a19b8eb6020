"""Check PitzDaily's region against a published file, where an empty `zeta` means out of region.

python benchmarks/pitzdaily_region.py pitzdaily_benchmark.csv
"""

import argparse
import sys

import numpy as np

from foamwright_service.catalogue import Catalogue


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("designs", help="a CSV file with the columns x1, y1, … y5 and zeta")
    table = np.genfromtxt(parser.parse_args().designs, delimiter=",", names=True, ndmin=1)
    problem = Catalogue().get("pitzdaily")
    designs = problem.canonical(np.column_stack([table[name] for name in problem.spec.variables]))
    inside = problem.admissible(designs)
    right = inside == np.isfinite(table["zeta"])
    print(f"{right.sum()} of {len(right)} answers are right; {inside.sum()} designs are inside.")
    sys.exit(not right.all())


if __name__ == "__main__":
    main()
