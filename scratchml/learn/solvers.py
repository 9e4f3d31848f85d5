"""The three ways that `fit` trains the network. Each yields the parameters after every iteration.

They take the textbook's shapes, and call the textbook's forward and backward passes.
"""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

from .. import nn
from ..arrays import Array, Arrays
from ..checks import unchecked
from ..optim.descent import descend
from ..optim.flat import flatten, unflatten
from ..optim.lbfgs import lbfgs
from ..optim.marquardt import Marquardt
from ..optim.rules import Rule
from .jacobian import output_jacobian

Steps = Iterator[nn.Parameters]


def first_weights(
    n_x: int,
    hidden: int,
    n_y: int,
    activation: str,
    output: str,
    dtype: Any,
    rng: np.random.Generator,
) -> nn.Parameters:
    """Half the textbook's size, so that the network starts nearly linear and bends as it must."""
    start = nn.initialize_parameters(n_x, hidden or n_y, n_y, activation, output, rng)
    start |= {
        "W1": start["W1"] / 2,
        "W2": start["W2"] / 2,
        "b1": rng.normal(0, 0.3, start["b1"].shape),
    }
    if hidden == 0:
        linear = {"W1": 0 * start["W1"], "b1": 0 * start["b1"], "W2": np.eye(n_y)}
        start = nn.Parameters(start | linear, "identity", output)
    return start | {name: array.astype(dtype) for name, array in start.items()}


def _free(parameters: nn.Parameters) -> Arrays:
    """What is trained. A linear model is a first layer alone, with W2 fixed at the identity."""
    names = ("W1", "b1") if parameters.activation == "identity" else parameters
    return {name: parameters[name] for name in names}


def minibatch(
    start: nn.Parameters,
    X: Array,
    Y: Array,
    lambd: float,
    rule: Rule,
    batch_size: int,
    rng: np.random.Generator,
) -> Steps:
    """An iteration is one pass through the examples in a random order.

    The weights jitter from batch to batch, so it yields their mean over the pass's second half.
    """
    m, free, done = X.shape[1], _free(start), 0
    rows = np.ascontiguousarray(X.T)  # whole rows are quick to gather

    def gradient(free: Arrays, batch: Array) -> Arrays:
        return unchecked(nn.gradient)(
            start | free, rows[batch].T, Y[:, batch], lambd * len(batch) / m
        )

    while True:
        batches = [(b,) for b in np.array_split(rng.permutation(m), -(-m // batch_size))]
        seen, stride = [], -(-len(batches) // 16)
        for i in range(0, len(batches), stride):
            free, _ = descend(gradient, free, batches[i : i + stride], rule, done + i)
            seen.append(flatten(free))
        done += len(batches)
        yield start | unflatten(np.mean(seen[len(seen) // 2 :], axis=0), free)


def quasi_newton(start: nn.Parameters, X: Array, Y: Array, lambd: float) -> Steps:
    free = _free(start)

    def propagate(x: Array) -> tuple[Array, float]:
        grads, cost = unchecked(nn.propagate)(start | unflatten(x, free), X, Y, lambd)
        return flatten({name: grads["d" + name] for name in free}), float(cost)

    for x in lbfgs(propagate, flatten(free)):
        yield start | unflatten(x, free)


def least_squares(start: nn.Parameters, X: Array, Y: Array, lambd: float) -> tuple[Marquardt, Any]:
    """Set up Levenberg–Marquardt for one network or a stack. Also returns what unpacks its x."""
    free = _free(start)
    is_weight = flatten({name: np.full(M.shape[-2:], name[0] == "W") for name, M in free.items()})

    def unpack(x: Array) -> nn.Parameters:
        return start | unflatten(x, free)

    def residuals(x: Array) -> Array:
        A2, _ = unchecked(nn.forward_propagation)(X, unpack(x))
        return (A2 - Y).reshape(*x.shape[:-1], -1)

    def jacobian(x: Array) -> Array:
        return output_jacobian(unpack(x), X)[..., : x.shape[-1], :]

    penalty = (lambd * is_weight).astype(X.dtype)
    return Marquardt(residuals, jacobian, flatten(free), penalty, 0.05 * X.shape[-1]), unpack


def marquardt(start: nn.Parameters, X: Array, Y: Array, lambd: float | None) -> Steps:
    """Without a `lambd`, the penalty is estimated from the data as training goes."""
    solver, unpack = least_squares(start, X, Y, lambd or 0.0)
    # Weights share a penalty if they leave the same input, are biases, or lead to the output.
    n_x = len(X)
    kinds: Arrays = {"W1": np.arange(n_x), "b1": n_x, "W2": n_x + 1, "b2": n_x}
    family = flatten({k: np.broadcast_to(kinds[k], M.shape) for k, M in _free(start).items()})
    if lambd is None:
        solver.penalty = np.full(len(family), 0.2)
    for iteration in itertools.count():
        solver.step()
        if lambd is None and iteration >= 2 and iteration % 2 == 0:
            solver.penalty = _evidence_penalty(solver, family, n_x)
        yield unpack(solver.x)


def _evidence_penalty(solver: Marquardt, family: Array, n_x: int) -> Array:
    """MacKay's evidence rule: the variance of the noise over the variance of a family's weights.

    Each variance counts only the degrees of freedom that the data determine. An input that does
    not help gets small weights, so a larger penalty, so smaller weights still.
    """
    covariance = np.linalg.inv(solver.curvature + np.diag(solver.penalty))
    determined = np.bincount(family, np.clip(1 - solver.penalty * np.diag(covariance), 0, 1))
    squares = np.bincount(family, solver.x**2)
    noise = solver.r @ solver.r / max(len(solver.r) - determined.sum(), 1)
    # One input has few weights to judge by, so each borrows a little from the others.
    determined[:n_x] += 0.2 * determined[:n_x].mean()
    squares[:n_x] += 0.2 * squares[:n_x].mean()
    # The rule assumes a linear model. For a network it is too lenient, by about half.
    return np.clip(1.5 * noise * (determined + 1e-4) / (squares + 1e-4), 1e-7, 1e6)[family]
