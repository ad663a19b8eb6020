"""A solver's state as one vector: read from a solved case, and written as another's start.

Only what the solver itself works out is carried over. The boundary conditions, and any field that
the solver leaves alone, stay as the design made them.
"""

import math
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from foamwright_service.casekit import Field, dictionary, foamfile
from foamwright_service.casekit.foamfile import Reals
from foamwright_service.fast.parts import Part, topology_of

PRESSURES = ("p", "p_rgh")
ENERGIES = ("h", "e", "T")
# For these conditions `value` is a result. For others, such as fixedValue, it is the condition.
_VALUE_IS_A_RESULT = re.compile(
    r"calculated|processor\w*|[\w:]*WallFunction|inletOutlet\w*|outletInlet|freestream\w*"
    r"|total(Pressure|Temperature)|prgh\w*Pressure|fixedFluxPressure|pressureInlet\w*Velocity"
    r"|flowRateInletVelocity|turbulent(Intensity|MixingLength)\w*Inlet"
    r"|externalWallHeatFluxTemperature|compressible::turbulentTemperature\w*"
)
_NEIGHBOURS = 4


class Block(BaseModel, frozen=True):
    """The values of one field, in the cells of one part or on one of its patches."""

    part: str
    field: str
    patch: str = ""
    is_gradient: bool = False  # the patch's `gradient`, and not its `value`
    shape: tuple[int, ...]


class Layout(BaseModel, frozen=True):
    """Where each block lies in the vector."""

    topology: str
    blocks: list[Block]
    # The text, without values, of each field that a case lacks until it has been solved.
    blanks: dict[str, str]

    def spans(self) -> Iterator[tuple[Block, slice]]:
        start = 0
        for block in self.blocks:
            end = start + math.prod(block.shape)
            yield block, slice(start, end)
            start = end

    def split(self, values: NDArray[Any]) -> Iterator[tuple[Block, NDArray[Any]]]:
        """Views of the vector."""
        return ((block, values[span].reshape(block.shape)) for block, span in self.spans())


@dataclass(frozen=True)
class Flow:
    layout: Layout
    values: Reals
    centres: Mapping[str, Reals]  # of each part's cells

    def write(self, parts: list[Part], only_cells: bool = False) -> None:
        """Makes it the start of a case. On another mesh, it is interpolated."""
        if only_cells or topology_of(parts) != self.layout.topology:
            for part in parts:
                _write_cells(part, self._cells_at(part.region, part.centres()))
            return
        values: dict[tuple[str, str], dict[str, Reals]] = {}
        gradients: dict[tuple[str, str], dict[str, Reals]] = {}
        for block, view in self.layout.split(self.values):
            given = gradients if block.is_gradient else values
            given.setdefault((block.part, block.field), {})[block.patch] = view
        folders = {part.name: part.start_folder for part in parts}
        for (part_name, name), patches in values.items():
            path = folders[part_name] / name
            internal = patches.pop("")
            blank = self.layout.blanks.get(f"{part_name}/{name}")
            field = Field(blank.encode("latin-1")) if blank else Field.read(path)
            results = patches.keys() if blank else _patches_with_results(field)
            slopes = gradients.get((part_name, name), {})
            field.write(path, internal, _only(patches, results), _only(slopes, results))

    def as_start(self) -> Callable[[list[Part], object], None]:
        """For a recipe that starts every design from this flow."""
        return lambda parts, _: self.write(parts)

    def values_like(self, other: "Flow") -> Reals:
        """Its values in the layout of a flow on another mesh. Only those in cells are its own."""
        values = other.values.copy()
        cells = {
            name: self._cells_at(name.partition("/")[2], centres)
            for name, centres in other.centres.items()
        }
        for block, view in other.layout.split(values):
            if not block.patch and block.field in cells[block.part]:
                view[:] = cells[block.part][block.field]
        return values

    def _cells_at(self, region: str, centres: Reals) -> dict[str, Reals]:
        """Each field, weighted by inverse squared distance between the nearest cells (Shepard)."""
        from scipy.spatial import KDTree  # only a problem whose mesh changes pays for the import

        names = [name for name in self.centres if name.partition("/")[2] == region]
        known = np.concatenate([self.centres[name] for name in names])
        tree = KDTree(known, balanced_tree=False)
        gaps, nearest = tree.query(centres, range(1, min(_NEIGHBOURS, len(known)) + 1))
        weights = 1 / (gaps + 1e-12 * np.ptp(known)) ** 2
        weights /= weights.sum(axis=1, keepdims=True)
        pieces: dict[str, list[Reals]] = {}
        for block, values in self.layout.split(self.values):
            is_blank = f"{block.part}/{block.field}" in self.layout.blanks
            if block.part in names and not (block.patch or is_blank or block.field == "phi"):
                pieces.setdefault(block.field, []).append(values)
        return {
            name: np.einsum("ck,ck...->c...", weights, np.concatenate(values)[nearest])
            for name, values in pieces.items()
        }


