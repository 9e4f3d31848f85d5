import itertools
import pickle

import joblib
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import datasets, linear_model, metrics
from strategies import seeds

from scratchml import anneal, assess_selection, select_features
from scratchml.anneal import clock
from scratchml.learn.inputs import as_target
from scratchml.learn.splits import assign_folds, hold_out, join_identical_rows
from scratchml.selection import searching
from scratchml.selection.plan import Plan
from scratchml.selection.problem import SubsetProblem
from scratchml.selection.scoring import FunctionScorer, NetworkScorer

rng = np.random.default_rng(0)
X = rng.normal(size=(120, 12))
y = X[:, 0] + X[:, 11] ** 2 + rng.normal(0, 0.1, 120)
NUMBERED = np.arange(12) + np.arange(20)[:, None] / 100  # a column's first value is its position
QUICK = {"searches": 2, "stage_length": 5}


def test_friedmans_five_columns():
    x, target = datasets.make_friedman1(300, 50, noise=1, random_state=42)
    assert select_features(x, target, 5).features.tolist() == [0, 1, 2, 3, 4]


def test_a_pair_that_only_works_together():
    x = np.random.default_rng(1).normal(size=(400, 30))
    found = select_features(x[:300], x[:300, 3] * x[:300, 29] > 0, 2)
    assert found.features.tolist() == [3, 29]
    assert np.mean(found.predict(x[300:]) == (x[300:, 3] * x[300:, 29] > 0)) > 0.9


def test_auto_takes_the_fewest_and_the_result_is_complete():
    frame = pd.DataFrame(X, columns=list("abcdefghijkl"))
    found = select_features(frame, y, max_features=5)
    assert found.feature_names == ["a", "l"] == found.model.feature_names
    assert found.usage[[0, 11]].min() == 1 and found.usage[1:11].max() < 0.8
    assert len(found.best_by_stage) == len(found.history) and {0, 11} <= {*found.best_by_stage[-1]}
    assert_array_equal(found.predict(frame.iloc[:, ::-1]), found.predict(X))
    assert_array_equal(found.model.predict(X[:, [0, 11]]), found.predict(X))


def test_auto_does_not_take_lucky_training_for_a_useful_column():
    x, target = datasets.make_friedman1(300, 20, noise=1, random_state=200)
    assert select_features(x, target, max_features=8, searches=1).features.tolist() == [
        0,
        1,
        2,
        3,
        4,
    ]


def test_many_classes_and_several_targets():
    x = np.random.default_rng(2).normal(size=(700, 8))
    sectors = np.arctan2(x[:, 2], x[:, 7]) * 1.5 // 1
    assert select_features(x, sectors, 2, "classification", **QUICK).features.tolist() == [2, 7]
    assert select_features(x, x[:, [1, 4]] ** 2, 2, **QUICK).features.tolist() == [1, 4]


def test_a_users_score_finds_the_brute_force_best_and_sees_no_subset_twice():
    pairs, asked = np.random.default_rng(3).normal(size=(12, 12)), []

    def score(columns, _):
        asked.append(tuple(columns[0].astype(int).tolist()))
        return pairs[np.ix_(asked[-1], asked[-1])].sum()

    found = select_features(NUMBERED, y[:20], 4, score=score, include=[5])
    assert len(asked) == len(set(asked)) and all(len(set(s)) == 4 and 5 in s for s in asked)
    subsets = [s for s in itertools.combinations(range(12), 4) if 5 in s]
    assert tuple(found.features) == max(subsets, key=lambda s: pairs[np.ix_(s, s)].sum())


def test_moves_are_larger_when_hot():
    scorer, rng = FunctionScorer(lambda *_: 0, np.zeros((2, 500)), y), np.random.default_rng(0)
    problem, swaps = SubsetProblem(scorer, 500, 8, 8, (), ordered=False), []
    problem.reset(rng)
    for problem.temperature in 1.0, 0.01:
        moves = [problem.propose(rng) or problem.candidate for _ in range(200)]
        swaps.append(np.mean([len(set(move) - set(problem.subset)) for move in moves]))
    assert swaps[0] > 1.5 and swaps[1] < 1.1


def test_the_score_is_cross_validated_error_with_nothing_learnt_from_held_out_rows():
    folds, x = np.arange(119) % 3, X[:119].copy()
    x[0] *= 30  # scaling or whitening that had seen this row would differ
    target = as_target(y[:119], None, 119)
    scorer = NetworkScorer(x, target, folds, width=3, hidden=0, rng=np.random.default_rng(0))
    losses = []
    for f in range(3):
        rows, held = scorer.training[f], folds == f
        assert not held[rows].any()
        assert_allclose(
            scorer.columns[1][:12, f][:, : held.sum()].T,
            (x[held] - x[rows].mean(0)) / x[rows].std(0),
            atol=1e-4,
        )
        peer = linear_model.LinearRegression().fit(x[rows][:, [0, 4]], y[rows])
        losses += list((peer.predict(x[held][:, [0, 4]]) - y[:119][held]) ** 2 / y[rows].var())
    assert scorer.prices([(0, 4)])[0].energy == pytest.approx(np.log(np.mean(losses)), abs=0.03)


