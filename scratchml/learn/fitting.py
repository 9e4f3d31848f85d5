"""`fit`: choose a network and a solver for the table, train, and undo the scaling."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .. import nn
from ..arrays import Array, one_of, whole_number
from ..checks import trusted
from ..files import check_size
from ..optim.rules import RULES
from .inputs import Target, as_rows, as_target
from .model import Model
from .scaling import principal_axes, standardize
from .solvers import first_weights
from .splits import group_numbers
from .training import Trainer

MANY_ROWS = 10_000  # past this, mini-batches are quicker than steps on all the rows
FEW_COLUMNS = 20
COLLINEAR = 100  # the ratio of the widest spread of the inputs to the narrowest


def fit(
    X: Any,
    y: Any,
    task: str | None = None,
    hidden: int | None = None,
    seed: int | None = 0,
    *,
    activation: str | None = None,
    solver: str = "auto",
    lambd: float | None = None,
    networks: int | None = None,
    max_iterations: int | None = None,
    early_stopping: bool | None = None,
    validation_fraction: float = 0.1,
    patience: int = 5,
    learning_rate: float | None = None,
    batch_size: int | None = None,
    groups: Any = None,
    feature_names: Sequence[str] | None = None,
) -> Model:
    """Train a network to predict y from the rows of X. Options left as None follow from the data.

    >>> model = fit([[1], [2], [3], [7], [8], [9]], ["low"] * 3 + ["high"] * 3)
    >>> model.predict([[0], [10]]).tolist()
    ['low', 'high']

    task            "regression" or "classification"
    hidden          the number of hidden units; 0 gives a linear model
    solver          "lm" (regression only), "lbfgs", or on mini-batches "adam", "momentum", "sgd"
    lambd           the strength of the L2 penalty
    networks        how many to train and average
    early_stopping  hold out `validation_fraction` of the rows, stop after `patience` iterations
                    without progress on them, and keep the best weights; on for mini-batches
    groups          a label for each row; the rows of a group are held out together
    """
    X, names = as_rows(X, feature_names)
    target, rng = as_target(y, task, len(X)), np.random.default_rng(seed)
    one_of("solver", solver, ("auto", "lm", "lbfgs", *RULES))
    if solver == "lm" and target.classes is not None:
        raise ValueError("The solver 'lm' is for regression. For classes, use 'lbfgs' or 'adam'.")
    if solver == "auto" and (len(X) > MANY_ROWS or learning_rate or batch_size):
        solver = "adam"
    if hidden is not None:
        whole_number("hidden", hidden, least=0)

    Z, center, gain = standardize(X)
    Y = target.matrix()
    if target.classes is None:
        Y, y_center, y_gain = standardize(Y)
    basis = _basis(
        Z, compress=solver not in RULES and (target.classes is None or len(Z) < Z.shape[1])
    )
    Z = Z if basis is None else Z @ basis.T
    if networks is None and hidden is not None:
        networks = 1
    solver, hidden = _plan(solver, hidden, target, len(Z), Z.shape[1], Y.shape[1])
    if networks is None:  # on a small table a small network is cheap, and depends on its luck
        networks = 3 if solver == "lm" and Y.size * (hidden * Z.shape[1]) ** 2 < 3e6 else 1
    dtype = np.float64 if solver == "lm" else np.float32
    Z, Y = Z.astype(dtype, copy=False).T, Y.T.astype(dtype, order="C")

    trainer = Trainer(
        solver,
        lambd,
        max_iterations,
        early_stopping,
        validation_fraction,
        patience,
        learning_rate,
        batch_size,
        group_numbers(groups, len(X)),
        target.codes,
        rng,
    )
    activation = activation or ("tanh" if solver == "lm" else "relu")
    starts = [
        first_weights(Z, hidden, len(Y), activation, target.output, rng)
        for _ in range(whole_number("networks", networks))
    ]
    with trusted():
        trained, histories = zip(*(trainer.train(start, Z, Y) for start in starts), strict=True)

    # Scaling is linear, so it folds into the weights, which then work in the user's own units.
    network = _average(trained)
    network["W1"] = (network["W1"] if basis is None else network["W1"] @ basis) * gain
    if target.classes is None:
        spread = np.divide(1, y_gain, out=np.zeros_like(y_gain), where=y_gain > 0)[:, None]
        network["W2"], network["b2"] = (
            spread * network["W2"],
            spread * network["b2"] + y_center[:, None],
        )
    flat = target.values.ndim == 1
    return Model(network, center, target.classes, flat, names, target.names, solver, histories[0])


def _basis(Z: Array, compress: bool) -> Array | None:
    """Other axes for the inputs, as rows, where the columns are too alike to serve."""
    n = Z.shape[1]
    if n < 2 or not (n <= FEW_COLUMNS or compress and min(Z.shape) <= 300):
        return None
    axes, spreads = principal_axes(Z[:: -(-len(Z) // MANY_ROWS)])
    if len(axes) == 0:
        return None
    if n <= FEW_COLUMNS and spreads.max() > COLLINEAR * spreads.min():
        return (
            axes / spreads[:, None]
        )  # whiten: what a few wavelengths tell is in their differences
    return axes if compress and len(axes) < 0.8 * n else None


def _plan(
    solver: str, hidden: int | None, target: Target, m: int, n_x: int, n_y: int
) -> tuple[str, int]:
    """Levenberg–Marquardt fits quantities best, but its steps cost the square of the weights."""
    affordable = min(300, (4e8 / (m * n_y)) ** 0.5) // (n_x + 1 + n_y)  # hidden units
    units = int(np.clip(min(affordable, max(4, min(m // 40, 8), m // 60) + 2 * (n_y - 1)), 2, 32))
    if solver == "auto":
        weights = (units if hidden is None else hidden or n_y) * (n_x + 1 + n_y)
        small = weights <= 600 and m * n_y * weights**2 <= 1e9
        # With few rows for its columns, no network can learn much more than a small one.
        enough = hidden is not None or units >= 4 + n_y // 2 or m < 3 * n_x and n_y == 1
        solver = "lm" if target.classes is None and small and enough else "lbfgs"
    if hidden is None:
        hidden = {"lm": units, "lbfgs": 64}.get(solver, 100)
    if solver == "lm":
        weights = (hidden or n_y) * (n_x + 1 + n_y)
        check_size("The Jacobian of the solver 'lm'", (weights, max(weights, m * n_y)))
    return solver, hidden


def _average(networks: Sequence[nn.Parameters]) -> nn.Parameters:
    """The mean of several networks' logits is one network, with all their hidden units."""
    arrays = {
        name: [network[name].astype(np.float64) for network in networks] for name in networks[0]
    }
    return networks[0] | {
        "W1": np.vstack(arrays["W1"]),
        "b1": np.vstack(arrays["b1"]),
        "W2": np.hstack(arrays["W2"]) / len(networks),
        "b2": np.mean(arrays["b2"], axis=0),
    }
