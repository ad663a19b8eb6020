"""Tells a user, once a search has shown what a solve costs, that tuning would pay."""

import re
import sys

from foamwright.model import Evaluation, ProblemDescription

_PAYS_AFTER = 30  # designs
_WORTH_SAVING_S = 30  # of CPU
_STEADY = re.compile(r"After \d+ iterations|All \d+ operating points")


class TuningHint:
    def __init__(self, problem: ProblemDescription, fidelity: str, budget: float) -> None:
        # A built-in problem declares a revision with its name in it, and is fast already.
        is_fast = ".tuned" in problem.revision or f".{problem.name}." in problem.revision
        self._budget = budget
        self._is_due = not is_fast and fidelity == "standard" and budget > _PAYS_AFTER

    def consider(self, evaluation: Evaluation) -> None:
        if not (self._is_due and evaluation.iterations and evaluation.cpu_s):
            return
        spare_s = (self._budget - _PAYS_AFTER) * evaluation.cpu_s
        if _STEADY.match(evaluation.evidence or "") and spare_s > _WORTH_SAVING_S:
            self._is_due = False
            print(
                f"A solve takes {evaluation.cpu_s:.3g} s of CPU, and this problem is not tuned as "
                "it now stands. `foamwright tune PROBLEM_DIR` usually makes a steady case several "
                f"times cheaper, and pays within {_PAYS_AFTER} designs.",
                file=sys.stderr,
            )
