"""What a problem's own Python needs: OpenFOAM's fields and meshes, verdicts and pictures.

    from foamwright_service.casekit import Case, Infeasible

    def inspect(case, values):
        if "inlet" not in Case(case).mesh.patches:
            raise Infeasible("bad_mesh", "The mesher lost the inlet.")

The modules `dictionary`, `foamfile`, `plane` and `style` are public too. Only `plane` imports
Matplotlib.
"""

from typing import Any

from foamwright_service.casekit.case import Case, Missing
from foamwright_service.casekit.fields import Field
from foamwright_service.casekit.mesh import Faces, Mesh, Patch, write_zones
from foamwright_service.casekit.pictures import Subject, picture
from foamwright_service.errors import Infeasible

Values = dict[str, Any]

__all__ = [
    "Case",
    "Faces",
    "Field",
    "Infeasible",
    "Mesh",
    "Missing",
    "Patch",
    "Subject",
    "Values",
    "picture",
    "write_zones",
]
