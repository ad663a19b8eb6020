"""OpenFOAM's tutorials with a short end time, run as their authors meant, for tutorials.py."""

import os
import re
import shutil
import threading
from pathlib import Path
from typing import Any

import numpy as np

from foamwright_service.casekit import dictionary, mesh
from foamwright_service.errors import Infeasible
from foamwright_service.foam.installation import Installation
from foamwright_service.foam.workspace import Workspace
from foamwright_service.problems.programs import is_solver
from foamwright_service.problems.spec import NUMBER, Limits

STEPS = 3
# Notes where the script has got to, and waits to be ended. Only a serial solver is run.
SOLVER = """#!/bin/sh
case " $* " in *" -postProcess "* | *" -dry-run"*) exec {program} "$@" ;; esac
pwd -P > {notes}/reached
{program} "$@" > {notes}/log 2>&1
echo $? > {notes}/ended; mv {notes}/ended {notes}/status
exec sleep 1000
"""
# conda-forge's build needs its MPI layer preloaded, and ranks that share a core must yield it.
MPIRUN = """#!/bin/sh
case " $3 $* " in *" -postProcess "* | " potentialFoam "*) ;; " "*Foam" "*)
    pwd -P > {notes}/reached; echo parallel > {notes}/status; exec sleep 1000 ;;
esac
ranks=$2; shift 2
MPIR_CVAR_ENABLE_HEAVY_YIELD=1 exec {program} -n "$ranks" {prefix} "$@" -mpi-threads
"""


def find(tutorials: Path, family: str) -> list[str]:
    """Every folder with an Allrun, and every case that is no part of such a folder."""
    scripted = {path.parent for path in (tutorials / family).rglob("Allrun")}
    cases = {path.parents[1] for path in (tutorials / family).rglob("system/controlDict")}
    plain = {case for case in cases if not scripted.intersection(case.parents)}
    names = (str(folder.relative_to(tutorials)) for folder in scripted | plain)
    return sorted(name for name in names if ".orig" not in name)


def shortened(tutorials: Path, name: str, parent: Path) -> Path:
    """A copy that ends after a few steps, beside the neighbours that it names."""
    source = tutorials / name
    copy = shutil.copytree(source, parent / name, symlinks=True)
    pending = [source]
    while pending:
        folder = pending.pop()
        for path in folder.rglob("*"):
            if path.is_file() and path.stat().st_size < 100_000:
                for word in re.findall(r"(?:\.\./)+[\w-]+", path.read_text("latin-1")):
                    neighbour = (folder / word).resolve()
                    if neighbour.is_dir() and neighbour.is_relative_to(tutorials):
                        place = parent / neighbour.relative_to(tutorials)
                        if not place.exists():
                            shutil.copytree(neighbour, place, symlinks=True)
                            pending.append(neighbour)
    for path in parent.rglob("controlDict*"):
        text = path.read_text("latin-1")
        start, step = (dictionary.lookup(text, key) or "" for key in ("startTime", "deltaT"))
        if re.fullmatch(NUMBER, start) and re.fullmatch(NUMBER, step):
            end = float(start) + STEPS * float(step)
            path.write_text(re.sub(r"(?m)^endTime\s[^;]*", f"endTime {end:.12g}", text), "latin-1")
    for path in parent.rglob("optimisationDict"):  # an adjoint solver's end time
        path.write_text(re.sub(r"nIters\s+\d+", f"nIters {STEPS}", path.read_text()))
    return Path(copy)


def run(found: Installation, name: str, limit_s: float) -> dict[str, Any]:
    """Runs the tutorial until its first solver has ended, or has been called in parallel."""
    with Workspace(Limits(cpu_s=limit_s, wall_s=3600), threading.Event()) as workspace:
        case = shortened(found.tutorials, name, workspace.folder / "tutorials")
        notes = workspace.folder / "notes"
        notes.mkdir()
        programs = Path(found.environment["FOAM_APPBIN"])
        named = {application(path) for path in case.rglob("controlDict")}
        for program in programs.iterdir():
            is_named = program.name in named and re.search("Foam|move", program.name)
            if is_solver(program.name) or is_named or program.name == "mpirun":
                script = MPIRUN if program.name == "mpirun" else SOLVER
                prefix = " ".join(found.rank_prefix)
                text = script.format(program=program, notes=notes, prefix=prefix)
                (notes / program.name).write_text(text)
                (notes / program.name).chmod(0o755)
        environment = {
            **found.environment,
            "PATH": f"{notes}:{found.environment['PATH']}",
            "FOAM_USER_APPBIN": str(notes),
            "FOAM_USER_LIBBIN": str(notes),
        }
        # Some authors' sh was bash, and their scripts lose files under another.
        has_script = (case / "Allrun").exists()
        command = ["bash", "./Allrun"] if has_script else ["foamRunTutorials", "-serial"]
        result: dict[str, Any] = {"limit_s": limit_s}
        try:
            workspace.run(
                command, case / "log.byHand", environment, lambda: not (notes / "status").exists()
            )
        except Infeasible:
            result["timed_out"] = True
        result["cpu_s"] = round(workspace.cpu_s, 1)
        if (notes / "reached").exists():
            solved = Path((notes / "reached").read_text().strip())
            result["solver_in"] = os.path.relpath(solved, case)
            result["mesh"] = meshes(solved)
        if (notes / "status").exists():
            result["status"] = (notes / "status").read_text().strip()
        if (notes / "log").exists():
            result["ending"] = ending((notes / "log").read_text("latin-1"))
        return result


def application(control: Path) -> str | None:
    return dictionary.lookup(control.read_text("latin-1"), "application")


def meshes(case: Path) -> dict[str, list[float]]:
    """For each region: its cells, and the spread of its points. Decomposition changes neither."""
    parts = sorted(case.glob("processor*")) or [case]
    cells: dict[str, int] = {}
    points: dict[str, list[Any]] = {}
    for part in parts:
        for owner in part.glob("constant/**/polyMesh/owner*"):
            region = str(owner.parents[1].relative_to(part))
            try:
                whole = mesh.Mesh.read(owner.parent)
            except Exception:  # a collated mesh, whose note counts the first rank's cells
                counts = re.findall(rb"nCells: ?(\d+)", owner.read_bytes())
                cells[region] = sum(map(int, counts))
                continue
            cells[region] = cells.get(region, 0) + whole.cell_count
            points.setdefault(region, []).append(whole.points)
    measures = {region: [float(count)] for region, count in cells.items()}
    for region, pieces in points.items():
        measures[region] += np.unique(np.concatenate(pieces), axis=0).std(axis=0).tolist()
    return measures


def ending(log: str) -> list[str]:
    """The last time of a solver's log, and the last residuals."""
    times = re.findall(rf"(?m)^ ?Time = ({NUMBER})", log)
    return times[-1:] + re.findall(rf"Initial residual = \(?({NUMBER})", log)[-3:]
