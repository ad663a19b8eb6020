"""Kůdela and Dobrovský's protocol and results on PitzDaily.

The figures are from Table 2 of "Performance Comparison of Surrogate-Assisted Evolutionary
Algorithms on Computational Fluid Dynamics Problems". Their ESP figures are left out, since our ESP
is a reconstruction and has other values.
"""

from typing import NamedTuple

from foamwright.model import Objective, ProblemDescription

CALLS = 1000
RUNS = 24
#: What the benchmark of Daniels et al. returns for a design that it cannot solve.
PENALTY = 1.0


class Figures(NamedTuple):
    """Of the best ζ of each run."""

    least: float
    mean: float
    median: float
    most: float
    std: float
    friedman_rank: float


#: By the method's name in our registry.
FIGURES = {
    "random": Figures(0.0859, 0.0926, 0.0924, 0.0963, 0.00319, 11.71),
    "shpso": Figures(0.0803, 0.0831, 0.0834, 0.0861, 0.00162, 5.50),
    "ssl-a-pso": Figures(0.0806, 0.0846, 0.0831, 0.0934, 0.00321, 5.96),
    "gors-sslpso": Figures(0.0808, 0.0862, 0.0852, 0.0942, 0.00326, 8.63),
    "ms-mto": Figures(0.0831, 0.0862, 0.0852, 0.0947, 0.00304, 9.08),
    "tl-sslpso": Figures(0.0828, 0.0845, 0.0832, 0.0935, 0.00290, 6.04),
    "bis-saha": Figures(0.0831, 0.0852, 0.0842, 0.0914, 0.00227, 8.50),
    "ikaea": Figures(0.0795, 0.0828, 0.0830, 0.0888, 0.00231, 4.17),
    "samso": Figures(0.0800, 0.0838, 0.0833, 0.0899, 0.00179, 6.17),
    "ts-ddeo": Figures(0.0798, 0.0829, 0.0830, 0.0879, 0.00167, 4.50),
    "esa": Figures(0.0794, 0.0823, 0.0827, 0.0856, 0.00198, 4.08),
    "lsade": Figures(0.0795, 0.0824, 0.0831, 0.0913, 0.00248, 3.67),
}


def is_the_benchmark(problem: ProblemDescription) -> bool:
    """Whether it is PitzDaily as published, and no other problem that bears the name."""
    coordinates = tuple(f"{axis}{point}" for point in range(1, 6) for axis in "xy")
    return (
        problem.name == "pitzdaily"
        and problem.variables.names == coordinates
        and problem.objectives == [Objective("zeta", "minimise")]
        and not problem.subject_to
    )
