"""The teacher at the door of `logistic` and `nn`.

`@checked` converts a function's arguments to arrays and explains the usual mistakes, so that the
function itself holds only equations. It knows each argument by its name: X, Y, w, parameters...
"""

import functools
import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, ParamSpec, TypeVar

import numpy as np

from .activations import ACTIVATIONS
from .arrays import Array, Arrays, as_floats, one_of, positive_number, whole_number
from .losses import OUTPUTS
from .parameters import Parameters

P = ParamSpec("P")
R = TypeVar("R")

_trusted = ContextVar("trusted", default=False)


@contextmanager
def trusted() -> Iterator[None]:
    """Skip the checks inside, where the arrays are the library's own. Input is checked once."""
    token = _trusted.set(True)
    try:
        with np.errstate(under="ignore"):  # e^-800 is meant to round to 0
            yield
    finally:
        _trusted.reset(token)


def checked(function: Callable[P, R]) -> Callable[P, R]:
    signature = inspect.signature(function)
    names = list(signature.parameters)

    @functools.wraps(function)
    def door(*args: Any, **kwargs: Any) -> Any:
        if _trusted.get():
            return function(*args, **kwargs)
        if kwargs or len(args) > len(names):
            given = signature.bind(*args, **kwargs).arguments
        else:
            given = dict(zip(names, args, strict=False))
        _check_settings(given)
        _check_arrays(given)
        with trusted():
            return function(**given)  # type: ignore[call-arg]

    return door


def _check_settings(given: Arrays) -> None:
    for name, value in given.items():
        if name in ("dim", "n_x", "n_h", "n_y"):
            given[name] = whole_number(name, value)
        elif name == "num_iterations":
            given[name] = whole_number(name, value, least=0)
        elif name in ("learning_rate", "lambd"):
            given[name] = positive_number(name, value, or_zero=name == "lambd")
        elif name in ("activation", "output"):
            one_of(name, value, ACTIVATIONS if name == "activation" else OUTPUTS)
    if given.get("output") == "softmax" and given.get("n_y") == 1:
        raise ValueError("A softmax has an output for each class, so n_y must be at least 2.")


def _check_arrays(given: Arrays) -> None:
    """Check the model, then the examples against it. The model takes the examples' precision."""
    n_x, n_y, output = None, None, given.get("output", "sigmoid")
    for name in given.keys() & {"X", "X_train", "X_test", "A2"}:
        given[name] = _matrix(name, given[name])
    dtype = given["X"].dtype if "X" in given else None

    if "w" in given:
        given["w"], given["b"] = _logistic(given["w"], given["b"], dtype)
        n_x, n_y = len(given["w"]), 1
    elif "X_train" in given:
        n_y = 1
    elif "parameters" in given and not ("A2" in given and given["parameters"] is None):
        network = given["parameters"] = _network(given["parameters"], dtype)
        n_x, n_y, output = network["W1"].shape[1], len(network["W2"]), network.output

    for x, y in ("X", "Y"), ("X_train", "Y_train"), ("X_test", "Y_test"), ("A2", "Y"):
        if x not in given:
            continue
        if x == "A2":
            n_y = _predictions(given["A2"], n_y, output)
        else:
            n_x = _features(x, given[x], n_x)
        if y in given:
            given[y] = _targets(y, given[y], x, given[x], n_y, output)

    if "cache" in given:
        _cache(given["cache"], given["parameters"], given["X"])
    if "grads" in given:
        given["grads"] = _gradients(given["grads"], given["parameters"])


def _matrix(name: str, values: Any) -> Array:
    X = as_floats(name, values)
    if X.ndim > 2:
        mend = f"Flatten each example into a column with {name}.reshape(len({name}), -1).T."
    elif X.ndim < 2:
        mend = f"Use {name}.reshape(-1, 1) for one example, or {name}.reshape(1, -1) for one row."
    else:
        return X
    raise ValueError(f"{name} has shape {X.shape}, but must have one example per column. {mend}")


def _features(name: str, X: Array, n_x: int | None) -> int:
    if n_x is not None and len(X) != n_x:
        mend = "Use the same features that the model was made for."
        if X.shape[1] == n_x:
            mend = f"It seems to have one example per row: pass {name}.T."
        raise ValueError(
            f"{name} has shape {X.shape}, but the model expects ({n_x}, m): "
            f"{n_x} features, with one example per column. {mend}"
        )
    return len(X)


