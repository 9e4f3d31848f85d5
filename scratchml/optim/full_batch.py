"""A textbook run: gradient descent on all the examples, with a record of its cost."""

import copy
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from ..arrays import Array, Arrays
from .descent import P, descend, diverged
from .rules import gradient_descent
from .span import Span, span_pays

RECORD_EVERY = 100
BLOCK = 40_000  # examples at a time: few enough for their activations to stay in the CPU's cache


def train(
    gradient: Callable[[P, Any, Array, float], Arrays],
    cost: Callable[[P, Any, Array, float], float],
    parameters: P,
    X: Array,
    Y: Array,
    lambd: float,
    num_iterations: int,
    learning_rate: float,
    print_cost: bool,
) -> tuple[P, Arrays, list[float]]:
    """Return the trained parameters, the last step's gradients and every 100th cost.

    The model is its two functions, `gradient` and `cost`, of (parameters, X, Y, lambd).
    """
    if num_iterations == 0:
        return copy.deepcopy(parameters), gradient(parameters, X, Y, lambd), []
    span = Span(X, parameters) if span_pays(X, num_iterations, learning_rate) else None
    examples, parameters = (span, span.start) if span else (X, parameters)
    if not span and X.shape[1] > BLOCK:
        gradient = _in_blocks(gradient)

    def finite_cost(iteration: int) -> float:
        with np.errstate(all="ignore"):
            value = cost(parameters, examples, Y, lambd)
            value += span.penalty_correction(parameters, lambd) if span else 0.0
        if not np.isfinite(value):
            raise diverged(iteration)
        return float(value)

    rule, costs = gradient_descent(learning_rate), []
    for done in range(0, num_iterations, RECORD_EVERY):
        costs.append(finite_cost(done))
        if print_cost:
            print(f"Cost after iteration {done}: {costs[-1]:f}")
        batches = [(examples, Y, lambd)] * min(RECORD_EVERY, num_iterations - done)
        parameters, grads = descend(gradient, parameters, batches, rule, done)

    final = finite_cost(num_iterations)
    if final > costs[0] * (1 + 1e-6):  # by more than rounding
        warnings.warn(
            f"The cost ended at {final:.4g}, above the {costs[0]:.4g} that it started from. "
            f"Try a learning rate below {learning_rate:g}, or scale the inputs to about 1.",
            RuntimeWarning,
            stacklevel=4,
        )
    if span:
        return span.expand(parameters), span.expand(grads, prefix="d"), costs
    return parameters, grads, costs


def _in_blocks(gradient: Callable[..., Arrays]) -> Callable[..., Arrays]:
    """A gradient is a mean over the examples, so it is also a weighted mean over blocks of them."""

    def blockwise(parameters: Arrays, X: Array, Y: Array, lambd: float) -> Arrays:
        total: Arrays = {}
        blocks = -(-X.shape[1] // BLOCK)
        for x, y in zip(np.array_split(X, blocks, 1), np.array_split(Y, blocks, 1), strict=True):
            share = x.shape[1] / X.shape[1]
            for name, grad in gradient(parameters, x, y, share * lambd).items():
                total[name] = total.get(name, 0) + share * grad
        return total

    return blockwise
