"""What `[shapes]` add to a problem: variables, outputs, and limits that are known without a run."""

import functools
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from foamwright_service.errors import ProblemError
from foamwright_service.shapes.spec import AXES, MEASURES, ShapeSpec

if TYPE_CHECKING:
    from foamwright_service.shapes.deformation import Deformation
    from foamwright_service.shapes.geometries import Source


def variables_of(name: str, spec: ShapeSpec) -> dict[str, dict[str, Any]]:
    """As they would stand under `[variables]`."""
    tables = {}
    for variable, control in spec.controls(name).items():
        axis = AXES[control.axis]
        lower, upper = spec.range_along(control.axis)
        point = ", ".join(str(index + 1) for index in control.point)
        description = f"How far control point ({point}) of {name} moves in {axis}"
        tables[variable] = {"lower": lower, "upper": upper, "description": description}
        if not spec.surface:  # a surface file may be in any unit
            tables[variable]["unit"] = "m"
    return tables


def outputs_of(name: str, spec: ShapeSpec) -> dict[str, dict[str, Any]]:
    """As they would stand under `[outputs]`."""
    return {
        f"{name}_{measure}": {"unit": "" if spec.surface else unit, "description": description}
        for measure, (unit, description) in MEASURES.items()
    }


class Shapes:
    """A problem's shapes. Their machinery needs SciPy, so it is loaded only when it is used."""

    def __init__(self, specs: Mapping[str, ShapeSpec], snapshot: Path) -> None:
        self._specs = specs
        self._snapshot = snapshot
        self.variables = [key for name, spec in specs.items() for key in spec.controls(name)]
        self.moves_surfaces = any(spec.surface for spec in specs.values())
        self.outputs = [key for name, spec in specs.items() for key in outputs_of(name, spec)]

    @functools.cached_property
    def sources(self) -> list["Source"]:
        from foamwright_service.shapes import geometries

        return geometries.sources(self._specs, self._snapshot)

    def deformation(self, values: Mapping[str, Any], root: Path) -> "Deformation | None":
        if not self._specs:
            return None
        from foamwright_service.shapes.deformation import Deformation

        return Deformation(self.sources, values, root)

    def measure(self, values: Mapping[str, Any], wanted: set[str]) -> dict[str, float]:
        """Those of their outputs that are `wanted`, from the saved baselines."""
        outputs: dict[str, float] = {}
        for source in self.sources:
            names = wanted & {f"{name}_{each}" for name in source.specs for each in MEASURES}
            if names and not source.saved:
                raise ProblemError(
                    f"no such file, and the limit on {min(names)} needs it. Run "
                    "`foamwright shapes` on the problem's folder.",
                    source.baseline_file,
                )
            if names and source.saved:
                outputs |= source.saved.measure(values, names)
        return outputs
