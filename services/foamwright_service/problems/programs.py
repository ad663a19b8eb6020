"""What a program does, as far as its name tells."""

import re

_GENERATOR = re.compile(
    r"(PDR)?blockMesh|foamy(Hex|Quad)Mesh|cartesian(2D)?Mesh|pMesh|tetMesh|(?!chemkin)\w+ToFoam"
)
_MESHER = re.compile(
    r"snappy(Hex|Refine)Mesh|(check|extrude|extrude2D|refine|refineHex|mirror|subset|stitch|polyDual)Mesh|mergeMeshes"
    r"|surfaceFeatureExtract|surfaceFeatures|createPatch|collapseEdges"
)
_SOLVER = re.compile(r"(?!potentialFoam|paraFoam)\w+(?<!To)Foam|foamRun|foamMultiRun")
OTHER_MESHERS = ("gmsh", "netgen", "tetgen", "salome", "openscad", "freecadcmd", "FreeCADCmd")
# Their logs show no iterations.
DIRECT_SOLVERS = ("potentialFoam", "overPotentialFoam", "magneticFoam", "financialFoam")


def is_generator(name: str) -> bool:
    """Whether it makes a mesh from nothing."""
    return bool(_GENERATOR.fullmatch(name))


def is_mesher(name: str) -> bool:
    """Whether its failure counts against the design's geometry."""
    return is_generator(name) or name in OTHER_MESHERS or bool(_MESHER.fullmatch(name))


def is_solver(name: str) -> bool:
    return bool(_SOLVER.fullmatch(name))
