"""Training in the span gives what the plain loop gives, whatever has been done to the model."""

import copy
import inspect
import pickle
import tracemalloc
import types

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from strategies import networks, penalties, seeds

from scratchml import deep, logistic, nn
from scratchml.optim import rules, span


@pytest.fixture
def spans(monkeypatch):
    """Every span that training makes. `products` counts the steps that it took part in."""
    made, Span = [], span.Span
    monkeypatch.setattr(span, "Span", lambda *args: made.append(Span(*args)) or made[-1])
    return made


def assert_same(ours, plain, tolerance=1e-9):
    for name, array in plain.items():
        assert type(ours[name]) is type(array)
        atol = tolerance * max(1, abs(array).max())
        assert_allclose(ours[name], array, atol=atol, rtol=0, strict=True)


def assert_plain_descent(parameters, X, Y, iterations, rate, lambd, tolerance=1e-9):
    assert span.pays(X, iterations)
    trained, last_grads, costs = nn.optimize(parameters, X, Y, iterations, rate, lambd=lambd)
    plain_costs = []
    for _ in range(iterations):
        grads, cost = nn.propagate(parameters, X, Y, lambd)
        parameters = nn.update_parameters(parameters, grads, rate)
        plain_costs.append(cost)
    assert_allclose(costs, plain_costs[::100], rtol=tolerance)
    assert_same(trained | last_grads, parameters | grads, tolerance)


@settings(max_examples=15)
@given(networks((4000, 4200), (13, 20)), penalties, st.sampled_from(["", "repeats", "scales"]))
def test_network_in_the_span(network, lambd, twist):
    parameters, X, Y = network
    if twist == "repeats":
        X[:, 1:6] = X[:, :1]
    if twist == "scales":
        X *= np.logspace(-9, 3, len(X))[:, None]
    rate = 0.05 / np.sum(X**2, axis=0).max()
    X, rate = X * rate**0.5 * 10, 0.01  # the same run, at a rate where the penalty matters
    assert_plain_descent(parameters, X, Y, 102, rate, lambd)


@settings(max_examples=10)
@given(seeds, penalties)
def test_logistic_in_the_span(seed, lambd):
    rng = np.random.default_rng(seed)
    X, Y = rng.normal(size=(3000, 20)) / 30, rng.integers(2, size=20)
    w, b = rng.normal(size=(3000, 1)), 0.3
    params, last, costs = logistic.optimize(w, b, X, Y, 101, 0.1, lambd=lambd)
    for _ in range(101):
        grads, cost = logistic.propagate(w, b, X, Y, lambd)
        w, b = w - 0.1 * grads["dw"], b - 0.1 * grads["db"]
    assert_same(params | last, {"w": w, "b": b} | grads, 1e-10)
    assert costs[1] == pytest.approx(cost, rel=1e-9)


X = np.random.default_rng(0).normal(size=(2600, 20)) / 20
Y = np.arange(20) % 2
START = nn.initialize_parameters(2600, 3, 1, seed=0)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_the_span_serves_a_whole_run_unless_switched_off(spans, dtype):
    def run(**options):
        x = X.astype(dtype)
        logistic.optimize(np.zeros((2600, 1)), 0, x, Y, 300, 0.1, lambd=1, **options)
        nn.optimize(START, x, Y, 300, 0.1, lambd=1, **options)
        deep.train(START, x, Y, 301, rules.gradient_descent(0.1), keep_prob=0.9, **options)

    run(shortcut=False)
    assert not spans
    run()
    assert [made.products for made in spans] == [301] * 3


def test_float32_in_the_span():
    start = START | {name: array.astype(np.float32) for name, array in START.items()}
    assert_plain_descent(start, X.astype(np.float32), Y, 50, 0.1, 0.5, tolerance=1e-5)


@pytest.mark.filterwarnings("ignore:The cost ended")
def test_the_span_stands_aside_when_a_feature_swamps_the_others(spans):
    swamped = X * np.array([1e9] + [1] * 2599)[:, None]
    assert_plain_descent(START, swamped, Y, 40, 0.001, 0.0)
    assert spans[0].products == span.CHECK_AT


def edited(module, old, new):
    """A fresh copy of the module, with a student's change to its source."""
    source = inspect.getsource(module)
    assert old in source
    twin = types.ModuleType("mine")
    twin.__package__, twin.rng, twin.memory = "scratchml", np.random.default_rng(1), {}
    exec(source.replace(old, new), vars(twin))
    return twin


