"""The one descent loop. The update rule and the batches make it what it is."""

import copy
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

import numpy as np

from ..arrays import Arrays
from .rules import Rule

P = TypeVar("P", bound=Arrays)


def descend(
    gradient: Callable[..., Arrays],
    parameters: P,
    batches: Iterable[Any],
    rule: Rule,
    done: int = 0,
) -> tuple[P, Arrays]:
    """Take one step for each batch, after `done` earlier steps.

    A batch is the arguments of `gradient` that follow the parameters.
    Returns the new parameters, and the gradients that the last step followed.
    """
    parameters, grads = copy.copy(parameters), {}
    with np.errstate(over="raise", invalid="raise"):
        for iteration, batch in enumerate(batches, done):
            try:
                grads = gradient(parameters, *batch)
                parameters.update(rule(parameters, grads))
            except FloatingPointError:
                raise diverged(iteration) from None
    return parameters, grads


def diverged(iteration: int) -> FloatingPointError:
    return FloatingPointError(
        f"Training diverged at iteration {iteration}: a value is no longer finite. Lower the "
        "learning rate (try a tenth of it), or scale the inputs to about 1 (pixels: X / 255)."
    )
