"""The table `[shapes.NAME]`, and the variables and outputs that it adds to a problem."""

import fnmatch
import itertools
import math
from pathlib import PurePosixPath
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

AXES = "xyz"
MOST_CONTROL_POINTS = 3000
BASELINE_FOLDER = "baseline"
_USUAL_MARGIN = 0.2  # of the box's size

# Each shape has these outputs, as NAME_volume and so on: their units and descriptions.
MEASURES = {
    "volume": ("m³", "The volume of the body, or of the fluid in a duct"),
    "area": ("m²", "The area of the section in 2-D, or else of the surface"),
    "min_thickness": ("m", "The least thickness of the body, or width of the duct"),
    "max_thickness": ("m", "The greatest thickness of the body, or width of the duct"),
}


def is_surface_file(name: str) -> bool:
    return name.removesuffix(".gz").lower().endswith((".stl", ".stlb", ".obj"))


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _either_way(value: Any) -> Any:
    return (-abs(value), abs(value)) if isinstance(value, int | float) else value


def _on_every_axis(value: Any) -> Any:
    return [value] * 3 if isinstance(value, int | float) else value


Axis = Literal["x", "y", "z"]
Vector = tuple[float, float, float]
Count = Annotated[int, Field(ge=1)]
Names = Annotated[list[str], BeforeValidator(_listed)]


class Control(NamedTuple):
    """What one variable moves."""

    point: tuple[int, ...]  # counted from 0 along x, y and z
    axis: int


class ShapeSpec(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    patches: Names = []
    surface: str | None = None
    box: tuple[Vector, Vector]
    margin: Annotated[Vector, BeforeValidator(_on_every_axis)] | None = None
    points: tuple[Count, Count, Count]
    degree: int = Field(default=3, ge=1, le=5)
    move: dict[Axis, Annotated[tuple[float, float], BeforeValidator(_either_way)]]
    symmetry: Annotated[list[Axis], BeforeValidator(_listed)] = []
    held: Names = []
    fixed: Names | None = None
    fade: float | None = Field(default=None, gt=0)
    kind: Literal["body", "duct"] | None = None
    thickness_along: Axis | None = None

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if not self.patches and not self.surface:
            raise ValueError("give patches, the names of the walls that move, or a surface file")
        if self.surface:
            path = PurePosixPath(self.surface)
            if path.is_absolute() or ".." in path.parts or not is_surface_file(path.name):
                raise ValueError(
                    "surface is an STL or OBJ file inside the case, such as "
                    "constant/triSurface/body.stl"
                )
        for axis, low, high, margin in zip(AXES, *self.box, self.margins, strict=True):
            if low >= high:
                raise ValueError(f"box is [lowest corner, highest corner], but not in {axis}")
            if not 0 < 2 * margin < high - low:
                raise ValueError(f"the margin in {axis} must be above 0, and under half of the box")
        if math.prod(self.points) > MOST_CONTROL_POINTS:
            raise ValueError(f"a lattice has at most {MOST_CONTROL_POINTS:,} points")
        for axis, (lower, upper) in self.move.items():
            if not lower <= 0 <= upper or lower == upper:
                raise ValueError(f"the range in {axis} must hold 0, which is your own geometry")
        return self

    @property
    def baseline_file(self) -> str:
        """Where the problem's folder keeps the undeformed geometry."""
        name = self.surface.removesuffix(".gz").replace("/", "-") if self.surface else "mesh"
        return f"{BASELINE_FOLDER}/{name}.npz"

    @property
    def margins(self) -> tuple[float, ...]:
        sizes = (high - low for low, high in zip(*self.box, strict=True))
        return self.margin or tuple(_USUAL_MARGIN * size for size in sizes)

    def range_along(self, axis: int) -> tuple[float, float]:
        return next(span for name, span in self.move.items() if name == AXES[axis])

    def controls(self, shape: str) -> dict[str, Control]:
        """By the name of each variable, such as wall_y_3_1: the direction, then the point's number
        along each axis that has several. Raises ValueError if `held` is wrong."""
        found = {}
        for direction in sorted(self.move):
            for point in itertools.product(*map(range, self.points)):
                control = Control(point, AXES.index(direction))
                if not self._follows_its_mirror(control):
                    counted = zip(point, self.points, strict=True)
                    numbers = [str(index + 1) for index, count in counted if count > 1]
                    found["_".join([shape, direction, *numbers])] = control
        held = set()
        for pattern in self.held:
            matches = fnmatch.filter(found, pattern)
            if not matches:
                raise ValueError(f"held names {pattern}, but the variables are {_some(found)}")
            held.update(matches)
        if len(held) == len(found):
            raise ValueError("no control point is left free to move")
        return {name: control for name, control in found.items() if name not in held}

    def _follows_its_mirror(self, control: Control) -> bool:
        """The variables are on the low side. A point on the mirror cannot leave it."""
        for axis in map(AXES.index, self.symmetry):
            opposite = self.points[axis] - 1 - control.point[axis]
            if control.point[axis] > opposite:
                return True
            if control.point[axis] == opposite and control.axis == axis:
                return True
        return False


def _some(names: dict[str, Control]) -> str:
    return ", ".join(itertools.islice(names, 6)) + (", …" if len(names) > 6 else "")