@given(seeds, st.integers(2, 5))
def test_folds_keep_groups_and_copies_together_and_spread_classes(seed, n_folds):
    rng = np.random.default_rng(seed)
    x, codes = rng.normal(size=(90, 2)), rng.choice(3, 90, p=[0.6, 0.3, 0.1])
    counts = pd.crosstab(codes, assign_folds(np.arange(90), codes, n_folds, rng)).to_numpy()
    assert np.ptp(counts, axis=1).max() <= 1 and np.ptp(counts.sum(axis=0)) <= 1
    held = hold_out(np.arange(90), codes, 0.3, rng)
    assert 24 <= held.sum() <= 27 and set(codes[~held]) == set(codes)

    x[rng.integers(90, size=15)] = x[rng.integers(90, size=15)]
    groups = rng.integers(70, size=90)
    folds = assign_folds(join_identical_rows(x, groups), codes, n_folds, rng)
    related = (groups == groups[:, None]) | (x == x[:, None]).all(axis=2)
    assert (folds == folds[:, None])[related].all()


def test_the_assessment_is_honest_on_noise_with_replicates():
    rng = np.random.default_rng(4)
    groups = np.arange(90) // 3
    x, target = rng.normal(size=(30, 60))[groups], rng.normal(size=30)[groups]
    assert assess_selection(x, target, 3, **QUICK).score < 0.1
    x += rng.normal(0, 0.01, x.shape)
    assert assess_selection(x, target, 3, groups=groups, **QUICK).score < 0.1
    assert assess_selection(x, target, 3, **QUICK).all_columns_score > 0.5  # what a leak looks like


def test_the_assessment_of_a_real_effect():
    result = assess_selection(X, y, 2)
    assert result.score == pytest.approx(metrics.r2_score(y, result.predictions))
    assert result.score > 0.95 and -0.1 < result.baseline_score <= 0 and result.stability == 1
    assert np.flatnonzero(result.frequency).tolist() == [0, 11]
    assert "always the mean" in str(result)


def test_awkward_columns_and_a_rare_class():
    x = np.hstack([X[:24, :2], X[:24, :1], X[:24, :2].sum(1, keepdims=True), np.ones((24, 30))])
    labels = np.where(x[:, 0] > 0, "up", "down")
    labels[0] = "rare"
    assert select_features(x, labels, 1).features[0] in (0, 2)
    assert len(select_features(x, labels, 34, **QUICK).features) == 34
    assert assess_selection(x, labels, 3, **QUICK).score > 0.7


def same(a, b):
    assert (a.features.tolist(), a.history) == (b.features.tolist(), b.history)
    assert_array_equal(a.usage, b.usage)
    assert_array_equal(a.predict(X), b.predict(X))


def test_any_n_jobs_gives_the_same_result():
    same(select_features(X, y, 4), select_features(X, y, 4, n_jobs=2))
    serial, parallel = (assess_selection(X, y, 3, n_jobs=n, **QUICK) for n in (None, 2))
    assert_array_equal(serial.predictions, parallel.predictions)


def test_the_local_search_does_not_change_what_is_being_sent_to_workers():
    plan = Plan(X, y, 2, None, 0, **QUICK)
    sent = plan.searches[1].problem.scorer
    before = pickle.dumps(sent)
    searching.run_searches(plan.searches, 2, None, False, plan.engine_options)
    assert pickle.dumps(sent) == before


def test_a_dask_cluster_gives_the_serial_result():
    loopback = {"host": "127.0.0.1", "dashboard_address": None}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **loopback) as cluster,
        Client(cluster) as client,
    ):
        with joblib.parallel_config(backend="dask"):
            found = select_features(X, y, 4, n_jobs=-1)
        assert sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values()) > 0
    same(found, select_features(X, y, 4))


@pytest.mark.parametrize("search", [select_features, assess_selection])
def test_the_time_limit_covers_all_searches(monkeypatch, search):
    now = [0.0]
    monkeypatch.setattr(clock, "perf_counter", lambda: now[0])

    def slow(columns, _):
        now[0] += 0.01
        return columns.sum()

    result = search(X, y, 5, score=slow, time_limit=1)
    assert 0.9 < now[0] < 1.1 and getattr(result, "reason", "time limit") == "time limit"


@pytest.mark.parametrize("n_jobs", [None, 2])
def test_ctrl_c_leaves_a_selection(n_jobs):
    def interrupt(result):
        if len(result.history) == 15:
            raise KeyboardInterrupt

    with pytest.raises(anneal.Interrupted) as caught:
        select_features(X, y, 2, n_jobs=n_jobs, callback=interrupt)
    found = caught.value.result
    assert (found.features.tolist(), found.reason) == ([0, 11], "interrupted")


@pytest.mark.parametrize("search", [select_features, assess_selection])
@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (X, {"n_features": 13}, "only 12"),
        (X, {"n_features": "best"}, "'auto'"),
        (X, {"n_features": 1, "include": [0, 1]}, "included"),
        (X, {"include": [12]}, "no column 12"),
        (X, {"groups": np.arange(120) % 2}, "too few rows"),
        (X, {"groups": [1, 2]}, "groups has shape"),
        (X, {"time_limit": -1}, "time_limit"),
        (X[:4], {}, "too few rows"),
        (np.where(X > 2.5, np.nan, X), {}, "NaN"),
    ],
)
def test_bad_input_is_refused_before_any_training(monkeypatch, search, rows, options, message):
    monkeypatch.delattr(NetworkScorer, "_train")
    with pytest.raises(ValueError, match=message):
        search(rows, y[: len(rows)], **options)
