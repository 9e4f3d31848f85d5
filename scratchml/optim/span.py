"""Train in the span of the examples, when there are far fewer of them than features.

The first layer's gradient is dZ @ X.T plus a multiple of the weights. So gradient descent keeps
the weights W a combination of the starting weights W0 and the examples:

    W = C @ B,  where the rows of B are those of W0 and then those of X.T,

and it can move the coordinates C instead. For 209 photos and 7 units, a row of C has 216 numbers
and a row of W has 12,288. A model uses X in just two products, and both become cheap:

    W @ X    = C @ (B @ X)     and B @ X is computed once
    dZ @ X.T = [0, dZ] @ B     so its coordinates are [0, dZ], with no arithmetic at all

A `Span` stands in for X and answers those two products, so the model's own equations run
unchanged. Nothing is factored or inverted, so repeated examples do no harm.
"""

from typing import Any

import numpy as np

from ..arrays import Array, Arrays
from ..losses import l2_penalty


def span_pays(X: Array, num_iterations: int, learning_rate: float) -> bool:
    """Whether the span is smaller than X, repays the cost of X.T @ X, and is precise enough."""
    m = X.shape[1]
    if 8 * m * m > X.nbytes or X.size < 50_000 or num_iterations < 5 + m / 10:
        return False
    # No entry of X.T @ X exceeds the largest squared length of an example. Its rounding error
    # reaches Z through coordinates that grow by about the learning rate at each step.
    with np.errstate(over="ignore"):
        largest = float(np.einsum("ij,ij->j", X, X).max())
    return 1e-16 * largest * learning_rate * num_iterations < 1e-9


class Span:
    __array_ufunc__ = None  # makes NumPy hand `array @ span` to __rmatmul__

    def __init__(self, X: Array, parameters: Any) -> None:
        """The first layer is "W1" with a row for each unit, or "w", a single column."""
        self.X, self.shape = X, X.shape
        self.name = "w" if "w" in parameters else "W1"
        self.W0 = self._rows(parameters[self.name]).astype(np.float64)
        n_h, m = len(self.W0), X.shape[1]

        self.BX = np.zeros((n_h + m, m))
        for W0, part in zip(np.array_split(self.W0, 4, 1), np.array_split(X, 4), strict=True):
            part = part.astype(np.float64, copy=False)  # a part at a time, to spare memory
            self.BX[:n_h] += W0 @ part
            self.BX[n_h:] += part.T @ part
        self.zeros = np.zeros((n_h, n_h))
        self.mT = _Transpose(self.zeros)
        self.start = parameters | {self.name: self._rows(np.eye(n_h, n_h + m))}  # C = [I, 0]

    def __rmatmul__(self, C: Array) -> Array:
        """W @ X."""
        return C @ self.BX

    def __matmul__(self, columns: Array) -> Array:
        """X @ dZ.T, in coordinates."""
        return np.concatenate([self.zeros, columns])

    def penalty_correction(self, coordinates: Arrays, lambd: float) -> float:
        """What to add to a cost whose L2 penalty squared C instead of W."""
        if lambd == 0:
            return 0.0
        C, m = self._rows(coordinates[self.name]), self.shape[1]
        C0, C1 = np.split(C, [len(C)], axis=1)  # W = C0 @ W0 + C1 @ X.T
        cross_terms = np.vdot(C @ self.BX + C0 @ self.BX[: len(C)], C1)
        penalty = l2_penalty(C0 @ self.W0, lambd, m) + lambd / (2 * m) * cross_terms
        return penalty - l2_penalty(C, lambd, m)

    def expand(self, arrays: Any, prefix: str = "") -> Any:
        """From coordinates back to weights, or to their gradients, in the precision of X."""
        dtype, name = self.X.dtype, prefix + self.name
        C0, C1 = np.split(self._rows(arrays[name]), [len(self.W0)], axis=1)
        W = C0 @ self.W0 + C1.astype(dtype) @ self.X.T
        arrays = arrays | {name: self._rows(W)}
        return arrays | {key: value.astype(dtype) for key, value in arrays.items()}

    def _rows(self, weights: Array) -> Array:
        return weights.T if self.name == "w" else weights


class _Transpose:
    __array_ufunc__ = None

    def __init__(self, zeros: Array) -> None:
        self.zeros = zeros

    def __rmatmul__(self, dZ: Array) -> Array:
        """dZ @ X.T, in coordinates."""
        return np.concatenate([self.zeros, dZ], axis=1)
