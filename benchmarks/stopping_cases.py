"""The steady tutorials of stopping.py: their outputs, and their histories to full convergence."""

import json
import re
import shutil
import subprocess
import time
from pathlib import Path

import numpy as np

from foamwright_service.casekit.mesh import read_patches
from foamwright_service.foam import installation
from foamwright_service.foam.log import excerpt
from foamwright_service.foam.plan import STOP_SIGNAL

RESULTS = Path(__file__).parent / "results/stopping"
# The rule was developed on these. A name that ends in + starts warm: from the converged flow of
# the plain tutorial, on a mesh that is stretched by 5%.
DEVELOPMENT = {
    "circuitBoardCooling": "heatTransfer/buoyantSimpleFoam/circuitBoardCooling",
    "pitzDaily": "incompressible/simpleFoam/pitzDaily",
    "airFoil2D": "incompressible/simpleFoam/airFoil2D",
    "mixerVessel2D": "incompressible/simpleFoam/mixerVessel2D",
    "hotRoom": "heatTransfer/buoyantBoussinesqSimpleFoam/hotRoom",
    "simpleCar": "incompressible/simpleFoam/simpleCar",
    "rotatingCylinders": "incompressible/simpleFoam/rotatingCylinders",
    "pitzDaily+": "incompressible/simpleFoam/pitzDaily",
    "airFoil2D+": "incompressible/simpleFoam/airFoil2D",
    "hotRoom+": "heatTransfer/buoyantBoussinesqSimpleFoam/hotRoom",
    "porousDuctImplicit": "incompressible/porousSimpleFoam/angledDuct/implicit",
    "jouleHeatingSolid": "heatTransfer/chtMultiRegionSimpleFoam/jouleHeatingSolid",
    "roomWithThickCeiling": "heatTransfer/buoyantSimpleFoam/roomWithThickCeiling",
    "rhoPorousDuct": "compressible/rhoPorousSimpleFoam/angledDuct/explicit",
    "counterFlowFlame2DLTS": "combustion/reactingFoam/laminar/counterFlowFlame2DLTS",
}
HELD_BACK = {
    "pitzDailyExptInlet": "incompressible/simpleFoam/pitzDailyExptInlet",
    "porousDuctExplicit": "incompressible/porousSimpleFoam/angledDuct/explicit",
    "implicitAMI": "basic/simpleFoam/implicitAMI",
    "angledDuctFixedCoeff": "compressible/rhoSimpleFoam/angledDuctExplicitFixedCoeff",
    "T3A": "incompressible/simpleFoam/T3A",
    "mixer": "incompressible/SRFSimpleFoam/mixer",
    "simpleCar+": "incompressible/simpleFoam/simpleCar",
    "circuitBoardCooling+": "heatTransfer/buoyantSimpleFoam/circuitBoardCooling",
    "multiRegionHeater": "heatTransfer/chtMultiRegionSimpleFoam/multiRegionHeaterRadiation",
    "angledDuctLTS": "compressible/rhoPimpleFoam/RAS/angledDuctLTS",
    "initChannel": "incompressible/pimpleFoam/LES/surfaceMountedCube/initChannel",
    "backwardFacingStep2D": "incompressible/simpleFoam/backwardFacingStep2D",
}
TUTORIALS = DEVELOPMENT | HELD_BACK
REGIONS = {"jouleHeatingSolid": "solid", "multiRegionHeater": "topAir"}
ENDS = ("inlet", "outlet")
SYMMETRIC = ["mixerVessel2D", "rotatingCylinders"]  # the force on their walls is zero
# A full run goes on until no output's mean has moved by this share over its last third.
FULL_TOLERANCE = 2e-4
FULL_CPU_S = 130


def shell(case, line):
    found = installation.default()
    environment = {**found.environment, "PWD": str(case), "FOAM_TUTORIALS": str(found.tutorials)}
    command = ["bash", "-c", line]
    return subprocess.Popen(command, cwd=case, env=environment, start_new_session=True)


def append(path, text):
    path.write_text(f"{path.read_text()}\n{text}\n")


def entry(path, key):
    return re.search(rf"^{key}\s+(\S+);", path.read_text(), re.MULTILINE)[1]


def prepare(name):
    """Runs the tutorial up to its solver, and adds function objects. Gives the ready case."""
    ready = RESULTS / name / "ready"
    shutil.rmtree(ready.parent, ignore_errors=True)
    if name.endswith("+"):
        plain = RESULTS / name.removesuffix("+")
        shutil.copytree(plain / "ready", ready)
        solved = max((plain / "full").glob("[1-9]*"), key=lambda path: float(path.name))
        shutil.copytree(solved, ready / "0", dirs_exist_ok=True)
        shutil.rmtree(ready / "0/uniform")
        shell(ready, "transformPoints -scale '(1 1.05 1)' > log.stretch").wait()
        return ready
    source = installation.default().tutorials / TUTORIALS[name]
    shutil.copytree(source, ready)
    if (source.parent / "common").exists():
        shutil.copytree(source.parent / "common", ready.parent / "common")
    solver = entry(ready / "system/controlDict", "application")
    stand_in = ready.parent / solver
    stand_in.write_text("#!/bin/sh\nkill 0\n")
    stand_in.chmod(0o755)
    script = "bash ./Allrun" if (ready / "Allrun").exists() else "cp -r 0.orig 0; blockMesh"
    shell(ready, f"PATH={ready.parent}:$PATH; ({script}) > log.prepare 2>&1").wait()
    append(ready / "system/controlDict", f"#remove functions\nfunctions\n{{\n{functions(name)}}}")
    return ready


