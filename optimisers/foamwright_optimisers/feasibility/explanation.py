"""Why designs fail: the reasons by share, and a small decision tree over the variables."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.model_selection import train_test_split
from sklearn.tree import DecisionTreeClassifier

from foamwright.model import ProblemDescription, Reason, Variable
from foamwright_optimisers.feasibility.classifier import columns, features
from foamwright_optimisers.feasibility.verdicts import Verdict, by_class
from foamwright_optimisers.space import Space

DEPTH = 3
HELD_OUT = 0.25
LEAST_OF_EACH = 5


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
    reasons: dict[Reason, int]
    #: The CPU seconds of their solves, by reason.
    cpu_s: dict[Reason, float]
    #: None with fewer than five designs that were solved, or five that failed.
    tree: Tree | None


def explain(problem: ProblemDescription, verdicts: Sequence[Verdict]) -> Explanation:
    """Designs that a known constraint refused count among the reasons, but are no mystery, so the
    tree leaves them out. One that only breaks a limit was solved, and is no failure."""
    reasons = dict(Counter(each.reason for each in verdicts).most_common())
    cpu_s = dict.fromkeys(reasons, 0.0)
    for each in verdicts:
        cpu_s[each.reason] += each.cpu_s
    solved, failed = by_class(verdicts)
    if min(len(solved), len(failed)) < LEAST_OF_EACH:
        return Explanation(reasons, cpu_s, None)
    # Sorted, so that the split does not depend on the order in which the answers came.
    return Explanation(reasons, cpu_s, _tree(problem, sorted(solved + failed)))


def _tree(problem: ProblemDescription, verdicts: Sequence[Verdict]) -> Tree:
    space = Space.from_description(problem)
    inputs = features(space, np.array([each.design for each in verdicts]))
    fails = np.array([each.reason.is_failure for each in verdicts])
    seen, unseen, seen_fails, unseen_fails = train_test_split(
        inputs, fails, test_size=HELD_OUT, stratify=fails, random_state=0
    )
    model = DecisionTreeClassifier(max_depth=DEPTH, min_samples_leaf=3, random_state=0)
    fitted = model.fit(seen, seen_fails).tree_
    meanings = columns(space)

    def node(index: int, condition: str) -> Node:
        children = []
        if fitted.children_left[index] >= 0:
            variable, option = meanings[fitted.feature[index]]
            left, right = _conditions(problem.variables[variable], option, fitted.threshold[index])
            children.append(node(fitted.children_left[index], left))
            children.append(node(fitted.children_right[index], right))
        designs = int(fitted.n_node_samples[index])
        return Node(condition, designs, round(designs * fitted.value[index, 0, 1]), children)

    shares = np.bincount([variable for variable, _ in meanings], model.feature_importances_)
    names = problem.variables.names
    commoner_verdict = seen_fails.mean() > 0.5
    return Tree(
        root=node(0, "all"),
        blame={names[i]: float(shares[i]) for i in np.argsort(-shares) if shares[i]},
        held_out=len(unseen),
        accuracy=float(model.score(unseen, unseen_fails)),
        baseline=float(np.mean(unseen_fails == commoner_verdict)),
    )


def _conditions(variable: Variable, option: float | None, scaled: float) -> tuple[str, str]:
    """Of a split's two sides, in the variable's own unit."""
    if option is not None:
        word = variable.options[int(option)] if variable.options else f"{option:.0f}"
        return f"{variable.name} is not {word}", f"{variable.name} is {word}"
    span = variable.upper - variable.lower
    value = variable.lower + (float(scaled) + 1) / 2 * span
    if variable.kind == "integer":
        value = math.floor(value)
    # To a thousandth of the range or better, however far the range lies from zero.
    value = round(value, 3 - math.floor(math.log10(span)))
    text = f"{value:.15g} {variable.unit}".strip()
    return f"{variable.name} ≤ {text}", f"{variable.name} > {text}"
