"""The decision tree, and the report's sections."""

import numpy as np
import pytest
from scipy.stats import wilcoxon

from foamwright.model import Objective, ProblemDescription, Reason, Variable, Variables
from foamwright_optimisers import FunctionTarget, Record, Run, Settings, Space, drive
from foamwright_optimisers.feasibility import Verdict, explain
from foamwright_optimisers.feasibility.verdicts import run_verdicts
from foamwright_optimisers.report import screening
from foamwright_optimisers.report.blocks import Plot, Table
from foamwright_optimisers.report.comparison import Comparison
from foamwright_optimisers.report.failures import failure_section, failure_text
from foamwright_optimisers.report.page import page
from foamwright_optimisers.report.study_tables import summary

VARIABLES = [
    Variable(name="idle", kind="continuous", lower=0, upper=1),
    Variable(name="pressure", kind="continuous", lower=1e5, upper=1e5 + 1, unit="Pa"),
    Variable(name="layers", kind="integer", lower=0, upper=9),
    Variable(
        name="scheme", kind="categorical", lower=0, upper=2, options=("upwind", "<b>$^$", "x")
    ),
]
PROBLEM = ProblemDescription(name="p", variables=Variables(VARIABLES), objectives=[Objective("f")])


def verdicts(reason, n=600):
    space = Space.from_description(PROBLEM)
    designs = space.snap(space.uniform(np.random.default_rng(0), n)).tolist()
    return [Verdict(tuple(x), Reason(reason(x) or "converged"), 0.5) for x in designs]


def conditions(node):
    return [node.condition, *(text for child in node.children for text in conditions(child))]


def sections(runs, targets):
    return screening.sections(Comparison(runs), targets)


def tables(found):
    return {b.name: b.rows for s in found for b in s.blocks if isinstance(b, Table)}


def test_tree_names_the_variables_to_blame_in_their_own_units():
    given = verdicts(lambda x: (x[3] == 1 or (x[1] > 100000.25 and x[2] > 6)) and "diverged")
    explanation = explain(PROBLEM, given)
    tree, found = explanation.tree, conditions(explanation.tree.root)
    assert set(tree.blame) == {"scheme", "pressure", "layers"}
    assert {"scheme is <b>$^$", "layers > 6"} <= set(found)
    [limit] = [text.split()[2:] for text in found if text.startswith("pressure >")]
    assert (float(limit[0]), limit[1]) == (pytest.approx(100000.25, abs=0.03), "Pa")
    assert (tree.root.designs, tree.held_out) == (450, 150)
    assert tree.accuracy > 0.97 > 0.6 > tree.baseline
    assert explain(PROBLEM, given[::-1]).tree == tree
    assert "└─ scheme is <b>$^$: 100% of" in failure_text(explanation)
    assert "<b>" not in page("title", {"name": [failure_section(explanation)]})


def test_failures_that_follow_no_rule_show_in_the_held_out_accuracy():
    rng = np.random.default_rng(1)
    explanation = explain(PROBLEM, verdicts(lambda x: rng.random() < 0.3 and "bad_mesh", 200))
    assert "hints at most" in failure_text(explanation)


def test_a_known_constraint_counts_as_a_reason_but_grows_no_tree():
    explanation = explain(PROBLEM, verdicts(lambda x: x[0] > 0.3 and "out_of_region"))
    assert list(explanation.reasons) == ["out_of_region", "converged"]
    assert sum(explanation.cpu_s.values()) == 300
    assert explanation.tree is None
    assert "needs 5 designs" in failure_text(explanation)


def test_a_broken_limit_is_no_failure_to_the_tree():
    given = verdicts(lambda x: (x[2] > 6 and "diverged") or (x[0] > 0.5 and "unmet_constraint"))
    assert explain(PROBLEM, given).tree.blame == {"layers": 1}


def made_up(framework, seed, reached_after, sense):
    """Fails until its last record, which is the only one to reach the target."""
    problem = FunctionTarget("f", sum, Space([0], [1]), sense).description
    shared = {"design": [0.0], "fidelity": "standard", "cost": 1, "cpu_s": 1.5, "own_s": 0.5}
    records = [Record(reason="diverged", **shared)] * (reached_after or 99)
    if reached_after:
        records[-1] = Record(objectives=[2.0], reason="converged", **shared)
    settings = Settings(method="sapso", budget=99, seed=seed, feasibility=framework)
    return Run(problem=problem, settings=settings, label=settings.label, records=records)


@pytest.mark.parametrize(("sense", "target"), [("minimise", 3), ("maximise", 1)])
def test_cost_to_a_target_is_tested_against_the_unscreened_method(sense, target):
    costs = {
        "none": [20, 31, 42, 53, 64, 75, 86],
        "online": [10, 11, 12, 13, 14, 15, 16],
        "offline": [21, 33, 45, 57, 69, 81, None],
    }
    runs = [made_up(k, i, n, sense) for k, each in costs.items() for i, n in enumerate(each)]
    found = tables(sections(runs, [target]))
    plain, online, offline = found["runs-to-target"]
    p = pytest.approx(wilcoxon(costs["none"], costs["online"]).pvalue)
    assert plain[2:4] + plain[5:] == [7, 53, None, None]
    assert online == ["saPSO online", target, 7, 13, np.std(costs["online"], ddof=1), p, "better"]
    assert offline[2:4] + offline[5:] == [6, 51, p, "worse"]
    assert found["seconds-to-target"][1][3] == 26


def test_report_of_screened_runs_has_precision_training_and_the_tree():
    target = FunctionTarget("f", lambda x: x[0] if x[1] < 0.5 else None, Space([0, 0], [1, 1]))
    runs = [
        drive(target, Settings(method="random", budget=150, seed=seed, feasibility=framework))
        for seed in range(2)
        for framework in ("none", "offline", "online")
    ]
    found = [*sections(runs, []), failure_section(explain(target.description, run_verdicts(runs)))]
    assert [each.title for each in found] == ["Screening", "Failures"]
    offline, online = tables(found)["classifiers"]
    assert min(offline[2], online[2]) > 0.75
    assert (offline[3], offline[5], online[5]) == (1, 150, 0)
    assert tables(found)["blame"] == [["x2", 100]]
    assert sum(isinstance(block, Plot) for each in found for block in each.blocks) == 2
    assert page("title", {"f": found}).count("<img") == 2


def test_report_says_nothing_where_nothing_failed():
    run = drive(FunctionTarget("f", sum, Space([0], [1])), Settings(method="random", budget=5))
    assert sections([run], []) == []


def test_targets_table_has_no_test_where_nothing_is_screened():
    table = sections([made_up("none", 0, 4, "minimise")], [3])[0].blocks[0]
    assert table.header == ["Method", "Target", "Reached", "Mean", "Std"]
    assert table.rows == [["saPSO", 3, 1, 4, None]]


def test_one_solver_run_is_singular():
    comparison = Comparison([made_up("none", 0, 1, "minimise")])
    assert summary(comparison, 1).caption.startswith("Best value after 1 solver run,")
    assert comparison.spending(1000) == "1,000 solver runs"
