"""A design either reaches the solver, or the user is told why it does not."""

import pytest

from foamwright_service.errors import Fault
from tests.failing.cases import build
from tests.support.problems import edit, extend, solve, write

AT_TWO_TENTHS = pytest.approx(0.254123, rel=5e-3)
INLET = "inlet { type fixedValue; value uniform (0.1 0 0); }"
FIELD = """
    FoamFile { version 2.0; format ascii; class volVectorField; object U; }
    dimensions [0 1 -1 0 0 0 0];
    internalField uniform (0 0 0);
    boundaryField
    {
        %s
        outlet { type zeroGradient; }
        plates { type noSlip; }
        sides { type empty; }
    }
"""
SCRIPT = '#!/bin/sh\n. "$WM_PROJECT_DIR/bin/tools/RunFunctions"\n%s\nblockMesh\nsimpleFoam'


def channel(tmp_path, inlet=INLET, files=()):
    folder = build("allrun-as-solver", tmp_path)
    write(folder / "case", {"0/U": FIELD % inlet, **dict(files)})
    return folder


def test_entry_in_both_branches_of_an_if_is_set_in_the_live_one(tmp_path):
    folder = build("entry-in-dead-branch", tmp_path)
    assert solve(folder, [0.1]).objective == pytest.approx(0.123334, rel=5e-3)
    assert solve(folder, [0.2]).objective == AT_TWO_TENTHS


@pytest.mark.parametrize(
    "inlet",
    [
        '#include "parts/inlet"',
        f'{INLET}\n#include "parts/inlet"',
        '#include "<case>/0/parts/nested"',
        '#include "../../shared/inlet"',
        f"{INLET}\n{INLET}",
        INLET.replace("inlet", '"in.*"'),
    ],
)
def test_entry_is_set_wherever_openfoam_takes_it_from(tmp_path, inlet):
    files = {"0/parts/inlet": INLET, "0/parts/nested": '#include "inlet"', "../shared/inlet": INLET}
    assert solve(channel(tmp_path, inlet, files), [0.2]).objective == AT_TWO_TENTHS


def test_entry_goes_into_the_fields_that_a_script_restores(tmp_path):
    folder = channel(tmp_path, files={"Allrun": SCRIPT % "restore0Dir"})
    fields = {f"0.orig/{path.name}": path.read_text() for path in (folder / "case/0").iterdir()}
    write(folder / "case", fields)
    assert solve(folder, [0.2]).objective == AT_TWO_TENTHS


@pytest.mark.parametrize(
    ("inlet", "line", "cause"),
    [
        (f"#if false\n{INLET}\n#else\ninlet {{ type slip; }}\n#endif", "", "dead branch"),
        (
            "other { value uniform (0.3 0 0); }\n" + INLET.replace("}", "$other; }"),
            "",
            r"reads uniform \( 0.3 0 0 \).*later in the file",
        ),
        (
            INLET,
            "foamDictionary 0/U -entry boundaryField/inlet/value -set 'uniform (0.3 0 0)'",
            "A step overrides it",
        ),
    ],
)
def test_entry_that_is_overridden_gives_no_score(tmp_path, inlet, line, cause):
    with pytest.raises(Fault, match=f"does not reach the solver.*{cause}"):
        solve(channel(tmp_path, inlet, {"Allrun": SCRIPT % line}), [0.2])


def test_pattern_that_no_patch_uses_gives_no_score(tmp_path):
    folder = channel(tmp_path, INLET.replace("inlet", '"in.*"') + INLET)
    edit(folder / "problem.toml", "boundaryField/inlet", "boundaryField/in.*")
    with pytest.raises(Fault, match="inlet takes the entry inlet"):
        solve(folder, [0.2])


def test_old_mesh_does_not_make_a_script_skip_its_mesher(tmp_path):
    folder = build("allmesh-fails-old-mesh", tmp_path)
    wide = solve(folder, [0.2]).objective
    write(folder, {"case/Allmesh": "#!/bin/sh\n[ -d constant/polyMesh ] || blockMesh"})
    assert solve(folder, [0.2]).objective == wide


def test_mesh_step_that_makes_nothing_gives_no_score(tmp_path):
    folder = build("allmesh-fails-old-mesh", tmp_path)
    write(folder, {"case/Allmesh": "#!/bin/sh\ntrue"})
    with pytest.raises(Fault, match="no step made one"):
        solve(folder, [0.2])


def test_check_says_which_variable_changes_nothing(foamwright, tmp_path):
    folder = build("entry-ignored-by-solver", tmp_path)
    edit(folder / "problem.toml", "[variables]", "[variables]\nnu = { lower = 1e-3, upper = 2e-3 }")
    extend(folder, '[entries."constant/transportProperties"]\nnu = "{{nu}}"')
    said = foamwright("check", folder)[1]
    assert "speed changes nothing" in said
    assert "nu changes nothing" not in said
