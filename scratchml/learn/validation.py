"""Honest scores: every row is predicted by a model that never saw it, nor a copy of it."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from ..arrays import Array
from .fitting import fit
from .inputs import Target
from .scores import score
from .splits import assign_folds, join_identical_rows


class CrossValidation:
    def __init__(self, X: Array, target: Target, groups: Any, folds: int, seed: int | None) -> None:
        self.X, self.target, self.seed = X, target, seed
        self.metric = "R²" if target.classes is None else "accuracy"
        self.groups = join_identical_rows(X, groups)
        fold_of = assign_folds(self.groups, target.codes, folds, np.random.default_rng(seed))
        self.held_out = [fold_of == f for f in range(folds)]
        if target.codes is not None and any(np.ptp(target.codes[~h]) == 0 for h in self.held_out):
            raise ValueError(
                "A class has one row or group, so it cannot be both learnt and tested."
            )

    def pool(self, predictions: Iterable[Any]) -> Array:
        """Put each fold's predictions in the places of its held-out rows."""
        pooled = np.empty_like(self.target.values)
        for held, predicted in zip(self.held_out, predictions, strict=True):
            pooled[held] = predicted
        return pooled

    def score(self, pooled: Array) -> float:
        return score(self.target.task, self.target.values, pooled)

    def fit_score(self, hidden: int | None) -> float:
        """Of `fit` on all the columns."""
        X, y, task = self.X, self.target.values, self.target.task
        return self.score(
            self.pool(
                fit(X[~h], y[~h], task, hidden, self.seed, groups=self.groups[~h]).predict(X[h])
                for h in self.held_out
            )
        )

    def baseline_score(self) -> float:
        """Of always guessing the training rows' mean or majority."""
        return self.score(self.pool(self.target.best_guess(~held) for held in self.held_out))
