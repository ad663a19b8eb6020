"""The default method: a trust-region Gaussian process."""

from foamwright_optimisers.default.optimiser import TrustRegionGP

__all__ = ["TrustRegionGP"]
