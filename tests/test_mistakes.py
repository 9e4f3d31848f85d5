import re

import numpy as np
import pytest

from scratchml import deep, logistic, nn
from scratchml.activations import ACTIVATIONS, Activation, identity, sigmoid, softmax
from scratchml.losses import OUTPUTS, Output
from scratchml.optim import rules

X = np.arange(15.0).reshape(3, 5) / 10
Y = np.array([[0, 1, 0, 1, 1]])
w = np.zeros((3, 1))
network = nn.initialize_parameters(3, 4, 1, seed=0)

TRAINERS = [
    lambda X, Y, rate=0.1: logistic.optimize(w, 0, X, Y, 2, rate)[0]["w"],
    lambda X, Y, rate=0.1: logistic.model(X, Y, X, Y, 2, rate)["w"],
    lambda X, Y, rate=0.1: nn.optimize(network, X, Y, 2, rate)[0]["W1"],
    lambda X, Y, rate=0.1: nn.nn_model(X, Y, 2, 2, learning_rate=rate, seed=0)["W1"],
    lambda X, Y, rate=0.1: deep.train(network, X, Y, 2, rules.momentum(rate))[0]["W1"],
]


@pytest.mark.parametrize("train", TRAINERS)
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((X.T, Y), r"pass X(_train)?\.T"),
        ((X.T, Y.T), r"pass X(_train)?\.T"),
        ((X, Y.T), r"\(5, 1\).*pass Y(_train)?\.T"),
        ((X, Y[:, :4]), "each of the 5 columns"),
        ((X, 2 * Y - 1), r"holds -1, 1.*== 1"),
        ((X, Y + 1), r"holds 1, 2.*== 2"),
        ((np.where(X == 0.7, np.nan, X), Y), r"X.*NaN.*\[1, 2\]"),
        ((np.ma.masked_equal(X, 0.7), Y), "masked"),
        ((X[:, :0], Y[:, :0]), "empty"),
        ((np.zeros((5, 2, 2, 3)), Y), "Flatten"),
        (([["a"] * 5] * 3, Y), "real numbers"),
        ((X, Y, -0.1), "learning_rate must be a positive"),
    ],
)
def test_mistakes_are_explained(train, arguments, message):
    with pytest.raises(ValueError, match=message):
        train(*arguments)


@pytest.mark.parametrize("train", TRAINERS)
def test_other_forms_of_the_same_data(train):
    pixels = (X * 170).astype(np.uint8)
    expected = train(pixels.astype(float), Y.astype(float), 1e-6)
    for x, y in (pixels, Y.astype(np.uint8)), (pixels.tolist(), Y[0].tolist()), (pixels, Y == 1):
        np.testing.assert_array_equal(train(x, y, 1e-6), expected)


def test_mistakes_in_the_model():
    A2, cache = nn.forward_propagation(X, network)
    grads = nn.backward_propagation(network, cache, X, Y)
    for call, message in [
        (lambda: nn.predict(dict(network), X), r"activation=\.\.\., output=\.\.\..*linear"),
        (lambda: nn.compute_cost(A2, Y, lambd=100), "needs the weights"),
        (lambda: nn.optimize(network, X, Y, 1, None), "learning_rate"),
        (lambda: nn.initialize_parameters(3, 4, 1, np.sin), r"Activation\(function, slope\)"),
        (lambda: nn.initialize_parameters(3, 4, 1, scale=-1), "scale"),
        (lambda: nn.predict(network | {"b1": np.zeros(4)}, X), r"b1 .* must be \(4, 1\)"),
        (lambda: nn.backward_propagation(network, cache, X[:, :2], Y[:, :2]), "cache"),
        (lambda: nn.update_parameters(network, grads | {"db1": np.zeros(4)}, 1), "db1"),
        (lambda: nn.compute_cost(A2 + 1, Y), "probabilities"),
        (lambda: nn.compute_cost(np.vstack([A2, A2]), Y), "pass the parameters"),
        (lambda: nn.initialize_parameters(3, 4, 1, "Relu"), "'relu'"),
        (lambda: nn.initialize_parameters(3, 0, 1), "n_h"),
        (lambda: nn.initialize_parameters(3, 2, 1, output="softmax"), "at least 2"),
        (lambda: nn.nn_model(X, Y + 1, 2, output="softmax"), "Renumber"),
        (lambda: logistic.predict(w.ravel(), 0, X), r"w.reshape\(-1, 1\)"),
        (lambda: logistic.model(X, Y, X[:2], Y), "X_test"),
    ]:
        with pytest.raises((ValueError, TypeError), match=message):
            call()


def test_divergence_names_the_iteration_and_the_remedy():
    start = nn.initialize_parameters(3, 4, 1, "leaky_relu", "linear", seed=0)
    with pytest.raises(FloatingPointError, match="Lower the learning rate") as error:
        nn.optimize(start, X, Y, 1000, 50.0)
    iteration = int(re.search(r"iteration (\d+)", str(error.value))[1])
    with pytest.warns(RuntimeWarning, match="above"):
        before, _, _ = nn.optimize(start, X, Y, iteration - 2, 50.0)
    assert np.isfinite(before["W1"]).all()


def test_a_run_that_ends_higher_warns_at_the_callers_line():
    with pytest.warns(RuntimeWarning, match="above the 0.6931") as caught:
        logistic.optimize(w, 0, 100 * X, Y, 10, 5.0)
    assert caught[0].filename == __file__


def test_a_network_that_learns_nothing_warns_at_the_callers_line():
    with pytest.warns(RuntimeWarning, match="hardly better") as caught:
        nn.nn_model(1000 + X, Y, 3, 1000, seed=0)
    assert caught[-1].filename == __file__


@pytest.mark.parametrize(
    ("activation", "message"),
    [
        (Activation(np.sin, lambda Z, A: np.cos(A)), "not its derivative"),
        (Activation(np.sin, lambda Z, A: np.sqrt(1 - A * A)), "not its derivative"),
        (Activation(lambda Z: np.clip(Z, 0, 6), lambda Z, A: Z > 0), "not its derivative"),
        (Activation(softmax, lambda Z, A: A * (1 - A)), "its own entry"),
        (Activation(np.log, lambda Z, A: 1 / Z), "finite"),
        (Activation(np.tanh, lambda A: 1 - A * A), r"slope\(Z, A\)"),
    ],
)
def test_a_wrong_slope_is_refused(activation, message, monkeypatch):
    with pytest.raises((ValueError, TypeError), match=message):
        nn.initialize_parameters(3, 4, 1, activation)
    monkeypatch.setitem(ACTIVATIONS, "tanh", activation)
    with pytest.raises((ValueError, TypeError), match=message):
        nn.optimize(network, X, Y, 1, 0.1)


def test_a_new_cost_trains_only_with_its_own_derivative(monkeypatch):
    def absolute(Z, Y):
        return abs(Z - Y).sum() / Y.shape[1]

    for wrong in Output(identity, identity, absolute), Output(sigmoid, identity, absolute):
        monkeypatch.setitem(OUTPUTS, "sigmoid", wrong)
        for train in TRAINERS:
            with pytest.raises(ValueError, match="not the derivative of its cost"):
                train(X, Y)
    right = Output(identity, identity, absolute, lambda A, Y: np.sign(A - Y) / Y.shape[1])
    start = deep.initialize_parameters([1, 1], output=right)
    trained, _ = deep.train(start, np.zeros((1, 5)), [1, 2, 3, 4, 90], 400, rules.adam(0.02))
    assert trained["b1"].item() == pytest.approx(3, abs=0.05)  # the median
