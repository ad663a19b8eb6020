"""Standard test problems with limits or with several objectives.

Each function gives its objectives, to be minimised, and its margins, which hold at 0 or more. The
margins are in the units of the usual statement of the problem, so their scales differ widely.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from foamwright_optimisers.space import Floats, Space

Outputs = tuple[Sequence[float], Sequence[float]]


@dataclass(frozen=True)
class DesignProblem:
    function: Callable[[Floats], Outputs]
    space: Space
    #: With one objective, the best known value.
    best: float | None = None
    #: With several, the point from which the hypervolume is measured.
    reference: tuple[float, ...] = ()


def pressure_vessel(x: Floats) -> Outputs:
    """The cost of a cylinder with round heads that holds 750 cubic feet, in inches."""
    shell, head, radius, length = x
    cost = (
        0.6224 * shell * radius * length
        + 1.7781 * head * radius**2
        + 3.1661 * shell**2 * length
        + 19.84 * shell**2 * radius
    )
    volume = np.pi * radius**2 * length + 4 / 3 * np.pi * radius**3
    return [cost], [shell - 0.0193 * radius, head - 0.00954 * radius, volume - 1_296_000]


def plate_vessel(x: Floats) -> Outputs:
    """The pressure vessel, of plate that comes in sixteenths of an inch."""
    return pressure_vessel(x * [1 / 16, 1 / 16, 1, 1])


def welded_beam(x: Floats) -> Outputs:
    """The cost of a cantilever welded to a wall, with a load on its tip, in inches and pounds."""
    weld, weld_length, height, width = x
    load, overhang, young_modulus, shear_modulus = 6000, 14, 30e6, 12e6
    cost = 1.10471 * weld**2 * weld_length + 0.04811 * height * width * (overhang + weld_length)

    half_depth = (weld + height) / 2
    arm = np.hypot(weld_length / 2, half_depth)
    polar_moment = 2 * np.sqrt(2) * weld * weld_length * (weld_length**2 / 12 + half_depth**2)
    direct = load / (np.sqrt(2) * weld * weld_length)
    torsional = load * (overhang + weld_length / 2) * arm / polar_moment
    shear = np.sqrt(direct**2 + direct * torsional * weld_length / arm + torsional**2)

    bending = 6 * load * overhang / (width * height**2)
    deflection = 4 * load * overhang**3 / (young_modulus * height**3 * width)
    buckling_load = 4.013 * young_modulus * height * width**3 / (6 * overhang**2)
    buckling_load *= 1 - height / (2 * overhang) * np.sqrt(young_modulus / (4 * shear_modulus))
    return [cost], [
        13_600 - shear,
        30_000 - bending,
        width - weld,
        5 - 0.10471 * weld**2 - 0.04811 * height * width * (overhang + weld_length),
        weld - 0.125,
        0.25 - deflection,
        buckling_load - load,
    ]


def speed_reducer(x: Floats) -> Outputs:
    """The weight of a gearbox with two shafts."""
    face, module, teeth, length1, length2, diameter1, diameter2 = x
    weight = (
        0.7854 * face * module**2 * (3.3333 * teeth**2 + 14.9334 * teeth - 43.0934)
        - 1.508 * face * (diameter1**2 + diameter2**2)
        + 7.4777 * (diameter1**3 + diameter2**3)
        + 0.7854 * (length1 * diameter1**2 + length2 * diameter2**2)
    )
    pinion = module * teeth
    shares_of_limits = [
        27 / (face * module * pinion),
        397.5 / (face * pinion**2),
        1.93 * length1**3 / (pinion * diameter1**4),
        1.93 * length2**3 / (pinion * diameter2**4),
        np.sqrt((745 * length1 / pinion) ** 2 + 16.9e6) / (110 * diameter1**3),
        np.sqrt((745 * length2 / pinion) ** 2 + 157.5e6) / (85 * diameter2**3),
        pinion / 40,
        5 * module / face,
        face / (12 * module),
        (1.5 * diameter1 + 1.9) / length1,
        (1.1 * diameter2 + 1.9) / length2,
    ]
    return [weight], [1 - share for share in shares_of_limits]


def branin_currin(x: Floats) -> Outputs:
    """Branin's function against Currin's exponential, on the unit square."""
    u = 15 * x[0] - 5
    valley = 15 * x[1] - 5.1 * u**2 / (4 * np.pi**2) + 5 * u / np.pi - 6
    branin = valley**2 + 10 * (1 - 1 / (8 * np.pi)) * np.cos(u) + 10
    ratio = np.polyval([2300, 1900, 2092, 60], x[0]) / np.polyval([100, 500, 4, 20], x[0])
    return [branin, -np.expm1(-0.5 / max(x[1], 1e-9)) * ratio], []


def zdt1(x: Floats) -> Outputs:
    """A convex front, on which every variable but the first is 0."""
    distance = 1 + 9 * x[1:].mean()
    return [x[0], distance * (1 - np.sqrt(x[0] / distance))], []


def dtlz2(x: Floats) -> Outputs:
    """Three objectives. The front is an eighth of the unit sphere."""
    radius = 1 + np.sum((x[2:] - 0.5) ** 2)
    latitude, longitude = x[:2] * np.pi / 2
    across = radius * np.cos(latitude)
    return [across * np.cos(longitude), across * np.sin(longitude), radius * np.sin(latitude)], []


def osy(x: Floats) -> Outputs:
    """Osyczka and Kundu's problem, whose front runs along its limits in five pieces."""
    distance = np.dot([25, 1, 1, 1, 1], (x[:5] - [2, 2, 1, 4, 1]) ** 2)
    return [-distance, float(x @ x)], [
        x[0] + x[1] - 2,
        6 - x[0] - x[1],
        2 + x[0] - x[1],
        2 - x[0] + 3 * x[1],
        4 - (x[2] - 3) ** 2 - x[3],
        (x[4] - 3) ** 2 + x[5] - 4,
    ]


