"""Draws an evaluation's pictures on request, from its stored answer and artefacts.

The gateway sends a `PictureRequest` to its `DrawingProcess`, in which `drawing_loop` hands it to
`rendering`. Only that process imports Matplotlib. A problem's own pictures are written with the
case kit, whose names for them can be imported from here too.
"""

from foamwright_service.casekit import Case, Missing, Subject, picture

__all__ = ["Case", "Missing", "Subject", "picture"]
