"""`fit`: choose a network and a solver for the table, train, and undo the scaling."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .. import nn
from ..arrays import one_of, whole_number
from ..optim.rules import RULES
from .inputs import as_rows, as_target
from .model import Model
from .planning import MANY_ROWS, choose_axes, choose_design
from .scaling import standardize
from .solvers import first_weights
from .splits import group_numbers
from .training import Trainer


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
    Y, regression = target.matrix(), target.classes is None
    if regression:
        Y, y_center, y_gain = standardize(Y)
    compress = solver not in RULES and (regression or len(Z) < Z.shape[1])
    axes = choose_axes(Z, whiten=lambd is None, compress=compress)
    Z = Z if axes is None else Z @ axes.T
    design = choose_design(solver, hidden, regression, len(Z), Z.shape[1], Y.shape[1])
    solver, hidden = design.solver, design.hidden
    networks = whole_number("networks", design.networks if networks is None else networks)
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
        first_weights(len(Z), hidden, len(Y), activation, target.output, dtype, rng)
        for _ in range(networks)
    ]
    with np.errstate(under="ignore"):
        trained, histories = zip(*(trainer.train(start, Z, Y) for start in starts), strict=True)

    # Scaling is linear, so it folds into the weights, which then work in the user's own units.
    network = _average(trained)
    network["W1"] = (network["W1"] if axes is None else network["W1"] @ axes) * gain
    if regression:
        spread = np.divide(1, y_gain, out=np.zeros_like(y_gain), where=y_gain > 0)[:, None]
        network["W2"] = spread * network["W2"]
        network["b2"] = spread * network["b2"] + y_center[:, None]
    flat = target.values.ndim == 1
    return Model(network, center, target.classes, flat, names, target.names, solver, histories[0])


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
