"""The price of a subset of columns. A subset is a sorted tuple of their positions."""

import copy
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from .. import nn
from ..arrays import Array
from ..checks import unchecked
from ..learn.inputs import Target
from ..learn.scaling import standardize, whitener
from ..learn.solvers import first_weights, least_squares
from ..optim.descent import descend
from ..optim.rules import adam

Subset = tuple[int, ...]
LM_STEPS, ADAM_STEPS, HINTS = 14, 50, 8


class Price(NamedTuple):
    energy: float  # lower is better
    doubt: float  # a subset whose energy is within this much more is as good
    hints: Sequence[int] = ()  # columns that look worth adding
    weakest: int | None = None  # the column that looks least worth keeping


class Scorer(ABC):
    batch = 1  # how many subsets it prices efficiently at once

    def __init__(self) -> None:
        self.known: dict[Subset, Price] = {}

    def apart(self) -> "Scorer":
        """A scorer that gives the same prices, and leaves this one unchanged as it works."""
        twin = copy.copy(self)
        twin.known = dict(self.known)
        return twin

    def prices(self, subsets: Sequence[Subset]) -> list[Price]:
        """No subset is priced twice."""
        if new := [subset for subset in dict.fromkeys(subsets) if subset not in self.known]:
            self.known.update(zip(new, self.compute(new), strict=True))
        return [self.known[subset] for subset in subsets]

    @abstractmethod
    def compute(self, subsets: list[Subset]) -> list[Price]: ...


class FunctionScorer(Scorer):
    """A user's `score(X[:, subset], y)`, where higher is better."""

    def __init__(self, score: Callable[[Array, Array], Any], X: Array, y: Array) -> None:
        super().__init__()
        self.score, self.X, self.y = score, X, y

    def compute(self, subsets: list[Subset]) -> list[Price]:
        return [self._price(subset) for subset in subsets]

    def _price(self, subset: Subset) -> Price:
        scores = np.asarray(self.score(self.X[:, subset], self.y), dtype=float).ravel()
        if not (scores.size and (scores < math.inf).all()):
            name = getattr(self.score, "__name__", "")
            raise ValueError(f"The score function {name} gave {scores} for the columns {subset}.")
        if scores.min() == -math.inf:
            return Price(math.inf, 0.0)
        if scores.size == 1:
            return Price(-scores[0], 0.005 * abs(scores[0]))
        return Price(-scores.mean(), scores.std(ddof=1) / math.sqrt(scores.size))


