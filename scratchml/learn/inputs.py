"""Users' tables and targets, checked and put in the network's terms."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Array, as_floats, one_of
from ..errors import OptionError
from ..names import find_columns, refuse_repeats

MAX_CLASSES = 1000


def column_names(X: Any) -> list[str] | None:
    """A data frame's column names. The 0, 1, 2... of one made without names do not count."""
    columns = list(getattr(X, "columns", []))
    return None if columns == list(range(len(columns))) else [str(name) for name in columns]


def columns_named(frame: Any, wanted: Sequence[str]) -> Any:
    """These columns of a data frame, in this order."""
    labels = list(frame.columns)
    return frame[[labels[j] for j in find_columns(wanted, [str(label) for label in labels])]]


def as_rows(X: Any, names: Sequence[str] | None = None) -> tuple[Array, list[str] | None]:
    """Return X as a matrix of floats, and its column names if it has any."""
    names = column_names(X) if names is None else [str(name) for name in names]
    try:
        matrix = as_floats("X", X)
    except ValueError:
        for name in getattr(X, "columns", []):  # to say which column is at fault
            as_floats(f"Column {name!r} of X", X[name])
        raise
    if matrix.ndim != 2:
        mend = "X.reshape(len(X), -1)" + ", or X.reshape(1, -1) for one row" * (matrix.ndim < 2)
        raise ValueError(f"X has shape {matrix.shape}, but needs one example per row. Use {mend}.")
    if names is not None:
        if len(names) != matrix.shape[1]:
            raise ValueError(f"There are {len(names)} names for {matrix.shape[1]} columns.")
        refuse_repeats(names)
    return matrix, names


def as_labels(name: str, values: Any) -> Array:
    """Numbers or text, with none missing."""
    labels = np.asarray(values)
    if labels.dtype.kind in "OUST":
        items = np.asarray(values, dtype=object).ravel().tolist()
        for i, item in enumerate(items):
            if not isinstance(item, str | bytes) and (item is None or str(item) in ("nan", "<NA>")):
                raise ValueError(f"{name} has a missing value (NaN or None) at index {i}.")
        labels = np.array(items).reshape(labels.shape)
        labels = labels if labels.dtype.kind in "biuf" else labels.astype(str)
    elif labels.dtype.kind in "mM":
        labels = labels.astype(str)
    if labels.dtype.kind != "U":
        as_floats(name, labels)
    return labels


@dataclass(eq=False)
class Target:
    values: Array  # as the user gave them: (m,), or (m, targets) for regression
    classes: Array | None  # sorted; None for regression
    codes: Array | None  # each row's position in `classes`
    names: list[str] | None

    @property
    def task(self) -> str:
        return "regression" if self.classes is None else "classification"

    @property
    def output(self) -> str:
        if self.classes is None:
            return "linear"
        return "sigmoid" if len(self.classes) == 2 else "softmax"

    def best_guess(self, rows: Array) -> Any:
        """The mean or the most common class of these rows: the best prediction that ignores X."""
        if self.classes is None or self.codes is None:
            return self.values[rows].mean(axis=0)
        return self.classes[np.bincount(self.codes[rows]).argmax()]

    def matrix(self) -> Array:
        """The network's Y, but with one example per row and not yet scaled."""
        if self.classes is None or self.codes is None:
            return self.values.reshape(len(self.values), -1)
        one_hot = self.codes[:, None] == np.arange(len(self.classes))
        return (one_hot[:, 1:] if len(self.classes) == 2 else one_hot).astype(np.float32)


def as_target(y: Any, task: str | None, m: int) -> Target:
    if task is not None:
        one_of("task", task, ("regression", "classification"))
    values = as_labels("y", y)
    if values.ndim not in (1, 2) or len(values) != m:
        raise ValueError(
            f"X has {m} rows, but y has shape {values.shape}. Both need one example per row."
        )
    if m < 2:
        raise ValueError("There is only 1 sample. Learning needs at least two rows.")
    name = getattr(y, "name", None)
    names = column_names(y) if name is None else [str(name)]
    categorical = str(getattr(y, "dtype", "")) == "category"
    task = task or ("classification" if categorical else _guess_task(values))
    if task == "regression":
        return Target(as_floats("y", values).astype(np.float64), None, None, names)

    if values.size != m:
        raise ValueError(f"y has shape {values.shape}, but classification needs one label per row.")
    classes, codes = np.unique(values.ravel(), return_inverse=True)
    if len(classes) < 2:
        raise ValueError(f"y has only one class, {classes[0]}. Classification needs at least two.")
    if len(classes) > MAX_CLASSES:
        raise ValueError(
            f"y has {len(classes):,} classes, and the limit is {MAX_CLASSES:,}. "
            "If it is a quantity, set task='regression'."
        )
    return Target(values.ravel(), classes, codes, names)


def _guess_task(values: Array) -> str:
    if values.dtype.kind in "bU":
        return "classification"
    if (values % 1).any():
        return "regression"
    distinct = len(np.unique(values))
    if distinct == 2 and values.size == len(values):
        return "classification"
    if distinct > max(50, values.size / 3):  # too many to be classes
        return "regression"
    problem = f"The target holds {distinct} different whole numbers: classes or quantities."
    raise OptionError(problem, "task", "classification", "regression")
