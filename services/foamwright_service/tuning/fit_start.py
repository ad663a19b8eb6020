"""Fits the start model to solved flows."""

import itertools
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from foamwright_service.casekit.foamfile import Reals
from foamwright_service.fast.flow import Flow
from foamwright_service.fast.start import Feature, Kernel, StartModel

MAX_BYTES = 1e9
_NUGGET = 1e-6
_CURVATURES = (0.01, 0.1, 1.0, 10.0)
_LENGTHS = (0.5, 1.0, 2.0, 4.0)
_POSITIVE = ("k", "epsilon", "omega", "nut", "nuTilda", "alphat", "T", "rho", "v2", "ReThetat")
_FLOOR_SHARE = 0.5  # of the least value that any solved design has in the cell


class Flows:
    """The flows so far, in the layout of the baseline's."""

    def __init__(self, base: Flow, features: list[Feature], values: Mapping[str, Any]) -> None:
        self._base = base
        self._features = features
        self._inputs: list[list[float]] = []
        self._changes: list[NDArray[np.float32]] = []
        self._least = base.values
        self._only_cells = False
        self.add(base, values)

    def __len__(self) -> int:
        return len(self._inputs)

    @property
    def is_full(self) -> bool:
        return len(self) > 1 and (len(self) + 1) * self._changes[0].nbytes > MAX_BYTES

    def add(self, flow: Flow, values: Mapping[str, Any]) -> None:
        solved = flow.values
        if flow.layout != self._base.layout:
            solved = flow.values_like(self._base)
            self._only_cells = True
        self._inputs.append([feature.of(values) for feature in self._features])
        self._changes.append((solved - self._base.values).astype(np.float32))
        self._least = np.minimum(self._least, solved)

    def model(self) -> StartModel:
        inputs = np.array(self._inputs)
        changes = np.array(self._changes)
        kernel = _best_kernel(inputs, self._gram(changes))
        floor = np.full(changes.shape[1], -np.inf, np.float32)
        layout = self._base.layout
        for (block, view), (_, least) in zip(
            layout.split(floor), layout.split(self._least), strict=True
        ):
            if block.field in _POSITIVE:
                view[:] = np.minimum(least, _FLOOR_SHARE * least)
        inverse = _inverse(kernel, inputs)
        return StartModel(
            self._base, self._features, kernel, inputs, inverse, changes, floor, self._only_cells
        )

    def _gram(self, changes: NDArray[np.float32]) -> Reals:
        """The inner products of the designs' changes, with each field given the same weight."""
        gram = np.zeros((len(changes), len(changes)))
        for block, columns in self._base.layout.spans():
            if not block.patch:
                cells = changes[:, columns][:, :: 1 + (columns.stop - columns.start) // 20_000]
                products = cells.astype(float) @ cells.T.astype(float)
                gram += products / (np.trace(products) or 1)
        return gram


def _inverse(kernel: Kernel, inputs: Reals) -> Reals:
    covariance = kernel.between(inputs, inputs) + _NUGGET * np.eye(len(inputs))
    return np.asarray(np.linalg.inv(covariance), float)


def _best_kernel(inputs: Reals, gram: Reals) -> Kernel:
    """The one with the least leave-one-out error.

    With A = K⁻¹ and the flows as the rows of Y, leaving design i out misses it by (A Y)ᵢ / Aᵢᵢ
    (Rasmussen and Williams, eq. 5.12). The squares of that need only the Gram matrix Y Yᵀ.
    """
    count = inputs.shape[1]
    even = np.full(count, 1 / count)
    # How much the flow changes with each feature, by a linear fit.
    slopes = np.linalg.pinv(inputs - inputs.mean(axis=0), rcond=1e-2)
    effects = np.einsum("fi,ij,fj->f", slopes, gram, slopes)
    effects = 0.05 * even + 0.95 * effects / (effects.sum() or 1)

    def error(kernel: Kernel) -> float:
        inverse = _inverse(kernel, inputs)
        return float((np.diag(inverse @ gram @ inverse) / np.diag(inverse) ** 2).sum())

    kernels = [
        Kernel(relevance=relevance.tolist(), curvature=curvature, length=length)
        for relevance, curvature, length in itertools.product(
            (even, effects), _CURVATURES, _LENGTHS
        )
    ]
    return min(kernels, key=error)
