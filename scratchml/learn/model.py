"""A trained model, and the file that it is saved in."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import nn
from ..arrays import Array, as_floats
from ..checks import unchecked
from ..files import PathLike, naming, open_hdf5, read_array, replacing
from .inputs import as_labels, as_rows, column_names, columns_named
from .scores import score
from .training import History

FORMAT, VERSION = "scratchml model", 1
BLOCK = 2048  # rows to predict at a time, so that memory does not grow with the table


@dataclass(eq=False, repr=False)
class Model:
    parameters: nn.Parameters  # they take `x - center`, and answer in the target's own units
    center: Array
    classes: Array | None  # in the order of predict_proba's columns; None for regression
    flat: bool  # whether predictions are (m,) rather than (m, targets)
    feature_names: list[str] | None
    target_names: list[str] | None
    solver: str
    history: History

    @property
    def task(self) -> str:
        return "regression" if self.classes is None else "classification"

    def predict(self, X: Any) -> Array:
        """Quantities or class labels. A data frame's columns are matched by name."""
        if self.classes is not None:
            return self.classes[self.predict_proba(X).argmax(axis=1)]
        outputs = self._outputs(X)
        return outputs[:, 0] if self.flat else outputs

    def predict_proba(self, X: Any) -> Array:
        """The probability of each of `classes`, (m, classes)."""
        if self.classes is None:
            raise ValueError("A regression model has no probabilities. Use predict.")
        A2 = self._outputs(X)
        return np.hstack([1 - A2, A2]) if len(self.classes) == 2 else A2

    def score(self, X: Any, y: Any) -> float:
        """R² or accuracy. It is a fair figure only on rows that the model has not seen."""
        predicted, y = self.predict(X), as_labels("y", y)
        if y.size != predicted.size:
            raise ValueError(f"y has shape {y.shape}, but the predictions have {predicted.shape}.")
        return score(self.task, y, predicted)

    def _outputs(self, X: Any) -> Array:
        if self.feature_names and (given := column_names(X)) and given != self.feature_names:
            X = columns_named(X, self.feature_names)
        X, _ = as_rows(X)
        if X.shape[1] != len(self.center):
            raise ValueError(f"X has {X.shape[1]} columns, but the model takes {len(self.center)}.")
        outputs = np.empty((len(X), len(self.parameters["b2"])))
        with np.errstate(under="ignore"):
            for i in range(0, len(X), BLOCK):
                x = (X[i : i + BLOCK] - self.center).T
                outputs[i : i + BLOCK] = unchecked(nn.forward_propagation)(x, self.parameters)[0].T
        return outputs

    def save(self, path: PathLike) -> None:
        """Write an HDF5 file of plain arrays. If that fails, an older file stays whole."""
        import h5py

        arrays = self.parameters | {
            "center": self.center,
            "classes": self.classes,
            "feature_names": self.feature_names,
            "target_names": self.target_names,
            "training_loss": self.history.training,
            "validation_loss": self.history.validation,
        }
        with replacing(path) as draft, h5py.File(draft, "w", libver="v108") as file:
            file.attrs.update(
                format=FORMAT,
                version=VERSION,
                activation=self.parameters.activation,
                output=self.parameters.output,
                flat=self.flat,
                solver=self.solver,
                best_iteration=self.history.best_iteration,
            )
            for name, values in arrays.items():
                if values is not None:
                    array = np.asarray(values)
                    array = np.char.encode(array, "utf-8") if array.dtype.kind == "U" else array
                    file.create_dataset(name, data=array, fletcher32=array.size > 0)

    def __repr__(self) -> str:
        n_h, n_x = self.parameters["W1"].shape
        kind = self.parameters.activation
        layer = "linear" if kind == "identity" else f"{n_h} {kind} units"
        return f"<Model for {self.task}: {n_x} inputs, {layer}>"


def load(path: PathLike) -> Model:
    """Read a file from `Model.save`. Nothing in it is run as code."""
    with naming(path), open_hdf5(path, "a scratchml model") as file:
        attrs = file.attrs
        if str(attrs.get("format")) != FORMAT:
            raise ValueError("It is an HDF5 file, but not a scratchml model.")
        if str(attrs["version"]) != str(VERSION):
            raise ValueError(
                f"It is a model of format version {attrs['version']}, and this scratchml reads "
                f"version {VERSION}. Upgrade to a newer scratchml."
            )

        def optional(name: str) -> Any:
            array = read_array(file, name) if name in file else None
            return (
                np.char.decode(array, "utf-8")
                if array is not None and array.dtype.kind == "S"
                else array
            )

        arrays = {
            name: as_floats(name, read_array(file, name)) for name in ("W1", "b1", "W2", "b2")
        }
        parameters = nn.Parameters(arrays, attrs["activation"], attrs["output"])
        center, classes = as_floats("center", read_array(file, "center")), optional("classes")
        names = [optional(key) for key in ("feature_names", "target_names")]
        features, targets = (None if array is None else array.tolist() for array in names)
        losses = (read_array(file, f"{part}_loss").tolist() for part in ("training", "validation"))
        history = History(next(losses), next(losses), int(attrs["best_iteration"]))

        n_y = len(nn.forward_propagation(center.reshape(-1, 1), parameters)[0])  # checks the shapes
        n_classes = 0 if parameters.output == "linear" else max(n_y, 2)
        if n_classes != (0 if classes is None else len(classes)) or len(features or center) != len(
            center
        ):
            raise ValueError("It is damaged: its classes or names do not fit its weights.")
        flat, solver = bool(attrs["flat"]), str(attrs["solver"])
        return Model(parameters, center, classes, flat, features, targets, solver, history)
