"""A design's start field, as a weighted sum of flows that were solved while tuning.

The weights are those of kernel regression, k(x)ᵀ K⁻¹ (Rasmussen and Williams, *Gaussian Processes
for Machine Learning*, eq. 2.25). The kernel has a constant, a linear and a Gaussian term.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from foamwright_service.casekit.foamfile import Reals
from foamwright_service.fast.flow import Flow, Layout
from foamwright_service.fast.parts import Part

FILES = ("start.npz", "flows.npy")
_CONSTANT = 10.0


class Feature(BaseModel, frozen=True):
    """One input of the regression, from −1 to 1: a number, or whether a value is `option`."""

    name: str
    lower: float = 0.0
    upper: float = 1.0
    option: str | None = None

    def of(self, values: Mapping[str, Any]) -> float:
        value = values[self.name]
        number = float(value if self.option is None else spelt(value) == self.option)
        return 2 * (number - self.lower) / (self.upper - self.lower) - 1


def spelt(value: Any) -> str:
    return str(np.asarray(value).tolist())


class Kernel(BaseModel, frozen=True):
    relevance: list[float]  # of each feature; they add up to 1
    curvature: float  # the weight of the Gaussian term
    length: float

    def between(self, first: Reals, second: Reals) -> Reals:
        """From (m, features) and (n, features) to (m, n)."""
        scale = np.sqrt(self.relevance)
        first = first * scale
        second = second * scale
        squares = ((first[:, None] - second) ** 2).sum(axis=2)
        gaussian = np.exp(-squares / (2 * self.length**2))
        return np.asarray(_CONSTANT + first @ second.T + self.curvature * gaussian)


class _Header(BaseModel):
    layout: Layout
    features: list[Feature]
    kernel: Kernel
    only_cells: bool


@dataclass(frozen=True)
class StartModel:
    base: Flow  # of the baseline
    features: list[Feature]
    kernel: Kernel
    inputs: Reals  # (designs, features)
    inverse: Reals  # K⁻¹
    changes: NDArray[np.float32]  # (designs, values): each design's flow less the baseline's
    floor: NDArray[np.float32]  # (values,): keeps a field such as k above zero
    only_cells: bool  # some of the flows were interpolated from another mesh

    def write(self, parts: list[Part], values: Mapping[str, Any]) -> None:
        design = np.array([[feature.of(values) for feature in self.features]])
        weights = self.kernel.between(design, self.inputs)[0] @ self.inverse
        # Not a matrix product, whose last bits would depend on the number of threads.
        change = np.einsum("d,dv->v", weights.astype(np.float32), self.changes)
        predicted = np.maximum(self.base.values + change, self.floor)
        Flow(self.base.layout, predicted, self.base.centres).write(parts, self.only_cells)

    def save(self, folder: Path) -> None:
        header = _Header(
            layout=self.base.layout,
            features=self.features,
            kernel=self.kernel,
            only_cells=self.only_cells,
        )
        np.savez(
            folder / FILES[0],
            header=np.frombuffer(header.model_dump_json().encode(), np.uint8),
            base=self.base.values,
            centres=np.concatenate(list(self.base.centres.values())),
            inputs=self.inputs,
            inverse=self.inverse,
            floor=self.floor,
        )
        np.save(folder / FILES[1], self.changes)

    @classmethod
    def load(cls, folder: Path) -> Self:
        """The flows are mapped into memory, so the workers of one machine share them."""
        with np.load(folder / FILES[0]) as file:
            saved = dict(file)
        header = _Header.model_validate_json(saved["header"].tobytes())
        counts = {
            block.part: block.shape[0]
            for block in header.layout.blocks
            if not block.patch and block.field != "phi" and all(block.shape)
        }
        pieces = np.split(saved["centres"], np.cumsum(list(counts.values()))[:-1])
        return cls(
            Flow(header.layout, saved["base"], dict(zip(counts, pieces, strict=True))),
            header.features,
            header.kernel,
            saved["inputs"],
            saved["inverse"],
            np.load(folder / FILES[1], mmap_mode="r"),
            saved["floor"],
            header.only_cells,
        )
