"""Analytic component maps. Speeds and flows are corrected, and relative to the design point."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Gas:
    cp: float  # J/(kg K)
    gamma: float

    @property
    def power(self) -> float:
        """The exponent from a pressure ratio to its isentropic temperature ratio."""
        return (self.gamma - 1) / self.gamma


AIR = Gas(1005.0, 1.4)
BURNT = Gas(1148.0, 4 / 3)


@dataclass(frozen=True)
class Compressor:
    """`beta` runs along a speed line: 0 at design, −1 at the surge line, upwards to choke.

    The pressure rise peaks at the surge line. A compressor asked for more has no operating
    point, which is the usual reason why an engine cannot be matched.
    """

    pressure_ratio: float
    surge_margin: float  # the peak's excess over the design rise, as a share of it
    flow_range: float  # the share by which the flow grows towards choke
    rise_exponent: float

    def flow(self, speed: Floats, beta: Floats, exponent: Floats | float) -> Floats:
        return np.asarray(speed**exponent * (1 + self.flow_range * np.tanh(beta)))

    def ratios(
        self, speed: Floats, beta: Floats, rise: Floats, efficiency: Floats, droop: Floats | float
    ) -> tuple[Floats, Floats]:
        """Of total pressure and temperature. `droop` is how fast efficiency falls with speed."""
        line = speed**self.rise_exponent * (1 - self.surge_margin * beta * (2 + beta))
        pressure = 1 + rise * (self.pressure_ratio - 1) * line
        polytropic = efficiency * (1 - 0.015 * beta**2 - droop * (1 - speed) ** 2)
        return pressure, pressure ** (AIR.power / polytropic)


def turbine_expansion(cooling: Floats, loading: Floats, efficiency: Floats) -> Floats:
    """Exit over entry pressure, given that ratio of temperatures and the relative Δh/N²."""
    polytropic = efficiency * (1 - 0.25 * (1 - loading**-0.5) ** 2)
    return np.asarray(cooling ** (1 / (BURNT.power * polytropic)))


def turbine_flow(expansion: Floats) -> Floats:
    """Stodola's ellipse."""
    return np.sqrt(1 - expansion**2)


def nozzle(gas: Gas, ratio: Floats, temperature: Floats) -> tuple[Floats, Floats]:
    """A convergent nozzle's flow function and ideal jet speed, at total over ambient pressure.

    The flow turns negative below a ratio of 1, so that an iteration can find its way back.
    """
    throat = np.maximum(1 / ratio, (2 / (gas.gamma + 1)) ** (1 / gas.power))
    drop = 1 - throat**gas.power
    flow = throat ** (1 / gas.gamma) * np.copysign(np.sqrt(np.abs(drop)), drop)
    return flow, np.sqrt(2 * gas.cp * temperature * np.abs(1 - ratio**-gas.power))