_REAL, _WHOLE = "continuous", "integer"

DESIGN_PROBLEMS = {
    "pressure-vessel": DesignProblem(
        pressure_vessel,
        Space([0.0625, 0.0625, 10, 10], [6.1875, 6.1875, 200, 200], limits=3),
        best=5885.3328,
    ),
    "plate-vessel": DesignProblem(
        plate_vessel,
        Space([1, 1, 10, 10], [99, 99, 200, 200], [_WHOLE, _WHOLE, _REAL, _REAL], limits=3),
        best=6059.7143,
    ),
    "welded-beam": DesignProblem(
        welded_beam, Space([0.1, 0.1, 0.1, 0.1], [2, 10, 10, 2], limits=7), best=1.724852
    ),
    "speed-reducer": DesignProblem(
        speed_reducer,
        Space(
            [2.6, 0.7, 17, 7.3, 7.3, 2.9, 5.0],
            [3.6, 0.8, 28, 8.3, 8.3, 3.9, 5.5],
            [_REAL, _REAL, _WHOLE, _REAL, _REAL, _REAL, _REAL],
            limits=11,
        ),
        best=2994.4711,
    ),
    "branin-currin": DesignProblem(
        branin_currin, Space([0, 0], [1, 1], objectives=2), reference=(18, 6)
    ),
    "zdt1": DesignProblem(zdt1, Space([0] * 6, [1] * 6, objectives=2), reference=(1.1, 1.1)),
    "dtlz2": DesignProblem(dtlz2, Space([0] * 6, [1] * 6, objectives=3), reference=(1.1, 1.1, 1.1)),
    "osy": DesignProblem(
        osy,
        Space([0, 0, 1, 0, 1, 0], [10, 10, 5, 6, 5, 10], objectives=2, limits=6),
        reference=(0, 80),
    ),
}
