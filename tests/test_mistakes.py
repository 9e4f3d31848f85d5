import re

import numpy as np
import pytest

from scratchml import logistic, nn

X = np.arange(15.0).reshape(3, 5) / 10
Y = np.array([[0, 1, 0, 1, 1]])
w = np.zeros((3, 1))
network = nn.initialize_parameters(3, 4, 1, seed=0)

TRAINERS = [
    lambda X, Y, rate=0.1: logistic.optimize(w, 0, X, Y, 2, rate)[0]["w"],
    lambda X, Y, rate=0.1: logistic.model(X, Y, X, Y, 2, rate)["w"],
    lambda X, Y, rate=0.1: nn.optimize(network, X, Y, 2, rate)[0]["W1"],
    lambda X, Y, rate=0.1: nn.nn_model(X, Y, 2, 2, learning_rate=rate, seed=0)["W1"],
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
        (lambda: nn.predict(dict(network), X), r"nn.Parameters\(parameters, activation="),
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
