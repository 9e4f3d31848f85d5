"""How good predictions are."""

import numpy as np

from ..arrays import Array


def score(task: str, y: Array, predicted: Array) -> float:
    """Accuracy for classes. For quantities R², averaged over the targets."""
    if task == "classification":
        return float(np.mean(y.ravel() == predicted))
    y, predicted = y.reshape(len(y), -1), predicted.reshape(len(y), -1)
    error, variance = np.mean((y - predicted) ** 2, axis=0), y.var(axis=0)
    unexplained = np.divide(error, variance, out=(error > 0) * 1.0, where=variance > 0)
    return float(1 - unexplained.mean())
