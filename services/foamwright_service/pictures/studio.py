"""The name by which the gateway still knows the drawing process."""

from foamwright_service.pictures.drawing_process import DrawingProcess

Studio = DrawingProcess
