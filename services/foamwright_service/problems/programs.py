"""What a program does, as far as its name tells."""

import re

_MESHER = re.compile(
    r"(PDR)?blockMesh|snappy(Hex|Refine)Mesh|foamy(Hex|Quad)Mesh|cartesian(2D)?Mesh|[pt](et)?Mesh"
    r"|(check|extrude|extrude2D|refine|refineHex|mirror|subset|stitch|polyDual)Mesh|mergeMeshes"
    r"|surfaceFeatureExtract|surfaceFeatures|createPatch|collapseEdges|gmsh|\w+ToFoam"
)
_SOLVER = re.compile(r"(?!potentialFoam|paraFoam)\w+(?<!To)Foam|foamRun|foamMultiRun")


def is_mesher(name: str) -> bool:
    """Whether its failure counts against the design's geometry."""
    return bool(_MESHER.fullmatch(name))


def is_solver(name: str) -> bool:
    return bool(_SOLVER.fullmatch(name))
