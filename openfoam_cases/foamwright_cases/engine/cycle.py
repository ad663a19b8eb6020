"""The gas path of a twin-spool turbofan with separate jets.

Stations: 2 fan face, 13 bypass duct, 25 booster exit, 3 compressor exit, 4 burner exit,
45 between the turbines, 5 turbine exit, 18 cold nozzle. Pressures p (kPa) and temperatures t (K)
are totals, and w is a mass flow (kg/s).
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from .maps import AIR, BURNT, Compressor, Floats, nozzle, turbine_expansion, turbine_flow

FAN = Compressor(pressure_ratio=1.7, surge_margin=0.25, flow_range=0.12, rise_exponent=2.1)
BOOSTER = Compressor(pressure_ratio=2.4, surge_margin=0.15, flow_range=0.10, rise_exponent=2.2)
CORE = Compressor(pressure_ratio=12.0, surge_margin=0.12, flow_range=0.04, rise_exponent=4.2)
_FAN_FLOW = 350.0  # kg/s
_CORE_FLOW = 60.0  # kg/s
_T0 = 288.15  # the standard atmosphere at sea level
_P0 = 101.325
_T25 = 381.6  # at the design point
_T4 = 1600.0
_HEATING_VALUE = 43.1e6  # J/kg


class Flight(NamedTuple):
    """One value for each operating point."""

    altitude_m: Floats
    mach: Floats
    fan_speed: Floats


def first_guess(flight: Flight) -> Floats:
    """The five unknowns, (5, points): three betas, the core's speed and the burner's heat."""
    speed = flight.fan_speed
    zero = np.zeros_like(speed)
    return np.array([zero, zero, zero, 0.6 + 0.4 * speed, speed])


def gas_path(
    x: Mapping[str, Floats], flight: Flight, unknowns: Floats
) -> tuple[list[Floats], dict[str, Floats]]:
    """What five throats can pass per unit size, over what reaches them; and the measurements.

    Each turbine gives exactly the power that its spool takes, so only the flows are left to match.
    """
    fan_beta, booster_beta, core_beta, core_speed, heat = unknowns
    speed = flight.fan_speed
    # The standard atmosphere, then the isentropic rise in the intake.
    t0 = _T0 - 0.0065 * flight.altitude_m
    p0 = _P0 * (t0 / _T0) ** 5.256
    t2 = t0 * (1 + 0.2 * flight.mach**2)
    p2 = p0 * (t2 / t0) ** 3.5 * x["intake_recovery"]
    density = p2 / _P0 * np.sqrt(_T0 / t2)

    w2 = _FAN_FLOW * density * x["fan_flow"] * FAN.flow(speed, fan_beta, x["fan_flow_exponent"])
    p, t = FAN.ratios(speed, fan_beta, x["fan_rise"], x["fan_efficiency"], x["fan_droop"])
    p13 = p2 * p
    t13 = t2 * t

    w25 = _CORE_FLOW * density * x["booster_flow"] * BOOSTER.flow(speed, booster_beta, 1.7)
    p, t = BOOSTER.ratios(speed, booster_beta, x["booster_rise"], x["booster_efficiency"], 0.3)
    p25 = p2 * p
    t25 = t2 * t
    w3 = w25 * (1 - x["handling_bleed"] * (1 - speed))  # a valve spills into the bypass duct

    core_flow = x["core_flow"] * CORE.flow(core_speed, core_beta, x["core_flow_exponent"])
    p, t = CORE.ratios(core_speed, core_beta, x["core_rise"], x["core_efficiency"], x["core_droop"])
    p3 = p25 * p
    t3 = t25 * t

    p4 = p3 * (1 - x["burner_loss"])
    t4 = heat * _T4 * t2 / _T0
    burning = w3 * (1 - x["cooling_bleed"])
    released = x["burner_efficiency"] * _HEATING_VALUE - BURNT.cp * (t4 - _T0)
    fuel = burning * (BURNT.cp * (t4 - _T0) - AIR.cp * (t3 - _T0)) / released
    w4 = burning + fuel
    w5 = w3 + fuel

    drop = (w3 * AIR.cp * (t3 - t25) + 1e3 * x["offtake"]) / (w4 * BURNT.cp)
    loading = drop / 420 / (core_speed**2 * t25 / _T25)
    high = turbine_expansion(1 - drop / t4, loading, x["hpt_efficiency"])
    p45 = p4 * high
    t45 = (w4 * (t4 - drop) + (w5 - w4) * t3 * AIR.cp / BURNT.cp) / w5

    drop = AIR.cp * ((w2 - w25) * (t13 - t2) + w25 * (t25 - t2)) / (w5 * BURNT.cp)
    low = turbine_expansion(1 - drop / t45, drop / 300 / (speed**2 * t2 / _T0), x["lpt_efficiency"])
    p5 = p45 * low
    t5 = t45 - drop

    w18 = w2 - w3
    p18 = p13 * (1 - x["duct_loss"])
    t18 = ((w2 - w25) * t13 + (w25 - w3) * t25) / w18
    cold_flow, cold_jet = nozzle(AIR, p18 / p0, t18)
    hot_flow, hot_jet = nozzle(BURNT, p5 / p0, t5)
    ram_drag = w2 * flight.mach * np.sqrt(401.9 * t0)

    flows = [
        p25 * core_flow / (w3 * np.sqrt(t25)),
        p4 * x["hpt_flow"] * turbine_flow(high) / (w4 * np.sqrt(t4)),
        p45 * x["lpt_flow"] * turbine_flow(low) / (w5 * np.sqrt(t45)),
        p5 * x["hot_nozzle_area"] * hot_flow / (w5 * np.sqrt(t5)),
        p18 * x["cold_nozzle_area"] * cold_flow / (w18 * np.sqrt(t18)),
    ]
    return flows, {
        "thrust": x["thrust_coefficient"] * (w18 * cold_jet + w5 * hot_jet) - ram_drag,
        "fuel_flow": fuel,
        "core_speed": core_speed * np.sqrt(t25 / _T25),
        "air_flow": w2,
        "bypass_ratio": w18 / w3,
        "p13": p13,
        "t13": t13,
        "p25": p25,
        "t25": t25,
        "p3": p3,
        "t3": t3,
        "p45": p45,
        "t45": t45,
        "p5": p5,
        "t5": t5,
    }
