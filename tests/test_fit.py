import h5py
import numpy as np
import pandas as pd
import pytest
from conftest import ROOT
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import datasets, linear_model, metrics, preprocessing

import scratchml

rng = np.random.default_rng(0)
X = rng.normal(size=(600, 3))
QUANTITY = np.sin(X[:, 0]) + X[:, 1] * X[:, 2]
TARGETS = {
    "one quantity": QUANTITY,
    "a column": QUANTITY[:, None],
    "two quantities": np.column_stack([QUANTITY * 1e6 + 5e8, X[:, 0] ** 2 / 1e6]),
    "two classes": X[:, 1] * X[:, 2] > 0,
    "three classes": np.array(["低", "mid", "high"])[np.digitize(abs(X[:, 0]), [0.4, 1])],
}


@pytest.mark.parametrize("solver", ["auto", "lbfgs", "adam", "momentum", "sgd"])
@pytest.mark.parametrize("kind", TARGETS)
def test_every_solver_learns_every_task_in_the_users_terms(kind, solver):
    y, scaled = TARGETS[kind], X * [1e-6, 1, 1e6] + [1, -500, 0]
    model = scratchml.fit(scaled[:500], y[:500], solver=solver)
    predicted = model.predict(scaled[500:])
    assert (predicted.shape, predicted.dtype) == (y[500:].shape, y.dtype)
    peer = metrics.r2_score if y.dtype == float else metrics.accuracy_score
    assert model.score(scaled[500:], y[500:]) == pytest.approx(peer(y[500:], predicted))
    assert peer(y[500:], predicted) > 0.9


def test_linear_models_match_ridge_and_logistic_regression():
    Z, labels = preprocessing.scale(X), np.digitize(QUANTITY + X[:, 0], [-1, 1])
    for solver in "lm", "lbfgs":
        model = scratchml.fit(X, QUANTITY, hidden=0, lambd=50, solver=solver)
        assert_allclose(
            model.predict(X), linear_model.Ridge(50).fit(Z, QUANTITY).predict(Z), atol=2e-3
        )
    for y in labels, labels > 0:
        peer = linear_model.LogisticRegression(C=1 / 3, tol=1e-9).fit(Z, y)
        model = scratchml.fit(X, y, "classification", hidden=0, lambd=3)
        assert_allclose(model.predict_proba(X), peer.predict_proba(Z), atol=2e-3)


@pytest.mark.parametrize("solver", ["lm", "lbfgs", "adam"])
def test_early_stopping_restores_the_best_weights(solver):
    x, y = X[:150], QUANTITY[:150] + np.random.default_rng(1).normal(0, 2, 150)
    options = {"hidden": 30, "solver": solver, "lambd": 0, "early_stopping": True}
    model = scratchml.fit(x, y, **options)
    history, best = model.history, model.history.best_iteration
    assert best == np.argmin(history.validation) < len(history.validation) - 1
    assert len(history.training) == len(history.validation) < 200
    cut_short = scratchml.fit(x, y, max_iterations=best + 1, **options)
    assert_array_equal(model.predict(x), cut_short.predict(x))


def test_a_seed_fixes_the_model_and_the_input_is_untouched():
    x = X.copy()
    a, b, c = (scratchml.fit(x, QUANTITY, seed=seed).predict(x) for seed in (0, 0, 1))
    assert (a == b).all() and (a != c).any() and (x == X).all()


@pytest.mark.parametrize("y", [X[:40, 0] * 2, X[:40, 0] > 0])
def test_constant_repeated_and_too_many_columns(y):
    wide = np.hstack([X[:40, :1] * np.arange(1, 200), np.full((40, 1), 0.1)])
    model = scratchml.fit(wide[:30], y[:30])
    assert model.score(wide[30:], y[30:]) > 0.85
    assert_allclose(model.predict(wide + 99 * (np.arange(200) == 199)), model.predict(wide))


def test_a_tiny_difference_between_columns_is_signal_and_rounding_is_not():
    x = np.column_stack([X[:, 0], X[:, 0] + 1e-4 * X[:, 1], (X[:, 2] + 1) - X[:, 2]])
    model = scratchml.fit(x[:500], X[:500, 1])
    assert model.score(x[500:] + [0, 0, 0.01], X[500:, 1]) > 0.99


def test_degenerate_tables():
    assert_allclose(scratchml.fit(X, np.full(600, 2.5)).predict(X), 2.5)
    assert_allclose(
        scratchml.fit(np.ones((600, 2)), QUANTITY).predict([[1, 1]]), QUANTITY.mean(), atol=0.01
    )
    xor = [[0, 0], [0, 1], [1, 0], [1, 1]]
    assert scratchml.fit(xor, [0, 1, 1, 0]).predict(xor).tolist() == [0, 1, 1, 0]


def test_a_class_of_one_row_is_learnt():
    x, y = np.vstack([X[:99], [[9, 9, 9]]]), [*np.where(X[:99, 0] > 0, "a", "b"), "rare"]
    assert scratchml.fit(x, y).predict([[9, 9, 9]]) == ["rare"]


