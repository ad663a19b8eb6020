"""Designs whose answers are on record, chosen to reach every part of the solving code."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from foamwright_service.catalogue import BUILT_IN, load_problem
from foamwright_service.worker.attempt import run_attempt
from tests.pitzdaily.designs import BEST, NARROW, QUICKEST, RANDOM
from tests.support.problems import EXAMPLES

RECORDS = Path(__file__).with_name("records")
#: Processors differ in the last bits of a sum, and a solver carries that a few digits up.
TOLERANCE = 1e-6
RECORD = "Run `python -m scripts.record_answers`."

SLOTS = np.random.default_rng(14).integers(0, 8, 49).tolist()


@dataclass(frozen=True)
class Sample:
    name: str
    folder: Path
    design: list | None = None  # the problem's example, unless given
    fidelity: str = "standard"

    @property
    def path(self):
        return RECORDS / f"{self.name}.json"

    def on_record(self):
        return json.loads(self.path.read_text())

    def solved(self):
        return self._as_record(self.result())

    def result(self):
        problem = load_problem(self.folder)
        result = run_attempt(problem, self.design or problem.example, self.fidelity)
        if result.archive:
            result.archive.close()
        return result

    def require_on_record(self, result):
        then, now = self.on_record(), self._as_record(result)
        assert now["revision"] == then["revision"], RECORD
        assert differences(then, now) == [], (
            "Raise SOLVING_REVISION in problems/identity.py, or a built-in problem's number in "
            f"revisions.toml. {RECORD}"
        )

    def _as_record(self, result):
        numbers = {"objectives": result.objectives, **result.margins, **result.outputs}
        return {
            "revision": load_problem(self.folder).revision,
            "reason": result.reason,
            "numbers": numbers,
        }


# These are slow, and the problems' own tests solve them anyway, so they are compared there.
PITZDAILY_REFERENCE = Sample(
    "pitzdaily-reference", BUILT_IN / "pitzdaily", RANDOM[QUICKEST], "reference"
)
PITZDAILY_NARROW = Sample("pitzdaily-narrow", BUILT_IN / "pitzdaily", NARROW)
ESP_REFERENCE = Sample("esp-reference", BUILT_IN / "esp", SLOTS, "reference")
SLOW = [PITZDAILY_REFERENCE, PITZDAILY_NARROW, ESP_REFERENCE]

SAMPLES = [
    *SLOW,
    Sample("pitzdaily-standard", BUILT_IN / "pitzdaily", BEST),
    Sample("pitzdaily-coarse", BUILT_IN / "pitzdaily", BEST, "coarse"),
    Sample("esp-standard", BUILT_IN / "esp", SLOTS),
    Sample("esp-coarse", BUILT_IN / "esp", SLOTS, "coarse"),
    Sample("engine", BUILT_IN / "engine"),
    Sample("steady", EXAMPLES / "channel", [0.12, 0.01]),
    Sample("diverging", EXAMPLES / "unstable_channel", [1, 1, 20, 0.1]),
    Sample("transient", EXAMPLES / "windbreak"),
    Sample("calibration", EXAMPLES / "k_epsilon"),
    Sample("shape-at-two-points", EXAMPLES / "airfoil_shape", [0.2, -0.1, 0.3, 0.1, -0.2, 0.1]),
]


def differences(then, now):
    """What has moved between two answers, each as a phrase."""
    if then["reason"] != now["reason"]:
        return [f"the verdict was {then['reason']} and is {now['reason']}"]
    return [
        f"{name} was {then['numbers'].get(name)} and is {now['numbers'].get(name)}"
        for name in sorted(then["numbers"].keys() | now["numbers"].keys())
        if not _is_same(then["numbers"].get(name), now["numbers"].get(name))
    ]


def _is_same(then, now):
    if then is None or now is None or np.shape(then) != np.shape(now):
        return False
    return np.allclose(now, then, rtol=0, atol=TOLERANCE * np.max(np.abs(then), initial=0))
