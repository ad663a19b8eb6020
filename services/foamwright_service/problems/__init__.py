"""From a problem's folder and a design to case files. Nothing here starts a solver."""