def test_data_frames_are_matched_by_name():
    frame = pd.DataFrame(X, columns=["a", "B", 850])
    model = scratchml.fit(frame, pd.Series(QUANTITY, name="fat"))
    shuffled = frame[[850, "B", "a"]].assign(notes="text").rename(columns={"B": " b"})
    assert_array_equal(model.predict(shuffled), model.predict(X))
    assert model.target_names == ["fat"]
    with pytest.raises(ValueError, match="no column named 'a'"):
        model.predict(frame[["B", 850]])


@pytest.mark.parametrize(
    ("x", "y", "options", "message"),
    [
        (X, np.arange(600) % 5, {}, "task="),
        (X, QUANTITY[:-1], {}, "600 rows"),
        (X.T, QUANTITY, {}, "one example per row"),
        (X[:, 0], QUANTITY, {}, "reshape"),
        (X, np.where(X[:, 0] > 2, np.nan, 1.5), {}, "NaN"),
        (X, ["a", None, "b"] * 200, {}, "missing.*index 1"),
        (X, pd.Series(["a", None, "b"] * 200, dtype="string"), {}, "missing.*index 1"),
        (X, ["a"] * 600, {}, "one class"),
        (X, ["a", "b"] * 300, {"task": "regression"}, "real numbers"),
        (pd.DataFrame({"a": X[:, 0], "b": "text"}), QUANTITY, {}, "Column 'b'"),
        (X * 1e200, QUANTITY, {}, "too large"),
        (X, QUANTITY, {"hidden": -1}, "hidden"),
        (X, QUANTITY, {"solver": "newton"}, "solver"),
        (X, QUANTITY, {"learning_rate": -1}, "learning_rate"),
        (X, QUANTITY > 0, {"solver": "lm"}, "for regression"),
    ],
)
def test_bad_input(x, y, options, message):
    with pytest.raises(ValueError, match=message):
        scratchml.fit(x, y, **options)


def test_marquardt_can_go_on_long_after_it_has_converged():
    model = scratchml.fit(X[:30], X[:30, 0], hidden=0, lambd=0, max_iterations=1000)
    assert_allclose(model.predict(X), X[:, 0], atol=1e-9)


def test_divergence_is_an_error():
    with pytest.raises(FloatingPointError, match="learning rate"):
        scratchml.fit(X, QUANTITY, solver="sgd", learning_rate=1e3)


def test_digits():
    x, y = datasets.load_digits(return_X_y=True)
    assert scratchml.fit(x[::2], y[::2], "classification").score(x[1::2], y[1::2]) > 0.95


@pytest.mark.parametrize("kind", TARGETS)
def test_a_saved_model_comes_back_whole(kind, tmp_path):
    model = scratchml.fit(X, TARGETS[kind], feature_names=["é", "波长", "=1"], early_stopping=True)
    model.save(tmp_path / "model.h5")
    loaded = scratchml.load(tmp_path / "model.h5")
    assert_array_equal(loaded.predict(X), model.predict(X), strict=True)
    assert (loaded.feature_names, loaded.history) == (model.feature_names, model.history)


def test_files_of_format_version_1_still_open():
    """The expected values come from the weights by the formula in docs/formats.md."""
    saved = {
        "regression_v1.h5": [-1.3298499671880635],
        "classes_v1.h5": [1.0289128867108407e-05, 0.9462311058983428, 0.053758604972790065],
    }
    for name, expected in saved.items():
        model = scratchml.load(ROOT / "tests/data" / name)
        predict = model.predict if model.classes is None else model.predict_proba
        assert_allclose(predict([[0.5, -1.0, 2.0]])[0], expected, rtol=1e-9)
        assert model.feature_names == ["a", "b", "波长"]
    assert model.classes.tolist() == ["high", "mid", "低"]


def test_a_failed_save_leaves_the_old_file(tmp_path, monkeypatch):
    path, model = tmp_path / "model.h5", scratchml.load(ROOT / "tests/data/regression_v1.h5")
    path.write_bytes(b"old")

    def full_disk(*args, **kwargs):
        raise OSError("No space left on device")

    monkeypatch.setattr(h5py.Group, "create_dataset", full_disk)
    with pytest.raises(OSError, match="No space"):
        model.save(path)
    assert list(tmp_path.iterdir()) == [path] and path.read_bytes() == b"old"


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda file: file.attrs.update(version=2), "version 2.*Upgrade"),
        (lambda file: file.attrs.pop("format"), "not a scratchml model"),
        (lambda file: file.__delitem__("W2"), "no array named W2"),
        (lambda file: file.create_dataset("classes", data=[1, 2]), "damaged"),
        (lambda file: file.create_dataset("classes", (2**37,), "f8", chunks=True), "limit"),
    ],
)
def test_bad_model_files(tmp_path, damage, message):
    path, good = tmp_path / "model.h5", (ROOT / "tests/data/regression_v1.h5").read_bytes()
    path.write_bytes(good)
    with h5py.File(path, "r+") as file:
        damage(file)
    with pytest.raises(ValueError, match=message):
        scratchml.load(path)
    for content in good[:-100], b"", b"a,b\n1,2\n":
        path.write_bytes(content)
        with pytest.raises(ValueError, match="model.h5.*truncated"):
            scratchml.load(path)
