"""Why designs fail: the reasons by share, and a small decision tree over the variables."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.model_selection import train_test_split
from sklearn.tree import DecisionTreeClassifier

from foamwright_optimisers.feasibility.classifier import columns, features
from foamwright_optimisers.feasibility.verdicts import Verdict, by_class
from foamwright_optimisers.space import Space

DEPTH, HELD_OUT, LEAST_OF_EACH = 3, 0.25, 5


@dataclass(frozen=True)
class Node:
    """The training designs that meet `condition` and those of the nodes above."""

    condition: str
    designs: int
    failed: int
    children: Sequence["Node"]


@dataclass(frozen=True)
class Tree:
    root: Node
    #: By variable, largest first: its share of all that the splits explain (Gini importance).
    blame: dict[str, float]
    held_out: int
    #: The share of held-out designs that the tree gets right.
    accuracy: float
    #: The share that always naming the commoner verdict gets right.
    baseline: float


@dataclass(frozen=True)
class Explanation:
    #: The number of designs by reason, commonest first.
    reasons: dict[str, int]
    #: The CPU seconds of their solves, by reason.
    cpu_s: dict[str, float]
    #: None with fewer than five feasible designs, or five that failed in the solver.
    tree: Tree | None


def explain(problem: Mapping[str, Any], verdicts: Sequence[Verdict]) -> Explanation:
    """`problem` is as `GET /v1/problems/{name}` describes it. Designs that a known constraint
    refused count among the reasons, but are no mystery, so the tree leaves them out."""
    reasons = dict(Counter(each.reason for each in verdicts).most_common())
    cpu_s = {name: sum(v.cpu_s for v in verdicts if v.reason == name) for name in reasons}
    feasible, failed = by_class(verdicts)
    is_enough = min(len(feasible), len(failed)) >= LEAST_OF_EACH
    # Sorted, so that the split does not depend on the order in which the answers came.
    return Explanation(
        reasons, cpu_s, _tree(problem, sorted(feasible + failed)) if is_enough else None
    )


def _tree(problem: Mapping[str, Any], verdicts: Sequence[Verdict]) -> Tree:
    space = Space.from_description(problem)
    inputs = features(space, np.array([each.design for each in verdicts]))
    fails = np.array([not each.feasible for each in verdicts])
    seen, unseen, seen_fails, unseen_fails = train_test_split(
        inputs, fails, test_size=HELD_OUT, stratify=fails, random_state=0
    )
    model = DecisionTreeClassifier(max_depth=DEPTH, min_samples_leaf=3, random_state=0)
    fitted, meanings = model.fit(seen, seen_fails).tree_, columns(space)

    def node(index: int, condition: str) -> Node:
        children, sides = [], (fitted.children_left[index], fitted.children_right[index])
        if sides[0] >= 0:
            variable, option = meanings[fitted.feature[index]]
            conditions = _conditions(
                problem["variables"][variable], option, fitted.threshold[index]
            )
            children = list(map(node, sides, conditions))
        designs = int(fitted.n_node_samples[index])
        return Node(condition, designs, round(designs * fitted.value[index, 0, 1]), children)

    shares = np.bincount([variable for variable, _ in meanings], model.feature_importances_)
    names = [variable["name"] for variable in problem["variables"]]
    return Tree(
        node(0, "all"),
        {names[index]: float(shares[index]) for index in np.argsort(-shares) if shares[index]},
        len(unseen),
        float(model.score(unseen, unseen_fails)),
        float(np.mean(unseen_fails == (seen_fails.mean() > 0.5))),
    )


def _conditions(variable: Mapping[str, Any], option: float | None, scaled: float) -> list[str]:
    """Of a split's two sides, in the variable's own unit."""
    name, span = variable["name"], variable["upper"] - variable["lower"]
    if option is not None:
        word = variable["options"][int(option)] if variable.get("options") else f"{option:.0f}"
        return [f"{name} is not {word}", f"{name} is {word}"]
    value = variable["lower"] + (float(scaled) + 1) / 2 * span
    if variable["kind"] == "integer":
        value = math.floor(value)
    # To a thousandth of the range or better, however far the range lies from zero.
    text = f"{round(value, 3 - math.floor(math.log10(span))):.15g} {variable.get('unit', '')}"
    return [f"{name} ≤ {text.strip()}", f"{name} > {text.strip()}"]
