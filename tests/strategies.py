"""Random networks and examples for the property tests."""

import numpy as np
from hypothesis import strategies as st

from scratchml import nn

seeds = st.integers(0, 2**32 - 1)
activations = st.sampled_from(["sigmoid", "tanh", "relu", "leaky_relu"])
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