STEP = 'W1 = parameters["W1"] - learning_rate * grads["dW1"]'
NETWORK_EDITS = {
    "L1": ("l2_gradient(W1, lambd, m)", "lambd / m * np.sign(W1) / 100"),
    "X.T": ("dZ1 @ X.mT", "dZ1 @ X.T"),
    "np.dot": ("dZ1 @ X.mT", "np.dot(dZ1, X.T)"),
    "np.dot forward": ("Z1 = W1 @ X", "Z1 = np.dot(W1, X)"),
    "late clipping": (STEP, STEP + "; W1 = W1.clip(-0.09, 0.09) if abs(W1).max() > 0.1 else W1"),
    "norm": (STEP, STEP + ' / max(1, 10 * float(np.linalg.norm(grads["dW1"])))'),
    "in place": (STEP, 'W1 = W = parameters["W1"]; W -= learning_rate * grads["dW1"]'),
    "through a view": (STEP, STEP + "; W1.T[:100] *= 0.5"),
    "pruning": (STEP, STEP + "; np.putmask(W1, abs(W1) < 0.01, 0)"),
    "isinstance": (STEP, STEP + "; W1 = 0.99 * W1 if isinstance(W1, np.ndarray) else W1"),
    "momentum": (STEP, STEP + '; W1 = W1 - memory.get(0, 0); memory[0] = grads["dW1"] * 0.1'),
    "a counter": (STEP, STEP + " * (1 / (1 + len(memory))); memory[len(memory)] = 1"),
    "input dropout": ("Z1 = W1 @ X", "Z1 = W1 @ (X * (rng.random(X.shape) < 0.8))"),
    "noise": ("A1 = g1(Z1)", "A1 = g1(Z1 + rng.normal(size=Z1.shape))"),
}
LOGISTIC_EDITS = {
    "L1 from zeros": ("l2_gradient(w, lambd, m)", "lambd / m * np.sign(w) / 100"),
    "sign descent": ('* grads["dw"]', '* np.sign(grads["dw"]) / 100'),
    "no negative weights": ("b = b -", "w[w < 0] = 0; b = b -"),
    "changing X": ("b = b -", "X *= 0.99; b = b -"),
    "shuffling X": ("b = b -", "k = rng.permutation(20); X[:], Y = X[:, k], Y[:, k]; b = b -"),
    "a falling rate": ("b = b -", "learning_rate /= np.sqrt(1.1); b = b -"),
    "the course's": ("X @ dZ.T", "np.dot(X, (A - Y).T) / m"),
}


@pytest.mark.filterwarnings("ignore:The cost ended")
@pytest.mark.parametrize("name", [*NETWORK_EDITS, *LOGISTIC_EDITS])
def test_no_edit_gives_other_weights_than_the_plain_loop(name, spans):
    if name in NETWORK_EDITS:
        module, edit, start = nn, NETWORK_EDITS[name], [START]
    else:
        module, edit, start = logistic, LOGISTIC_EDITS[name], [np.zeros((2600, 1)), 0]
    quick, plain = (
        edited(module, *edit).optimize(*start, X.copy(), Y, 60, 1.0, lambd=0.1, shortcut=on)
        for on in (True, False)
    )
    assert len(spans) == 1
    assert_same(quick[0] | quick[1], plain[0] | plain[1])


@pytest.mark.parametrize("make", rules.RULES.values())
def test_every_rule_gives_the_plain_weights(make):
    options = {"rule": make(0.001), "lambd": 1, "keep_prob": 0.8, "validation": (X + 1, Y)}
    (quick, history), (plain, plain_history) = (
        deep.train(START, X, Y, 30, shortcut=shortcut, **options) for shortcut in (True, False)
    )
    assert_same(quick, plain)
    assert_allclose(history.validation, plain_history.validation)


def test_the_loop_calls_the_functions_above_it(monkeypatch):
    calls = []
    names = ["forward_propagation", "backward_propagation", "update_parameters"]
    for name in names:
        original = getattr(nn, name)
        monkeypatch.setattr(nn, name, lambda *a, f=original: calls.append(f.__name__) or f(*a))
    nn.optimize(START, X, Y, 20, 0.1)
    assert calls == names * 20 + names[:1]


@pytest.mark.parametrize(
    "clone", [copy.copy, copy.deepcopy, lambda W: pickle.loads(pickle.dumps(W))]
)
def test_a_copy_of_a_stand_in_is_the_plain_array(clone):
    for stand_in, array in zip(span.enter(X, START["W1"], 100), (X, START["W1"]), strict=True):
        assert_same({"copy": clone(stand_in)}, {"copy": array})


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("shape", [(6000, 200), (800, 400), (600, 600)])
def test_the_span_needs_little_memory(shape, dtype):
    X = np.random.default_rng(0).random(shape, dtype)
    tracemalloc.start()
    logistic.optimize(np.zeros((len(X), 1)), 0, X, np.arange(shape[1]) % 2, 100, 1e-4)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2.6 * X.nbytes
