import itertools

import numpy as np
import pytest
from hypothesis import given
from numpy.testing import assert_allclose
from scipy import optimize
from sklearn.neural_network._stochastic_optimizers import AdamOptimizer, SGDOptimizer
from strategies import finite_differences, networks

from scratchml import nn
from scratchml.learn.jacobian import output_jacobian
from scratchml.optim import rules
from scratchml.optim.descent import descend
from scratchml.optim.lbfgs import lbfgs
from scratchml.optim.marquardt import Marquardt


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
    ours, _ = descend(lambda p: {"dx": p["x"] ** 3}, {"x": start}, [()] * 30, rule(0.01))
    x = [start.copy()]
    peer = make_peer(x)
    for _ in range(30):
        peer.update_params(x, [x[0] ** 3])
    assert_allclose(ours["x"], x[0], atol=1e-6)


def test_lbfgs_finds_rosenbrocks_minimum():
    steps = lbfgs(lambda x: (optimize.rosen_der(x), optimize.rosen(x)), np.array([-1.2, 1]))
    *_, x = itertools.islice(steps, 200)
    assert_allclose(x, 1, atol=1e-6)


def test_marquardt_solves_a_stack_as_scipy_solves_each():
    t = np.linspace(0, 2, 20)
    ys = np.array([2 * np.exp(-t), 0.5 * np.exp(0.7 * t)]) + np.sin(40 * t) / 20

    def residuals(x, y=ys):
        return x[..., :1] * np.exp(x[..., 1:] * t) - y

    def jacobian(x):
        growth = np.exp(x[:, 1:] * t)
        return np.stack([growth, x[:, :1] * t * growth], axis=1)

    solver = Marquardt(residuals, jacobian, np.ones((2, 2)), np.array([0.0, 0.25]), damping=1.0)
    for _ in range(40):
        solver.step()
    for x, y in zip(solver.x, ys, strict=True):
        peer = optimize.least_squares(lambda x, y=y: [*residuals(x, y), 0.5 * x[1]], [1, 1])
        assert_allclose(x, peer.x, atol=1e-4)


@given(networks())
def test_per_example_gradients_match_finite_differences(network):
    parameters, X, _ = network
    measured = finite_differences(
        lambda p: nn.forward_propagation(X, p)[1]["Z2"].ravel(), parameters
    )
    expected = np.vstack([slopes.reshape(-1, slopes.shape[-1]) for slopes in measured.values()])
    assert_allclose(output_jacobian(parameters, X), expected, atol=1e-7)
