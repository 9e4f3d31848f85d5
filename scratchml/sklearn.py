"""Thin scikit-learn estimators over `fit` and `select_features`. They need the `sklearn` extra."""

from functools import partial
from typing import Any

import numpy as np

from .arrays import Array
from .files import missing_extra
from .learn import fit
from .learn.inputs import as_target
from .learn.splits import join_identical_rows, search_folds
from .selection import select_features

try:
    from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, is_classifier
    from sklearn.feature_selection import SelectorMixin
    from sklearn.model_selection import PredefinedSplit, cross_val_score
    from sklearn.utils import check_random_state
    from sklearn.utils.multiclass import check_classification_targets, type_of_target
    from sklearn.utils.validation import check_is_fitted, validate_data
except ImportError:
    raise missing_extra("scikit-learn 1.6 or newer", "sklearn", "scratchml.sklearn") from None

__all__ = ["AnnealingSelector", "NetworkClassifier", "NetworkRegressor"]

FLOATS = [np.float64, np.float32]


def _seed(random_state: Any) -> int | None:
    if random_state is None or isinstance(random_state, int | np.integer):
        return None if random_state is None else int(random_state)
    return int(check_random_state(random_state).randint(2**31 - 1))


class _Network(BaseEstimator):
    def __init__(
        self,
        hidden: int | None = None,
        *,
        activation: str | None = None,
        solver: str = "auto",
        lambd: float | None = None,
        networks: int | None = None,
        max_iterations: int | None = None,
        early_stopping: bool | None = None,
        learning_rate: float | None = None,
        batch_size: int | None = None,
        random_state: Any = 0,
    ) -> None:
        self.hidden = hidden
        self.activation = activation
        self.solver = solver
        self.lambd = lambd
        self.networks = networks
        self.max_iterations = max_iterations
        self.early_stopping = early_stopping
        self.learning_rate = learning_rate
        self.batch_size = batch_size
        self.random_state = random_state

    def _fit(self, X: Array, y: Array, task: str) -> Any:
        options = self.get_params()
        self.model_ = fit(X, y, task, seed=_seed(options.pop("random_state")), **options)
        return self

    def _rows(self, X: Any) -> Array:
        check_is_fitted(self)
        return validate_data(self, X, reset=False, dtype=FLOATS)


class NetworkRegressor(RegressorMixin, _Network):
    """`scratchml.fit` for quantities, with its options. The `Model` is `model_`."""

    def fit(self, X: Any, y: Any) -> "NetworkRegressor":
        X, y = validate_data(self, X, y, dtype=FLOATS, multi_output=True, y_numeric=True)
        return self._fit(X, y, "regression")

    def predict(self, X: Any) -> Array:
        X = self._rows(X)
        return self.model_.predict(X)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags


class NetworkClassifier(ClassifierMixin, _Network):
    """`scratchml.fit` for classes, with its options. The `Model` is `model_`."""

    def fit(self, X: Any, y: Any) -> "NetworkClassifier":
        X, y = validate_data(self, X, y, dtype=FLOATS)
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        return self._fit(X, codes, "classification")

    def predict_proba(self, X: Any) -> Array:
        X = self._rows(X)
        return self.model_.predict_proba(X)

    def predict(self, X: Any) -> Array:
        X = self._rows(X)
        return self.classes_[self.model_.predict(X)]


class AnnealingSelector(SelectorMixin, BaseEstimator):
    """`scratchml.select_features`, with its options. The `Selection` is `selection_`.

    With an `estimator`, that scores the subsets instead of the network, by `scoring`, on the same
    `folds`. The `task` follows the estimator, or else a few whole numbers are taken for classes.
    """

    def __init__(
        self,
        n_features: int | str = "auto",
        *,
        estimator: Any = None,
        scoring: Any = None,
        task: str | None = None,
        max_features: int = 10,
        include: Any = None,
        hidden: int | None = None,
        folds: int | None = None,
        searches: int = 4,
        stage_length: int | None = None,
        time_limit: float | None = None,
        n_jobs: int | None = None,
        random_state: Any = 0,
    ) -> None:
        self.n_features = n_features
        self.estimator = estimator
        self.scoring = scoring
        self.task = task
        self.max_features = max_features
        self.include = include
        self.hidden = hidden
        self.folds = folds
        self.searches = searches
        self.stage_length = stage_length
        self.time_limit = time_limit
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: Any = None) -> "AnnealingSelector":
        X, y = validate_data(self, X, y, dtype=FLOATS, multi_output=True, ensure_min_samples=2)
        options = {k: v for k, v in self.get_params(deep=False).items() if v is not None}
        seed = _seed(options.pop("random_state", None))
        estimator, scoring = options.pop("estimator", None), options.pop("scoring", None)
        if estimator is not None:
            options.setdefault(
                "task", "classification" if is_classifier(estimator) else "regression"
            )
            target = as_target(y, options["task"], len(X))
            joined = join_identical_rows(X, groups)
            folds = search_folds(joined, target.codes, self.folds, np.random.default_rng(seed))
            options["score"] = partial(_cross_validate, estimator, scoring, PredefinedSplit(folds))
        elif scoring is not None:
            raise ValueError("scoring applies to an estimator. The network has its own score.")
        elif len(np.unique(y)) <= 20 and type_of_target(y, raise_unknown=True) == "multiclass":
            options.setdefault("task", "classification")
        names = getattr(self, "feature_names_in_", None)
        self.selection_ = select_features(
            X, y, seed=seed, groups=groups, feature_names=names, **options
        )
        return self

    def _get_support_mask(self) -> Array:
        check_is_fitted(self)
        return np.isin(np.arange(self.n_features_in_), self.selection_.features)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def _cross_validate(estimator: Any, scoring: Any, cv: Any, X: Array, y: Array) -> Array:
    return cross_val_score(estimator, X, y, scoring=scoring, cv=cv, error_score="raise")
