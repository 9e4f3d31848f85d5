import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.neural_network._stochastic_optimizers import AdamOptimizer, SGDOptimizer

from scratchml import nn
from scratchml.optim import rules


@pytest.mark.parametrize(
    ("rule", "make_peer"),
    [
        (rules.gradient_descent, lambda x: SGDOptimizer(x, 0.01, momentum=0, nesterov=False)),
        (rules.momentum, lambda x: SGDOptimizer(x, 0.01 * (1 - 0.9), nesterov=False)),
        (rules.adam, lambda x: AdamOptimizer(x, 0.01)),
    ],
)
def test_update_rules_match_scikit_learns(rule, make_peer):
    start = np.array([1.0, -2.0, 0.5])
    ours, update, x = {"x": start}, rule(0.01), [start.copy()]
    peer = make_peer(x)
    for _ in range(30):
        ours = update(ours, {"dx": ours["x"] ** 3})
        peer.update_params(x, [x[0] ** 3])
    assert_allclose(ours["x"], x[0], atol=1e-6)


def test_rmsprop_on_a_constant_gradient():
    """The mean of g² is then g² (1 - beta^t), so each step is known whatever g's size."""
    p, update = {"x": np.zeros(2)}, rules.rmsprop(0.1, beta=0.8)
    for _ in range(5):
        p = update(p, {"dx": np.array([300.0, -0.02])})
    assert_allclose(p["x"], np.array([-0.1, 0.1]) * sum((1 - 0.8 ** np.arange(1, 6)) ** -0.5), 1e-5)


@pytest.mark.parametrize("make", rules.RULES.values())
def test_a_rule_keeps_the_activations_and_float32(make):
    X = np.ones((2, 3), np.float32)
    start, grads, _ = nn.optimize(nn.initialize_parameters(2, 3, 1, "relu"), X, [0, 1, 1], 0, 1)
    moved = make(np.float64(0.1))(start, grads)
    assert (moved.activation, moved["W1"].dtype) == ("relu", np.float32)


def test_mistakes_in_a_rule():
    with pytest.raises(ValueError, match="beta2 must be below 1"):
        rules.adam(0.1, beta2=1)
    with pytest.raises(ValueError, match="learning_rate"):
        rules.momentum(-0.1)
    with pytest.raises(TypeError, match="tuple"):
        rules.Rule(lambda theta, g, t: theta - g)({"x": np.ones((2, 2))}, {"dx": 1})
