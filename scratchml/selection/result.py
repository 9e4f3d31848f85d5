"""What a selection gives the user."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .. import anneal
from ..arrays import Array
from ..learn import Model
from ..learn.inputs import column_names, columns_named


@dataclass(eq=False)
class Selection:
    """How well it predicts is for `assess_selection` or new rows to say, not for the search."""

    features: Array  # the chosen columns' positions, sorted
    feature_names: list[str] | None
    model: Model = field(repr=False)  # refitted on all rows; it takes the chosen columns alone
    usage: Array = field(repr=False)  # for each column, the share of good subsets that hold it
    history: anneal.History = field(repr=False)  # of the best search; its energies are optimistic
    best_by_stage: list[tuple[int, ...]] = field(repr=False)
    reason: str = field(repr=False)  # why the search stopped

    def transform(self, X: Any) -> Any:
        """The chosen columns of a table that has them all, or of a data frame that names them."""
        if self.feature_names and column_names(X):
            return columns_named(X, self.feature_names)
        X = np.asanyarray(X)
        if X.ndim != 2 or X.shape[1] != len(self.usage):
            raise ValueError(
                f"X has shape {X.shape}, but needs rows with all {len(self.usage)} columns. "
                "For the chosen columns alone, use .model.predict."
            )
        return X[:, self.features]

    def predict(self, X: Any) -> Array:
        return self.model.predict(self.transform(X))

    def predict_proba(self, X: Any) -> Array:
        return self.model.predict_proba(self.transform(X))
