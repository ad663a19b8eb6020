"""The OpenFOAM Foundation's releases. Their logs and tables are laid out here as the source of
foamMultiRun, regionSolvers and forcesBase writes them."""

import math

import pytest

from foamwright_service.errors import Fault
from foamwright_service.foam import dialect
from foamwright_service.foam.log import SolverLog
from foamwright_service.foam.tables import Table
from foamwright_service.problems.spec import Output
from tests.support.problems import edit, solve, write

MULTI_REGION_LOG = """\
      Time = 0.5s

fluid smoothSolver:  Solving for Ux, Initial residual = 0.1, Final residual = 0.01, No Iterations 1
fluid DILUPBiCGStab:  Solving for h, Initial residual = 0.2, Final residual = 0.01, No Iterations 1
solid DICPCG:  Solving for h, Initial residual = 0.3, Final residual = 0.01, No Iterations 1
fluid time step continuity errors : sum local = 0.004, global = 0, cumulative = 0
      ExecutionTime = 0.25 s  ClockTime = 0 s

      PIMPLE solution converged in 0.5 iterations

      End
"""
FORCES = """\
# Forces
# CofR        : (0 0 0)
# Time        \tforces(pressure viscous)\tmoments(pressure viscous)
1             \t((1 2 3) (10 20 30)) ((4 5 6) (40 50 60))
"""
POROUS_FORCES = """\
# Time        forces(pressure viscous porous) moment(pressure viscous porous)
1   \t((1 2 3) (10 20 30) (100 200 300)) ((4 5 6) (40 50 60) (0 0 0))
"""
FORCES_OF_V1912 = """\
# Time  \t(total_x total_y total_z)\t(pressure_x pressure_y pressure_z)
1\t(11 22 33)\t(1 2 3)
"""


def test_log_with_prefixes_and_units_is_followed():
    log = SolverLog()
    log.feed(MULTI_REGION_LOG)
    (only,) = log.iterations
    assert (only.time, only.continuity, only.execution_s) == (0.5, 0.004, 0.25)
    assert only.residuals == {"fluid:Ux": 0.1, "fluid:h": 0.2, "solid:h": 0.3}
    assert log.ended
    assert log.met_residual_targets


@pytest.mark.parametrize(
    ("text", "keys", "expected"),
    [
        (FORCES, {"column": "total_x"}, 11),
        (FORCES, {"column": "viscous"}, [10, 20, 30]),
        (FORCES, {"column": "pressure", "component": 1}, 2),
        (FORCES, {"column": "moment_total_z"}, 66),
        (FORCES, {"column": 2}, [[4, 5, 6], [40, 50, 60]]),
        (FORCES, {}, [[1, 2, 3], [10, 20, 30], [4, 5, 6], [40, 50, 60]]),
        (POROUS_FORCES, {"column": "total"}, [111, 222, 333]),
        (FORCES_OF_V1912, {"column": "total_y"}, 22),
        (FORCES_OF_V1912, {"column": "pressure"}, [1, 2, 3]),
    ],
)
def test_forces_are_read_by_the_same_names_in_every_release(tmp_path, text, keys, expected):
    (tmp_path / "forces.dat").write_text(text)
    table = Table(tmp_path / "forces.dat", Output(function="forces", **keys))
    table.update()
    (record,) = table.take(math.inf)
    assert record.value.tolist() == expected


def test_case_for_foam_run_is_told_which_installation_it_needs(channel):
    banner = "/* Website: https://openfoam.org\n   Version: 11\n*/\nFoamFile"
    edit(channel / "case/system/controlDict", "FoamFile", banner)
    assert solve(channel).feasible
    edit(channel / "case/system/controlDict", "application     simpleFoam", "solver fluid")
    with pytest.raises(Fault, match=r'Foundation.*openfoam = "11"'):
        solve(channel)
    dialect.require_suited(channel / "case", "11")


def test_case_with_the_foundations_file_names_is_recognised(channel):
    write(channel, {"case/constant/momentumTransport": "simulationType laminar;"})
    dialect.require_suited(channel / "case", "v2412")
    (channel / "case/constant/turbulenceProperties").unlink()
    with pytest.raises(Fault, match="since it has constant/momentumTransport"):
        solve(channel)
