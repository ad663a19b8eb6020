"""The engine on the test bed, and where it was measured."""

import numpy as np

from .cycle import Flight

# Eleven fan speeds each: at rest, in the climb and at cruise.
FLIGHT = Flight(
    altitude_m=np.repeat([0.0, 5000.0, 10668.0], 11),
    mach=np.repeat([0.0, 0.5, 0.8], 11),
    fan_speed=np.linspace([0.7, 0.75, 0.8], 1, 11).T.ravel(),
)

# The throats' sizes (see `cycle.gas_path`) that match the middle of the bounds at full speed, at
# rest, at sea level.
THROATS = np.array([4.8279, 0.81842, 3.3604, 48.954, 124.4])

# A worn engine: fouled compressors and eroded turbines. The targets are its measurements.
TRUTH = {
    "intake_recovery": 0.992,
    "fan_flow": 0.978,
    "fan_rise": 0.97,
    "fan_efficiency": 0.887,
    "fan_flow_exponent": 1.04,
    "fan_droop": 0.36,
    "booster_flow": 1.035,
    "booster_rise": 0.96,
    "booster_efficiency": 0.868,
    "handling_bleed": 0.19,
    "core_flow": 0.955,
    "core_rise": 1.04,
    "core_efficiency": 0.883,
    "core_flow_exponent": 3.17,
    "core_droop": 0.43,
    "cooling_bleed": 0.115,
    "burner_loss": 0.042,
    "burner_efficiency": 0.993,
    "offtake": 130.0,
    "hpt_flow": 1.045,
    "hpt_efficiency": 0.872,
    "lpt_flow": 1.025,
    "lpt_efficiency": 0.914,
    "duct_loss": 0.026,
    "hot_nozzle_area": 1.05,
    "cold_nozzle_area": 0.984,
    "thrust_coefficient": 0.987,
}
