import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from strategies import networks, penalties

from scratchml import logistic, nn
from scratchml.gradcheck import check_gradients


def check(parameters, X, Y, lambd=0.0, **spoilers):
    grads, _ = nn.propagate(parameters, X, Y, lambd)
    grads |= {name: spoil(grads[name]) for name, spoil in spoilers.items()}
    return check_gradients(lambda p: nn.propagate(p, X, Y, lambd)[1], parameters, grads)


@given(networks(), penalties, st.sampled_from([1e-3, 1, 255]))
def test_right_gradients_pass(network, lambd, scale):
    parameters, X, Y = network
    report = check(parameters, scale * X, Y, lambd)
    assert report.ok, report


@given(networks(), penalties)
def test_right_float32_gradients_pass(network, lambd):
    parameters, X, Y = network
    report = check(parameters, X.astype(np.float32), Y, lambd)
    assert report.ok, report


@given(networks(), penalties, st.sampled_from(["dW1", "db1", "dW2", "db2"]), st.integers(0, 99))
def test_one_wrong_entry_is_caught_and_named(network, lambd, name, position):
    shape = network[0][name[1:]].shape
    index = np.unravel_index(position % np.prod(shape), shape)

    def spoil(grad):
        grad[index] += 1e-4 + 1e-3 * abs(grad[index])
        return grad

    report = check(*network, lambd, **{name: spoil})
    assert [key for key, finding in report.findings.items() if not finding.ok] == [name]
    assert report.findings[name].worst_entry == index


@pytest.mark.parametrize(
    ("spoilers", "message"),
    [
        ({"dW1": lambda g: -g}, "sign is flipped"),
        ({"dW2": lambda g: 11 * g}, "11 times too large: is a 1/m missing"),
        ({"db2": lambda g: 11 * g}, "1/m missing"),
        ({"db1": lambda g: g / 11}, "1/m applied twice"),
        ({"dW1": lambda g: g.T}, "transposed"),
        ({"dW2": lambda g: g.T}, "transposed"),
        ({"db1": lambda g: g.ravel()}, "keepdims"),
        ({"db1": lambda g: 0 * g + g.sum()}, "broadcast"),
        ({"db1": lambda g: g * np.nan}, "NaN"),
        ({"db1": lambda g: None}, "missing from grads"),
    ],
)
def test_usual_slips_are_recognised(spoilers, message):
    X = np.random.default_rng(0).normal(size=(3, 11))
    report = check(nn.initialize_parameters(3, 3, 1, seed=0), X, X[0] > 0.3, **spoilers)
    assert not report.ok
    assert message in report.findings[next(iter(spoilers))].message


@given(networks(examples=(2, 7)), st.sampled_from(["zero example", "zero unit", "nearly"]))
def test_a_kink_is_not_an_error(network, kind):
    parameters, X, Y = network
    parameters = nn.Parameters(parameters, "relu", parameters.output)
    parameters["b1"][:] = 3e-7 if kind == "nearly" else 0
    if kind == "zero unit":
        parameters["W1"][0] = 0
    else:
        X[:, 0] = 0
    report = check(parameters, X, Y)
    assert report.ok, report
    assume(abs(nn.propagate(parameters, X, Y)[0]["db1"]).max() > 1e-3)
    assert not check(parameters, X, Y, db1=lambda g: -g).ok


def test_one_wrong_entry_among_86000_is_found():
    X = np.random.default_rng(0).random((12288, 20))
    parameters = nn.initialize_parameters(12288, 7, 1, "relu", seed=0)

    def spoil(grad):
        grad[3, 4567] += 1e-3
        return grad

    assert check(parameters, X, X[0] > 0.5).ok
    assert check(parameters, X, X[0] > 0.5, dW1=spoil).findings["dW1"].worst_entry == (3, 4567)


@pytest.mark.parametrize("w", [np.ones((2, 1)), np.asfortranarray([[1.0, 2], [3, 4]])[:, :1]])
def test_a_plain_dict_with_a_number_in_it(w):
    X, Y = [[1, 2, -1], [3, 4, -3]], [1, 0, 1]
    grads, _ = logistic.propagate(w, 2, X, Y)
    cost = lambda p: logistic.propagate(p["w"], p["b"], X, Y)[1]  # noqa: E731
    assert check_gradients(cost, {"w": w, "b": 2}, grads).ok
    assert not check_gradients(cost, {"w": w, "b": 2}, grads | {"db": 1.0}).ok