class NetworkScorer(Scorer):
    """The logarithm of a small network's cross-validated squared error.

    The networks for all the subsets of a batch and all the folds are trained as one stack, whose
    leading axes are (subsets, folds). Each fold has its own starting weights, so that their luck
    averages out, and every subset gets the same ones, so that what is left of it cancels.
    """

    def __init__(
        self,
        X: Array,
        target: Target,
        folds: Array,
        width: int,
        hidden: int | None,
        rng: np.random.Generator,
    ) -> None:
        super().__init__()
        self.X, self.width, self.classifying = X, width, target.classes is not None
        n_folds = folds.max() + 1
        # A stack needs folds of one size, so the smaller ones repeat a few of their own rows.
        self.training = _padded(
            [np.flatnonzero((folds != f) & (folds >= 0)) for f in range(n_folds)]
        )
        self.validation = _padded([np.flatnonzero(folds == f) for f in range(n_folds)])
        self.real = np.arange(self.validation.shape[1]) < np.bincount(folds + 1)[1:, None]

        Y, m = target.matrix(), self.training.shape[1]
        n_y = Y.shape[1]
        if hidden is None:
            hidden = int(np.clip(m // 40, 3, 5)) if n_y <= 2 else min(2 * n_y, 16)
        weights = (hidden or n_y) * (width + 1 + n_y)
        self.use_lm = m * n_y * weights**2 <= 2e7 and weights <= 150
        self.batch = int(np.clip(200_000 // (m * n_y * weights), 2, 8))
        if self.classifying:
            self.Y, self.Y_validation = Y[self.training].mT.copy(), Y[self.validation].mT.copy()
        else:
            self.Y, self.Y_validation = (part.transpose(1, 0, 2) for part in self._scaled(Y))
        # Least squares takes classes as the numbers 0 and 1.
        output = "linear" if self.use_lm else target.output
        starts = [
            first_weights(width, hidden, n_y, "tanh", output, np.float32, rng)
            for _ in range(n_folds)
        ]
        self.start = starts[0] | {name: np.array([s[name] for s in starts]) for name in starts[0]}

    def _scaled(self, X: Array, spare: int = 0) -> tuple[Array, Array]:
        """Training and validation values (columns, folds, rows), scaled by the training rows."""
        shapes = [(X.shape[1] + spare, *rows.shape) for rows in (self.training, self.validation)]
        training, validation = (np.zeros(shape, np.float32) for shape in shapes)
        for f, (fitted, held) in enumerate(zip(self.training, self.validation, strict=True)):
            Z, center, gain = standardize(X[fitted])
            training[: X.shape[1], f] = Z.T
            validation[: X.shape[1], f] = np.clip((X[held] - center) * gain, -1e6, 1e6).T
        return training, validation

    @cached_property
    def columns(self) -> tuple[Array, Array]:
        """With a last column of zeros, which fills up subsets that are smaller than `width`."""
        return self._scaled(self.X, spare=1)

    def compute(self, subsets: list[Subset]) -> list[Price]:
        chosen = [subset + (-1,) * (self.width - len(subset)) for subset in subsets]
        X, X_validation = (values[chosen, :].swapaxes(1, 2) for values in self.columns)
        M = whitener(X).astype(np.float32)  # (subsets, folds, width, width)
        X, X_validation = M @ X, M @ X_validation

        with np.errstate(under="ignore"):
            network = self._train(X)
            predicted, _ = unchecked(nn.forward_propagation)(X_validation, network)
        if self.classifying:
            predicted = np.clip(predicted, 0, 1)
        errors = (self.Y_validation - predicted) * self.real[:, None]  # (subsets, folds, n_y, rows)
        pull = abs(network["W2"]).sum(axis=-2, keepdims=True) @ abs(network["W1"])
        return list(map(self._price, subsets, errors, X_validation, pull.sum(axis=(1, 2))))

    def _train(self, X: Array) -> nn.Parameters:
        stack = self.start | {
            name: np.broadcast_to(M, X.shape[:1] + M.shape) for name, M in self.start.items()
        }
        if not self.use_lm:
            linear = stack.activation == "identity"

            def gradient(parameters: nn.Parameters) -> dict[str, Array]:
                grads = unchecked(nn.gradient)(parameters, X, self.Y, 0.1)
                return grads | {"dW2": 0 * grads["dW2"]} if linear else grads

            return descend(gradient, stack, [()] * ADAM_STEPS, adam(0.1))[0]
        solver, unpack = least_squares(stack, X, self.Y, 1.0)
        is_weight = solver.penalty
        for _ in range(LM_STEPS):  # the noisier the fit, the more the weights are held back
            solver.penalty = is_weight * np.mean(solver.r**2, axis=-1, keepdims=True)
            solver.step()
        return unpack(solver.x)

    def _price(self, subset: Subset, errors: Array, X: Array, pull: Array) -> Price:
        losses = np.square(errors, dtype=np.float64).sum(axis=1)[self.real]
        # The floor keeps a perfect fit from looking infinitely better than a nearly perfect one.
        error = losses.mean() + (0.005 if self.classifying else 1e-5)
        doubt = losses.std() / math.sqrt(len(losses)) / error
        weakest = subset[pull[: len(subset)].argmin()]
        return Price(math.log(error), doubt, self._hints(subset, errors, X), weakest)

    @cached_property
    def shapes(self) -> tuple[Array, Array]:
        """Each column and its square on the validation rows, standardized: (columns, rows)."""
        x = np.clip(self.columns[1][:-1], -3, 3).reshape(self.X.shape[1], -1)
        return standardize(x.T)[0].T, standardize((x * x).T)[0].T

    def _hints(self, subset: Subset, errors: Array, X: Array) -> list[int]:
        """The columns that best explain the errors: alone, squared, or times one of the inputs."""
        e = errors.swapaxes(0, 1).reshape(errors.shape[1], -1)  # (n_y, rows)
        inputs = np.clip(X, -3, 3).swapaxes(0, 1).reshape(self.width, -1)
        x, x_squared = self.shapes
        alone = np.square(x @ e.T).sum(axis=1) + np.square(x_squared @ e.T).sum(axis=1)
        worst = e[np.vecdot(e, e).argmax()]
        promise = alone + np.square(x @ (inputs * worst).T).max(axis=1) / 2
        promise[list(subset)] = -1
        return np.argsort(-promise)[: min(HINTS, len(promise) - len(subset))].tolist()


def _padded(lists: list[Array]) -> Array:
    longest = max(map(len, lists))
    return np.array([np.resize(rows, longest) for rows in lists])
