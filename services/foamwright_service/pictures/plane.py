"""The case kit's `Plane`, which can be imported from here too."""

from foamwright_service.casekit.plane import Plane

__all__ = ["Plane"]