def _targets(name: str, values: Any, x: str, X: Array, n_y: int | None, output: str) -> Array:
    given = as_floats(name, values)
    Y, m = np.atleast_2d(given), X.shape[1]
    if output == "softmax" and Y.shape == (1, m):
        Y = _one_hot(name, Y, n_y)
    if Y.shape != (n_y or len(Y), m):
        mend = f"Give each of the {m} columns of {x} its target, with a row for each output."
        if Y.ndim == 2 and len(Y) == m:
            mend = f"It seems to have one example per row: pass {name}.T."
        elif len(X) in Y.shape:
            both = f" and {name}.T" if len(Y) == len(X) > 1 else ""
            mend = (
                f"{x} has shape {X.shape} and seems to have one example per row: pass {x}.T{both}."
            )
        raise ValueError(f"{name} has shape {given.shape}, not ({n_y or 'n_y'}, {m}). {mend}")
    if output != "linear" and not ((Y == 0) | (Y == 1)).all():
        labels = np.unique(Y)
        mend = "A network takes output='softmax' for several classes, 'linear' for quantities."
        if len(labels) <= 2:
            mend = f"Convert them with ({name} == {labels[-1]:g})."
        found = ", ".join(f"{label:g}" for label in labels[:6])
        raise ValueError(f"{name} must hold the labels 0 and 1, but holds {found}. {mend}")
    if output == "softmax" and (Y.sum(axis=0) != 1).any():
        raise ValueError(f"Each column of {name} must hold exactly one 1, in its class's row.")
    return Y.astype(X.dtype, copy=False)


def _one_hot(name: str, labels: Array, n_y: int | None) -> Array:
    """Class numbers (1, m) as columns that mark the class with a 1, (n_y, m)."""
    classes = np.arange(n_y or max(2, len(np.unique(labels))))
    if not np.isin(labels, classes).all():
        raise ValueError(
            f"{name} must hold class numbers from 0 to {classes[-1]}, but runs from "
            f"{labels.min():g} to {labels.max():g}. "
            f"Renumber them with np.unique({name}, return_inverse=True)[1]."
        )
    return classes[:, None] == labels


def _predictions(A2: Array, n_y: int | None, output: str) -> int:
    if len(A2) != (n_y or 1):
        raise ValueError(
            f"A2 has shape {A2.shape}, not ({n_y or 1}, m). Without parameters the cost is that of "
            "one sigmoid output: for any other, pass the parameters that A2 came from."
        )
    if output != "linear" and (A2.min() < 0 or A2.max() > 1):
        raise ValueError(
            "A2 must hold probabilities, from 0 to 1. If it comes from a linear output, "
            "pass the parameters too: compute_cost(A2, Y, parameters)."
        )
    return len(A2)


def _logistic(w: Any, b: Any, dtype: Any) -> tuple[Array, float]:
    w, b = as_floats("w", w), as_floats("b", b)
    if w.shape != (w.size, 1):
        raise ValueError(f"w has shape {w.shape}, but must be (n_x, 1). Use w.reshape(-1, 1).")
    if b.size != 1:
        raise ValueError(f"b has shape {b.shape}, but must be a single number.")
    return w.astype(dtype, copy=False), b.item()


def _network(parameters: Any, dtype: Any) -> Parameters:
    if not isinstance(parameters, Parameters):
        raise TypeError(
            f"parameters is a {type(parameters).__name__}, which does not say what its activation "
            'is. Wrap it: parameters = nn.Parameters(parameters, activation="tanh")  # or "relu"'
        )
    if set(parameters) != {"W1", "b1", "W2", "b2"}:
        raise ValueError(f"parameters must hold W1, b1, W2 and b2, not {list(parameters)}.")
    arrays = {name: as_floats(name, value) for name, value in parameters.items()}
    if arrays["W1"].ndim != 2 or arrays["W2"].ndim != 2:
        raise ValueError("W1 and W2 must be matrices, of shapes (n_h, n_x) and (n_y, n_h).")
    n_h, n_y = len(arrays["W1"]), len(arrays["W2"])
    for name, shape in {"W2": (n_y, n_h), "b1": (n_h, 1), "b2": (n_y, 1)}.items():
        if arrays[name].shape != shape:
            raise ValueError(
                f"{name} has shape {arrays[name].shape}, but W1 has {n_h} rows and W2 has {n_y}, "
                f"one for each unit, so it must be {shape}. Reshape or transpose the wrong one."
            )
    return parameters | {name: np.asarray(array, dtype) for name, array in arrays.items()}


def _cache(cache: Arrays, parameters: Parameters, X: Array) -> None:
    for name, W in ("A1", "W1"), ("A2", "W2"):
        shape = (len(parameters[W]), X.shape[1])
        if not isinstance(cache, dict) or np.shape(cache.get(name, ())) != shape:
            raise ValueError(
                f"cache must hold {name} of shape {shape}. "
                "Get it from the same X: A2, cache = forward_propagation(X, parameters)."
            )


def _gradients(grads: Arrays, parameters: Parameters) -> Arrays:
    arrays = {}
    for name, array in parameters.items():
        key = "d" + name
        if key not in grads or np.shape(grads[key]) != array.shape:
            found = f"has shape {np.shape(grads[key])}" if key in grads else "is missing"
            raise ValueError(f"grads['{key}'] {found}: it must have {name}'s shape, {array.shape}.")
        arrays[key] = as_floats(key, grads[key]).astype(array.dtype, copy=False)
    return arrays
