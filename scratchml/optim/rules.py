"""Update rules. Each turns parameters and their gradients into the next parameters."""

import itertools
from collections import defaultdict
from collections.abc import Callable

import numpy as np

from ..arrays import Arrays

Rule = Callable[[Arrays, Arrays], Arrays]


def gradient_descent(learning_rate: float) -> Rule:
    """Step straight downhill."""

    def update(parameters: Arrays, grads: Arrays) -> Arrays:
        return {name: p - learning_rate * grads["d" + name] for name, p in parameters.items()}

    return update


def momentum(learning_rate: float, beta: float = 0.9) -> Rule:
    """Step along a running mean of the gradients, in which their zigzags cancel."""
    v: Arrays = defaultdict(float)

    def update(parameters: Arrays, grads: Arrays) -> Arrays:
        for key, g in grads.items():
            v[key] = beta * v[key] + (1 - beta) * g
        return gradient_descent(learning_rate)(parameters, v)

    return update


def adam(learning_rate: float, beta1: float = 0.9, beta2: float = 0.999, eps: float = 1e-8) -> Rule:
    """Momentum, with each entry's step divided by the usual size of its gradient."""
    v: Arrays = defaultdict(float)  # running mean of the gradient
    s: Arrays = defaultdict(float)  # running mean of its square
    steps = itertools.count(1)

    def update(parameters: Arrays, grads: Arrays) -> Arrays:
        t, direction = next(steps), {}
        v_scale, s_scale = 1 - beta1**t, (1 - beta2**t) ** 0.5  # both means started from 0
        for key, g in grads.items():
            v[key] = beta1 * v[key] + (1 - beta1) * g
            s[key] = beta2 * s[key] + (1 - beta2) * g * g
            direction[key] = v[key] / (np.sqrt(s[key]) + eps * s_scale)
        return gradient_descent(learning_rate * s_scale / v_scale)(parameters, direction)

    return update


RULES: dict[str, Callable[[float], Rule]] = {
    "sgd": gradient_descent,
    "momentum": momentum,
    "adam": adam,
}
