"""Runs in the format that IOHexperimenter 0.4 writes and IOHanalyzer reads, as one zip file."""

import json
import math
import zipfile
from collections.abc import Sequence
from typing import IO, Any

import numpy as np

from foamwright_optimisers.report.comparison import Comparison
from foamwright_optimisers.study.plan import slug
from foamwright_optimisers.study.traces import Trace


def write_zip(file: IO[bytes], comparisons: Sequence[Comparison]) -> None:
    """A folder for each method, with an index and a data file for each problem."""
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for number, comparison in enumerate(comparisons, 1):
            name = comparison.problem.name
            dimension = len(comparison.problem.variables)
            data = f"data_f{number}_{slug(name)}/IOHprofiler_f{number}_DIM{dimension}.dat"
            for label, traces in comparison.by_label.items():
                logs = [_logged(comparison, trace) for trace in traces]
                entries = [entry for _, entry in logs]
                index = {
                    "version": "0.4.2",
                    "suite": "foamwright",
                    "function_id": number,
                    "function_name": name,
                    "maximization": comparison.sign < 0,
                    "algorithm": {"name": label, "info": traces[0].settings.method},
                    "attributes": ["evaluations", "raw_y"],
                    "scenarios": [{"dimension": dimension, "path": data, "runs": entries}],
                }
                folder = slug(label)
                archive.writestr(f"{folder}/{data}", "".join(table for table, _ in logs))
                archive.writestr(
                    f"{folder}/IOHprofiler_f{number}_{slug(name)}.json", json.dumps(index, indent=1)
                )


def _logged(comparison: Comparison, trace: Trace) -> tuple[str, dict[str, Any]]:
    """The run's first, last and improving evaluations, and its entry in the index."""
    spent = max(1, math.ceil(trace.spent))
    # Readers tell runs apart by a row for evaluation 1, so it is there even if it is infinite.
    values = comparison.value(trace, np.arange(1, spent + 1))
    improving = np.flatnonzero(np.append(True, values[1:] != values[:-1]))
    rows = (f"{index + 1} {float(values[index])!r}\n" for index in np.union1d(improving, spent - 1))
    best = {
        "evals": int(improving[-1]) + 1,
        "y": float(np.nan_to_num(values[-1])),
        "x": trace.best.design if trace.best else [],
    }
    return "evaluations raw_y\n" + "".join(rows), {"instance": 1, "evals": spent, "best": best}
