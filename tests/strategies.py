"""Networks and examples for the tests: random ones, and the course's."""

import numpy as np
from hypothesis import strategies as st

from scratchml import datasets, deep, nn
from scratchml.activations import Activation

seeds = st.integers(0, 2**32 - 1)
SINE = Activation(np.sin, lambda Z, A: np.cos(Z))
activations = st.sampled_from(["sigmoid", "tanh", "relu", "leaky_relu", SINE])
outputs = st.sampled_from(["sigmoid", "softmax", "linear"])
penalties = st.sampled_from([0.0, 0.3, 2.0])


def targets(rng, output, n_y, m):
    if output == "softmax":
        return np.eye(n_y)[:, rng.integers(n_y, size=m)]
    return rng.normal(size=(n_y, m)) if output == "linear" else rng.integers(2, size=(n_y, m)) * 1.0


@st.composite
def networks(draw, features=(1, 5), examples=(1, 7)):
    """Parameters with nonzero biases, X and Y."""
    rng, output = np.random.default_rng(draw(seeds)), draw(outputs)
    n_x, m = draw(st.integers(*features)), draw(st.integers(*examples))
    n_h, n_y = draw(st.integers(1, 4)), draw(st.integers(1 + (output == "softmax"), 3))
    parameters = nn.initialize_parameters(n_x, n_h, n_y, draw(activations), output, seed=rng)
    parameters |= {"b1": rng.normal(size=(n_h, 1)), "b2": rng.normal(size=(n_y, 1))}
    return parameters, rng.normal(size=(n_x, m)), targets(rng, output, n_y, m)


@st.composite
def deep_networks(draw):
    """The same, with from none to three hidden layers."""
    rng, output = np.random.default_rng(draw(seeds)), draw(outputs)
    sizes = draw(st.lists(st.integers(1, 4), min_size=1, max_size=4))
    n_y, m = draw(st.integers(1 + (output == "softmax"), 3)), draw(st.integers(1, 7))
    parameters = deep.initialize_parameters([*sizes, n_y], draw(activations), output, seed=rng)
    parameters |= {k: rng.normal(size=b.shape) for k, b in parameters.items() if k[0] == "b"}
    return parameters, rng.normal(size=(sizes[0], m)), targets(rng, output, n_y, m)


def finite_differences(cost, parameters, h=1e-6):
    """Central differences, written apart from scratchml.gradcheck."""
    grads = {}
    for name, value in parameters.items():
        value = np.asarray(value, dtype=float)
        bumps = h * np.eye(value.size).reshape(value.size, *value.shape)
        slopes = [
            (cost(parameters | {name: value + bump}) - cost(parameters | {name: value - bump}))
            for bump in bumps
        ]
        grads["d" + name] = np.reshape(slopes, value.shape + np.shape(slopes[0])) / (2 * h)
    return grads


def load_cats(folder):
    """The course's photos as X, Y, X_test and Y_test."""
    train_x, Y, test_x, Y_test, _ = datasets.load_cats(folder)
    return train_x.reshape(209, -1).T / 255, Y, test_x.reshape(50, -1).T / 255, Y_test
