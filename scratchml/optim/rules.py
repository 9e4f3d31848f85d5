"""Update rules. Each turns parameters and their gradients into the next parameters."""

from collections.abc import Callable

from ..arrays import Arrays

Rule = Callable[[Arrays, Arrays], Arrays]


def gradient_descent(learning_rate: float) -> Rule:
    """Step straight downhill."""

    def update(parameters: Arrays, grads: Arrays) -> Arrays:
        return {name: p - learning_rate * grads["d" + name] for name, p in parameters.items()}

    return update
