"""Pictures of an evaluation, drawn on request from its stored answer and artefacts.

A problem names a file of drawing functions with `pictures = "pictures.py"`:

    @picture(size=(8, 3), needs="fields")
    def pressure(figure: Figure, subject: Subject) -> None:
        '''The pressure in every cell.'''
        figure.subplots().plot(subject.case.centres[:, 0], subject.case.field("p"), ".")

Importing this package does not import Matplotlib: only the painter's process does.
"""

from foamwright_service.pictures.case import Case, Missing
from foamwright_service.pictures.declaration import picture
from foamwright_service.pictures.subject import Subject

__all__ = ["Case", "Missing", "Subject", "picture"]
