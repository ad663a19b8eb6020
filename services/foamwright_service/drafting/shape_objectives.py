"""An objective that suits a shape: the drag of a body, or what a duct costs its flow."""

import json
import re

import numpy as np

from foamwright_service.casekit import Case
from foamwright_service.casekit.foamfile import Reals
from foamwright_service.drafting import outputs, variable
from foamwright_service.drafting.draft import Draft, Table
from foamwright_service.drafting.inspected import InspectedCase
from foamwright_service.shapes.boundary import Boundary, flattened
from foamwright_service.shapes.shape import Shape

_LIBRARY = "libs (fieldFunctionObjects);"
# Conditions on the velocity that let nothing through, and those that set how much comes in.
_SHUT = re.compile(r"(?i).*slip|.*wall.*|symmetry.*")
_DRIVING = re.compile(r"(?i)(?!pressure|outlet).*(fixed|inlet(?!outlet)|mapped|SRFVelocity).*")
_AT_REST = re.compile(r"uniform \( ?0 0 0 ?\)")


def stream(case: InspectedCase, boundary: Boundary) -> Reals:
    """The unit vector along which the flow arrives, or else x."""
    inlets, _ = _openings(case, boundary)
    for vector in (_velocity(case), -boundary.areas_of(inlets[:1]).sum(axis=0)):
        if vector.any():
            return np.asarray(vector / np.linalg.norm(vector))
    return np.asarray(np.eye(3)[1 if boundary.flat == 0 else 0])


def add_objective(
    draft: Draft, case: InspectedCase, boundary: Boundary, patches: list[str], shape: Shape
) -> None:
    """`patches` are the shape's in the mesh, whose `boundary` this is."""
    inlets, outlets = _openings(case, boundary)
    writer = _Writer(draft, case)
    open_area, wall_area = (
        np.linalg.norm(boundary.areas_of(boundary.of_type(kind)), axis=1).sum()
        for kind in ("patch", "wall")
    )
    # A plate or a sheet encloses nothing, yet it may stand in an open stream.
    is_duct = shape.enclosure.kind == "duct" and wall_area > open_area
    if "U" not in case.field_names(case.regions[0]) and not inlets:
        outputs.add_outputs(draft, case)
    elif is_duct and inlets and outlets:
        writer.add_loss(inlets, outlets)
    elif is_duct and len(outlets) > 1:
        writer.add_flow_rate(outlets)
    else:
        writer.add_drag(patches, boundary, shape.gauge.axis)


class _Writer:
    def __init__(self, draft: Draft, case: InspectedCase) -> None:
        self._draft = draft
        self._case = case
        pressure = case.field_sources("p", case.regions[0])
        dimensions = pressure[0].content.get("dimensions") if pressure else None
        self._is_kinematic = bool(re.match(r"\[ ?0 2 -2", dimensions or ""))
        self._density = " rho rhoInf; rhoInf 1;" if self._is_kinematic else ""

    def add_loss(self, inlets: list[str], outlets: list[str]) -> None:
        total = f"type pressure; {_LIBRARY} mode total; result pTotal;"
        self._add("totalPressure", f"{total}\n    writeControl none;{self._density}")
        for name, patches in {"entering": inlets, "leaving": outlets}.items():
            mean = "operation weightedAverage; weightField phi; fields (pTotal);"
            self._draft.outputs[name] = self._over(name, patches, mean) | {"hidden": True}
        self._draft.outputs["loss"] = {
            "expression": "entering - leaving",
            "unit": "m²/s²" if self._is_kinematic else "Pa",
            "description": "The loss of total pressure",
        }
        self._draft.objective["minimise"] = "loss"

    def add_flow_rate(self, openings: list[str]) -> None:
        """Where pressures drive the flow, they also fix its loss."""
        crossing = self._over("crossing", openings, "operation sumMag; fields (phi);")
        self._draft.outputs["in_and_out"] = crossing | {"hidden": True}
        self._draft.outputs["flow_rate"] = "in_and_out / 2"
        self._draft.objective["maximise"] = "flow_rate"

    def add_drag(self, patches: list[str], boundary: Boundary, thickness_axis: int) -> None:
        entries = f"type forces; libs (forces); patches ({_words(patches)});"
        force = self._add("shapeForces", f"{entries}\n    CofR (0 0 0);{self._density}")
        self._draft.outputs["force"] = force | {
            "file": "force.dat",
            "column": "total",
            "hidden": True,
        }
        unit = "N/(kg/m³)" if self._is_kinematic else "N"
        along = stream(self._case, boundary)
        self._draft.outputs["drag"] = {"expression": _component(along), "unit": unit}
        self._draft.objective["minimise"] = "drag"

        across = flattened(np.eye(3)[thickness_axis] - along[thickness_axis] * along, boundary.flat)
        speed = np.linalg.norm(_velocity(self._case))
        if np.linalg.norm(across) > 0.5 and speed and not boundary.wedge:
            # A lift near 0 cannot settle to a share of itself, so it gets a share of ½U²A.
            plan = abs(boundary.areas_of(boundary.named(patches))[:, thickness_axis]).sum() / 2
            self._draft.outputs["lift"] = {
                "expression": _component(across / np.linalg.norm(across)),
                "unit": unit,
                "absolute": float(f"{1e-3 * speed**2 * plan / 2:.1g}"),
            }

    def _over(self, name: str, patches: list[str], operation: str) -> Table:
        where = f"name {patches[0]};" + (f" names ({_words(patches)});" if patches[1:] else "")
        entries = f"type surfaceFieldValue; {_LIBRARY} regionType patch; {where}"
        return self._add(name, f"{entries}\n    {operation} writePrecision 12;")

    def _add(self, name: str, entries: str) -> Table:
        """A transient flow is judged by its mean over the later half of the run."""
        output = outputs.add_function(self._draft, self._case, name, entries, self._case.regions[0])
        end = self._case.controls.end_time()
        if self._case.is_transient and end:
            start = max(Case(self._case.solver.case).times, default=0)
            output |= {"over": "mean", "start": (start + end) / 2}
        return output


def _velocity(case: InspectedCase) -> Reals:
    """What the case gives at a boundary, or else 0."""
    for quantity in variable.quantities(case):
        if quantity.name in ("speed", "Ubar") and len(quantity.value) == 3:
            return np.array(quantity.value)
    return np.zeros(3)


def _openings(case: InspectedCase, boundary: Boundary) -> tuple[list[str], list[str]]:
    """The patches on which the inflow is given, and the other open ones."""
    region = case.regions[0]
    inlets: list[str] = []
    outlets: list[str] = []
    for source in (case.field_sources("U", region) or case.field_sources("Urel", region))[:1]:
        for key, names in source.patches_by_entry(case.patches(region) or {}).items():
            kind = source.get(f"boundaryField/{key}/type") or ""
            is_at_rest = _AT_REST.fullmatch(source.get(f"boundaryField/{key}/value") or "")
            if not (_SHUT.fullmatch(kind) or (kind == "fixedValue" and is_at_rest)):
                chosen = inlets if _DRIVING.fullmatch(kind) else outlets
                chosen += [
                    name for name in names if name in boundary.of_type("patch", "mappedPatch")
                ]
    return inlets, outlets


def _component(direction: Reals) -> str:
    return f"sum(force * [{', '.join(f'{part + 0:.9g}' for part in direction.round(9))}])"


def _words(patches: list[str]) -> str:
    """OpenFOAM takes a quoted name as a regular expression."""
    return " ".join(name if re.fullmatch(r"[\w-]+", name) else json.dumps(name) for name in patches)
