"""Training in the span, or in blocks, gives what a plain loop over `propagate` gives."""

import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from strategies import networks, penalties, seeds

from scratchml import logistic, nn
from scratchml.optim.span import span_pays


def assert_plain_descent(parameters, X, Y, iterations, rate, lambd, tolerance=1e-9):
    trained, last_grads, costs = nn.optimize(parameters, X, Y, iterations, rate, lambd=lambd)
    plain_costs = []
    for _ in range(iterations):
        grads, cost = nn.propagate(parameters, X, Y, lambd)
        parameters = nn.update_parameters(parameters, grads, rate)
        plain_costs.append(cost)
    assert_allclose(costs, plain_costs[::100], rtol=tolerance)
    for ours, plain in (trained, parameters), (last_grads, grads):
        for name, array in plain.items():
            atol = tolerance * max(1, abs(array).max())
            assert_allclose(ours[name], array, atol=atol, rtol=0, strict=True)


@settings(max_examples=20)
@given(networks((4000, 4200), (13, 20)), penalties, st.sampled_from(["", "repeats", "scales"]))
def test_network_in_the_span(network, lambd, twist):
    parameters, X, Y = network
    if twist == "repeats":
        X[:, 1:6] = X[:, :1]
    if twist == "scales":
        X *= np.logspace(-9, 3, len(X))[:, None]
    rate = 0.05 / np.sum(X**2, axis=0).max()
    X, rate = X * rate**0.5 * 10, 0.01  # the same run, at a rate where the penalty matters
    assert span_pays(X, 102, rate)
    assert_plain_descent(parameters, X, Y, 102, rate, lambd)


@settings(max_examples=15)
@given(seeds, penalties)
def test_logistic_in_the_span(seed, lambd):
    rng = np.random.default_rng(seed)
    X, Y = rng.normal(size=(3000, 20)) / 30, rng.integers(2, size=20)
    w, b = rng.normal(size=(3000, 1)), 0.3
    assert span_pays(X, 101, 0.1)
    params, last, costs = logistic.optimize(w, b, X, Y, 101, 0.1, lambd=lambd)
    for _ in range(101):
        grads, cost = logistic.propagate(w, b, X, Y, lambd)
        w, b = w - 0.1 * grads["dw"], b - 0.1 * grads["db"]
    assert_allclose(params["w"], w, atol=1e-10, strict=True)
    assert_allclose(last["dw"], grads["dw"], atol=1e-10, strict=True)
    assert (params["b"], costs[1]) == pytest.approx((b, cost), rel=1e-9)


def test_float32_in_the_span():
    X = np.random.default_rng(0).random((3000, 20), np.float32)
    start = nn.initialize_parameters(3000, 3, 1, seed=0)
    start |= {name: array.astype(np.float32) for name, array in start.items()}
    assert_plain_descent(start, X, np.arange(20) % 2, 50, 0.001, 0.5, tolerance=1e-4)


def test_a_feature_that_would_swamp_the_others_is_trained_plainly():
    X = np.random.default_rng(0).normal(size=(3000, 20))
    X[0] *= 1e9
    start = nn.initialize_parameters(3000, 3, 1, seed=0)
    assert not span_pays(X, 20, 0.001)
    assert_plain_descent(start, X, np.arange(20) % 2, 20, 0.001, 0.0)


@settings(max_examples=8)
@given(networks(examples=(41_000, 90_000)), st.sampled_from([0.0, 500.0]))
def test_blocks(network, lambd):
    assert_plain_descent(*network, 3, 0.01, lambd)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("shape", [(6000, 200), (800, 400), (600, 600)])
def test_the_span_needs_little_memory(shape, dtype):
    X = np.random.default_rng(0).random(shape, dtype)
    tracemalloc.start()
    logistic.optimize(np.zeros((len(X), 1)), 0, X, np.arange(shape[1]) % 2, 100, 1e-4)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2.6 * X.nbytes
