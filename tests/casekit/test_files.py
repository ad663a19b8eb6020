"""The kit reads what OpenFOAM writes, and OpenFOAM reads what the kit writes."""

import os
import shutil

import numpy as np
import pytest

from foamwright_service.casekit import Case, Field, Mesh, foamfile, geometry
from tests.support import openfoam

HEADER = b"FoamFile { format ascii; class volVectorField; }\n"


@pytest.fixture(scope="module")
def solved(tmp_path_factory):
    """Text files, on a mesh of quadrilaterals and triangles with curved walls."""
    case = openfoam.tutorial("incompressible/icoFoam/elbow", tmp_path_factory.mktemp("kit"))
    with (case / "system/controlDict").open("a") as control:
        control.write("endTime 0.1; writeInterval 1; writePrecision 17;\n")
    (case / "system/decomposeParDict").write_text(
        "FoamFile { format ascii; class dictionary; object decomposeParDict; }\n"
        "numberOfSubdomains 4; method simple; coeffs { n (2 2 1); }\n"
    )
    (case / "0.orig").rename(case / "0")
    openfoam.run(
        case,
        "fluentMeshToFoam $WM_PROJECT_DIR/tutorials/resources/geometry/elbow.msh; icoFoam; "
        "postProcess -latestTime -funcs '(writeCellCentres writeCellVolumes)'",
    )
    return case


@pytest.mark.parametrize(
    ("header", "body", "kind", "expected"),
    [
        (b"", b"3{7}", "label", [7, 7, 7]),
        (b"", b"2{(1 2 3)}", "vector", [[1, 2, 3]] * 2),
        (b"", b"// * * //\n0()", "vector", []),
        (b"", b"2\r\n(\r\n1 // one\r\n2\r\n)", "scalar", [1, 2]),
        (b"", b"2((1 2 3) (4 5 6e-1));", "vector", [[1, 2, 3], [4, 5, 0.6]]),
        (b"format binary;", b"0\n;", "scalar", []),
        (b'format binary; arch "LSB;label=64";', b"1\n()\0\0\0\0\0\0\0)", "label", [41]),
    ],
)
def test_the_rarer_forms_of_a_list_are_read(header, body, kind, expected):
    assert foamfile.Reader(b"FoamFile { %b }\n%b" % (header, body)).read(kind).tolist() == expected


def test_a_list_that_is_cut_short_is_refused():
    with pytest.raises(ValueError, match="3 scalars holds 2"):
        foamfile.Reader(HEADER + b"3(1 2)").read("scalar")


def test_centres_and_volumes_are_openfoams(solved):
    case = Case(solved)
    _, volumes = geometry.cell_geometry(case.mesh, *geometry.face_geometry(case.points, case.faces))
    assert case.centres == pytest.approx(case.field("C"), abs=1e-11)
    assert volumes == pytest.approx(case.field("V"), rel=1e-11)


def test_a_decomposed_case_reads_as_the_whole_one(solved, tmp_path):
    folder = shutil.copytree(solved, tmp_path / "case")
    openfoam.run(folder, "decomposePar -latestTime; rm -r 0.* constant/polyMesh")
    whole, joined = Case(solved), Case(folder)
    assert joined.is_decomposed
    assert len(joined.points) == len(whole.points)
    assert {k: len(v.faces) for k, v in joined.patches.items()} == {
        k: len(v.faces) for k, v in whole.patches.items()
    }

    def by_place(case):
        """Each cell's velocity, and its net flux through internal faces."""
        phi, count = case.field("phi"), case.mesh.cell_count
        net = np.bincount(case.owner[: len(phi)], phi, count)
        net -= np.bincount(case.neighbour, phi, count)
        return np.column_stack([case.field("U"), net])[np.lexsort(case.centres.round(8).T)]

    assert by_place(joined) == pytest.approx(by_place(whole), abs=1e-12)


def test_openfoam_reads_a_written_mesh_and_field(solved, tmp_path):
    folder = shutil.copytree(solved, tmp_path / "case")
    mesh = Mesh.read(folder / "constant/polyMesh")
    mesh.write(folder / "constant/polyMesh")
    values = np.random.default_rng(0).normal(size=(mesh.cell_count, 3))
    Field.read(folder / "0/U").write(folder / "0/U", internal=values)
    assert "Mesh OK" in openfoam.run(folder, "foamFormatConvert; checkMesh")
    assert b"ascii" in (folder / "0/U").read_bytes()
    assert np.array_equal(Field.read(folder / "0/U").internal(), values)


@pytest.mark.parametrize("extra", [b"", b"table 2(1 2);"])
def test_a_field_keeps_its_conditions_and_leaves_a_shared_file_alone(tmp_path, extra):
    content = HEADER + (
        b"internalField uniform (1 0 0); // was a List<vector>\n"
        b"boundaryField { in { value $internalField; %b }\n"
        b"out { value nonuniform List<vector> 1((4 5 6)); } }" % extra
    )
    (tmp_path / "shared").write_bytes(content)
    os.link(tmp_path / "shared", tmp_path / "U")
    field = Field.read(tmp_path / "U")
    assert field.internal(2).tolist() == [[1, 0, 0]] * 2
    field.write(tmp_path / "U", internal=[[0.1, 2, 3]])

    written = Field.read(tmp_path / "U")
    assert written.internal().tolist() == [[0.1, 2, 3]]
    assert written.on_patch("out").tolist() == [[4, 5, 6]]
    assert written.text.index("uniform (1 0 0)") < written.text.index("$internalField")
    assert (b"binary" in (tmp_path / "U").read_bytes()) == (not extra)
    assert (tmp_path / "shared").read_bytes() == content
