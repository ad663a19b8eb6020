"""From a scikit-learn classifier to the chance that a design can be solved."""

import pkgutil
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.special import expit
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from foamwright_optimisers.errors import SettingError
from foamwright_optimisers.space import Bools, Floats, Space

CLASSIFIERS: dict[str, Callable[[], Any]] = {
    # The shape of the paper's `patternnet`. Weight decay takes the place of its early stopping.
    "network": lambda: MLPClassifier((50,), "tanh", solver="lbfgs", alpha=0.03, max_iter=100),
    "forest": RandomForestClassifier,
    "logistic": lambda: LogisticRegression(C=100),
    "svm": lambda: SVC(C=10),
    "tree": DecisionTreeClassifier,
}


def columns(space: Space) -> list[tuple[int, float | None]]:
    """What a classifier sees: (variable, None) for a number, (variable, option) for each option."""
    found: list[tuple[int, float | None]] = []
    for index in range(space.dimension):
        if space.categorical[index]:
            options = np.arange(space.lower[index], space.upper[index] + 1)
            found += [(index, option) for option in options.tolist()]
        else:
            found.append((index, None))
    return found


def features(space: Space, designs: Floats) -> Floats:
    """One column for each of `columns`: a number scaled to ±1, or 1 where the option is taken."""
    snapped = space.snap(designs)
    scaled = 2 * (snapped - space.lower) / space.span - 1
    return np.column_stack(
        [
            scaled[:, i] if option is None else snapped[:, i] == option
            for i, option in columns(space)
        ]
    ).astype(float)


class Classifier:
    """`choice` is a key of CLASSIFIERS, the dotted name of a class, or an estimator to copy."""

    def __init__(self, space: Space, choice: Any, seed: int) -> None:
        self.is_trained = False
        self._space = space
        self._model = _estimator(choice)
        unseeded = {
            name: seed % 2**32
            for name, value in self._model.get_params().items()
            if name.endswith("random_state") and value is None
        }
        self._model.set_params(**unseeded)

    def fit(self, designs: Floats, solved: Bools) -> None:
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            self._model.fit(features(self._space, designs), solved)
        self.is_trained = True

    def chance(self, designs: Floats) -> Floats:
        inputs = features(self._space, designs)
        if hasattr(self._model, "predict_proba"):
            return np.asarray(self._model.predict_proba(inputs)[:, 1])
        return np.asarray(expit(self._model.decision_function(inputs)))


def _estimator(choice: Any) -> Any:
    model = choice
    if isinstance(choice, str):
        try:
            kind = CLASSIFIERS.get(choice) or pkgutil.resolve_name(choice)
            is_known = choice in CLASSIFIERS or issubclass(kind, BaseEstimator)  # type: ignore[arg-type]
            model = kind() if is_known else None
        except (ImportError, AttributeError, ValueError, TypeError):
            model = None
    if not (isinstance(model, BaseEstimator) and is_classifier(model)):
        raise SettingError(
            f"classifier is {choice!r}. Give one of {', '.join(CLASSIFIERS)}, or a scikit-learn "
            "classifier, such as sklearn.ensemble.ExtraTreesClassifier."
        )
    return clone(model)
