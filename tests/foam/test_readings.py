"""Outputs from the tables of real function objects."""

import csv
import io
import tarfile

import numpy as np
import pytest

from foamwright_service.errors import Fault
from foamwright_service.foam.log import SolverLog
from tests.support.problems import artefact, edit, extend, solve

DESIGN = [0.1, 0.01]


def add_extremes(channel, fields):
    function = f"{{ type fieldMinMax; libs (fieldFunctionObjects); fields ({fields}); }}"
    extend(
        channel,
        f"""
        [entries."system/controlDict"]
        "+functions/extremes" = "{function}"
        [outputs.peak]
        function = "extremes"
        column = "max"
        """,
    )


def test_a_name_with_brackets_does_not_shift_the_columns(channel, tmp_path):
    add_extremes(channel, "U")  # Its rows begin with mag(U).
    outcome = solve(channel, DESIGN)
    with tarfile.open(fileobj=io.BytesIO(artefact(outcome, "case.tar.gz", tmp_path))) as case:
        table = case.extractfile("case/postProcessing/extremes/0/fieldMinMax.dat").read().decode()
    heading, *rows = ([cell.strip() for cell in row.split("\t")] for row in table.splitlines()[1:])
    assert outcome.outputs["peak"] == float(rows[outcome.iterations - 1][heading.index("max")])


def test_a_statistic_over_time_covers_the_whole_of_a_steady_run(channel, tmp_path):
    edit(channel / "case/system/controlDict", "endTime         2000", "endTime 200")
    edit(channel / "problem.toml", '"inletPressure"', '"inletPressure", over = "max"')
    extend(channel, '[convergence]\nwatch = "pressure_drop"')
    outcome = solve(channel, DESIGN)
    rows = csv.DictReader(io.StringIO(artefact(outcome, "residuals.csv", tmp_path).decode()))
    history = np.array([row["pressure_drop"] for row in rows], float)
    assert outcome.iterations == 200
    assert outcome.outputs["pressure_drop"] == history.max() > 1.1 * history[-1]


def test_a_run_without_iterations_is_explained(channel):
    edit(channel / "case/system/controlDict", "endTime         2000", "endTime 0")
    with pytest.raises(Fault, match=r"without an iteration or a time step\. Set endTime"):
        solve(channel, DESIGN)


def test_iterations_of_the_solid_solvers_are_counted():
    log = SolverLog()
    log.feed("Iteration: 1\n\nExecutionTime = 0 s\nIteration: 2\n\nEnd\n")
    assert ([each.time for each in log.iterations], log.ended) == ([1, 2], True)