def _only(patches: Mapping[str, Reals], names: Collection[str]) -> dict[str, Reals]:
    return {name: values for name, values in patches.items() if name in names}


def read_flow(parts: list[Part], equations: Collection[str], like: Flow | None) -> Flow | None:
    """What the solver wrote, if it wrote. On the mesh of `like`, it takes that flow's layout."""
    blocks: dict[Block, Reals] = {}
    blanks = {}
    for part in parts:
        solved = part.solved_folder
        if solved is None:
            return None
        for name in _solved_fields(equations):
            has_start = foamfile.find(part.start_folder / name)
            if not (foamfile.find(solved / name) and (has_start or name in ("phi", "rho"))):
                continue
            field = Field.read(solved / name)
            if name in ("phi", "rho") and not _is_solved_with_pressure(part, equations):
                continue
            blocks |= _blocks_of(part, name, field)
            if name in ("phi", "rho"):
                blanks[f"{part.name}/{name}"] = _blank(field, part)
    if not blocks:
        return None
    layout = Layout(topology=topology_of(parts), blocks=list(blocks), blanks=blanks)
    values = np.concatenate([np.ravel(each) for each in blocks.values()])
    if like and layout == like.layout:
        return Flow(like.layout, values, like.centres)
    return Flow(layout, values, {part.name: part.centres() for part in parts})


def field_of(equation: str) -> str:
    """The log names each component of a vector or a tensor: Ux, Rxy."""
    return re.sub(r"^(U\w*?|R|sigma)[xyz]{1,2}$", r"\1", equation)


def _solved_fields(equations: Collection[str]) -> list[str]:
    """Those that have an equation, and those that the solver derives from them."""
    names = {field_of(equation) for equation in equations}
    if names & set(ENERGIES):
        names = (names - set(ENERGIES)) | {"T"}
    if any(name not in (*PRESSURES, "T") and not name.startswith("U") for name in names):
        names |= {"nut", "alphat"}
    if names & set(PRESSURES):
        names |= {"p", "phi", "rho"}
    return sorted(names)


def _is_solved_with_pressure(part: Part, equations: Collection[str]) -> bool:
    """A solid region has no flow."""
    velocities = {field_of(equation) for equation in equations if equation.startswith("U")}
    return any(foamfile.find(part.start_folder / name) for name in velocities | {"U"})


def _blocks_of(part: Part, name: str, field: Field) -> dict[Block, Reals]:
    neighbour = part.labels("neighbour")
    cells = max(part.labels("owner").max(), neighbour.max(initial=0)) + 1
    internal = field.internal(len(neighbour) if field.is_on_faces else int(cells))
    blocks = {Block(part=part.name, field=name, shape=internal.shape): internal}
    for patch_name, patch in part.patches().items():
        found = {False: field.on_patch(patch_name, len(patch.faces))}
        # Without its gradient, a buoyant flow gets a kick at every wall in its first iteration.
        if dictionary.lookup(field.text, f"boundaryField/{patch_name}/type") == "fixedFluxPressure":
            found[True] = field.on_patch(patch_name, len(patch.faces), "gradient")
        for is_gradient, values in found.items():
            if values is not None and patch.type != "empty":
                block = Block(
                    part=part.name,
                    field=name,
                    patch=patch_name,
                    is_gradient=is_gradient,
                    shape=values.shape,
                )
                blocks[block] = values
    return blocks


def _blank(field: Field, part: Part) -> str:
    lines = [f"FoamFile {{ version 2.0; format ascii; class {field.kind}; }}"]
    for key in ("dimensions", "oriented"):
        value = dictionary.lookup(field.text, key)
        lines += [f"{key} {value};"] if value else []
    lines.append("boundaryField\n{")
    for name in part.patches():
        kind = dictionary.lookup(field.text, f"boundaryField/{name}/type")
        lines.append(f"    {name} {{ type {kind}; }}")
    return "\n".join([*lines, "}\n"])


def _patches_with_results(field: Field) -> set[str]:
    """Those that the file names itself, and not through a pattern, a group or another file."""
    boundary = dictionary.entries(field.text).get("boundaryField")
    patches = dictionary.entries(field.text, boundary) if boundary and boundary.is_block else {}
    found = set()
    for name, patch in patches.items():
        kind = dictionary.entries(field.text, patch).get("type") if patch.is_block else None
        if kind and _VALUE_IS_A_RESULT.fullmatch(kind.value(field.text)):
            found.add(name)
    return found


def _write_cells(part: Part, fields: Mapping[str, Reals]) -> None:
    """A face on the boundary takes the value of its cell."""
    owner = part.labels("owner")
    spans = {name: patch.span for name, patch in part.patches().items()}
    for name, values in fields.items():
        field = Field.read(part.start_folder / name)
        results = sorted(_patches_with_results(field) & spans.keys())
        on_patches = {patch: values[owner[spans[patch]]] for patch in results}
        field.write(part.start_folder / name, values, on_patches)
