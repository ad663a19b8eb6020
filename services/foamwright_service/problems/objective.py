"""The one number that an optimiser sees."""

from collections.abc import Sequence

import numpy as np

from foamwright_service.errors import ProblemError
from foamwright_service.problems.fidelity import Fidelity, Values
from foamwright_service.problems.spec import OperatingPoint
from foamwright_service.problems.toml_file import FILE_NAME


def value(fidelity: Fidelity, points: Sequence[OperatingPoint], known: Sequence[Values]) -> float:
    """`known` holds the outputs at each operating point, or of the only run."""
    if fidelity.objective:
        result = np.asarray(fidelity.compute(fidelity.objective, known[0]), float)
        if result.size != 1:
            raise ProblemError(
                f"the objective has {result.size} values, not one. Choose a `column` or "
                "`component` for its outputs, or reduce it, as in mean(…).",
                FILE_NAME,
            )
        return float(result.item())
    # The relative RMS error of Tong et al., over every measurement at every point.
    errors = []
    for point, outputs in zip(points, known, strict=True):
        for name, target in point.targets.items():
            if (size := np.size(outputs[name])) != np.size(target):
                message = f"{name} has {size} values, but its target has {np.size(target)}."
                raise ProblemError(message, FILE_NAME)
            errors.append(np.ravel(outputs[name]) / np.ravel(target) - 1)
    return float(np.sqrt(np.mean(np.concatenate(errors) ** 2)))