def functions(name):
    """What an engineer would read: mean speed, turbulence and temperature, pressures and loads."""
    case = RESULTS / name / "ready"
    region = REGIONS.get(name, "")
    fields = {path.name.removesuffix(".gz") for path in (case / "0" / region).iterdir()}
    patches = read_patches(case / "constant" / region / "polyMesh")
    walls = " ".join(key for key, patch in patches.items() if patch.type in ("wall", "mappedWall"))
    if TUTORIALS[name].startswith("incompressible"):
        fields.discard("T")  # some have the file, but do not solve for it
    if name == "initChannel":
        fields.discard("p")  # boundaryFoam does not solve for it
    if name == "multiRegionHeater":
        fields -= {"k", "nut"}  # it is laminar
    velocity = "Urel" if "Urel" in fields else "U"
    volume = "type volFieldValue; operation volAverage; fields"
    surface = "type surfaceFieldValue; regionType patch; operation"
    made = {}
    if velocity in fields:
        made["_speed"] = f"type mag; field {velocity}; writeControl onEnd;"
        made["speed"] = f"{volume} (mag({velocity}));"
    for output, field in [("turbulence", "k"), ("eddy_viscosity", "nut"), ("temperature", "T")]:
        if field in fields:
            made[output] = f"{volume} ({field});"
    if set(ENDS) <= patches.keys() and "p" in fields:
        for patch in ENDS:
            made[patch] = f"{surface} areaAverage; name {patch}; fields (p);"
    if walls and "p" in fields and "T" not in fields and name not in SYMMETRIC:
        density = "rho rhoInf; rhoInf 1; CofR (0 0 0);"
        made["force"] = f"type forces; patches ({walls}); U {velocity}; {density}"
    if (walls and name in REGIONS) or "buoyantSimpleFoam" in TUTORIALS[name]:
        made["_heat"] = "type wallHeatFlux; writeControl onEnd;"
        made["heat_flux"] = f"{surface} sumMag; names ({walls}); fields (wallHeatFlux);"
    common = "libs (fieldFunctionObjects forces); writeFields false; writePrecision 10; log false;"
    common += f" region {region};" if region else ""
    return "".join(f"    {key} {{ {body} {common} }}\n" for key, body in made.items())


def histories(case):
    """Each output's value in every iteration: an array of shape (n,), or (n, 3) for the force."""
    found = {}
    for table in sorted(case.glob("postProcessing/**/*.dat")):
        output = table.parts[-3]
        if not output.startswith("_") and table.name != "moment.dat":
            rows = [row.split() for row in table.read_text().split("\n")[:-1] if row[0] != "#"]
            columns = slice(1, 4) if output == "force" else 1
            found[output] = np.array([row[columns] for row in rows], float)
    count = min(map(len, found.values()), default=0)
    found = {output: values[:count] for output, values in found.items()}
    if "inlet" in found:
        found["pressure_drop"] = found.pop("inlet") - found.pop("outlet")
    return found


def last_drift(history):
    """The most that any output drifted over the last third of a run, as a share of its value."""
    drifts = [np.inf] if not history else []
    for values in history.values():
        if len(values) < 300:
            return np.inf
        means = [part.mean(axis=0) for part in np.array_split(values[-len(values) // 3 :], 6)]
        drift = np.ptp(means, axis=0).max()
        drifts.append(drift / np.abs(means).max() if drift else 0.0)
    return float(max(drifts))


def record(name):
    """Solves far past the tutorial's own end, once. Gives the folder of the solved case."""
    full = RESULTS / name / "full"
    if (full / "done.json").exists():
        return full
    shutil.copytree(prepare(name), full)
    control = full / "system/controlDict"
    solver = entry(control, "application")
    append(control, "endTime 1e8; writeControl timeStep; writeInterval 100000000;")
    append(control, f"OptimisationSwitches {{ stopAtWriteNowSignal {STOP_SIGNAL}; }}")
    for solution in full.glob("system/**/fvSolution"):
        solution.write_text(solution.read_text().replace("residualControl", "unused"))
    (full / "log.full").touch()
    process = shell(full, f"exec {solver} > log.full 2>&1")
    try:
        began = time.monotonic()
        while process.poll() is None and not has_run_enough(full):
            time.sleep(1 + (time.monotonic() - began) / 10)
    finally:
        process.send_signal(STOP_SIGNAL)
    if process.wait():
        raise RuntimeError(f"{solver} failed. See {full}/log.full.")
    (full / "done.json").write_text(json.dumps({"drift": last_drift(histories(full))}))
    return full


def has_run_enough(case):
    clocks = re.findall(r"ExecutionTime = (\S+)", excerpt(case / "log.full", 12_000))
    if not clocks:
        return False
    return float(clocks[-1]) > FULL_CPU_S or last_drift(histories(case)) < FULL_TOLERANCE
