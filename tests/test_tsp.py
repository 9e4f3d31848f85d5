import csv
import itertools
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics.pairwise import haversine_distances
from strategies import seeds

from scratchml import anneal, datasets, io, tsp
from scratchml.tsp.nearby import nearest
from scratchml.tsp.problem import TourProblem


@st.composite
def problems(draw, most):
    """Cities of some kind, and how the route should start and end."""
    rng, n = np.random.default_rng(draw(seeds)), draw(st.integers(1, most))
    wild = rng.choice([0, 1, 2, 5, 30, 1e6], (n, n))  # with no triangle inequality
    cities = draw(
        st.sampled_from(
            [
                tsp.Cities.from_xy(rng.random((n, 2))),
                tsp.Cities.from_xy(rng.integers(3, size=(n, 2))),  # with repeats and ties
                tsp.Cities.from_lonlat(rng.uniform(-90, 90, (n, 2)) * [2, 1]),
                tsp.Cities.from_matrix(np.minimum(wild, wild.T)),
                tsp.Cities.from_matrix(wild),
                tsp.Cities.from_matrix(rng.random((n, n))),
            ]
        )
    )
    a, b = rng.permutation(n)[[0, -1]].tolist()
    ends = [(True, None, None), (True, a, None), (False, None, None)]
    ends += [(False, a, None), (False, None, b), (False, a, b)]
    return cities, *draw(st.sampled_from(ends))


@given(problems(40), seeds)
def test_every_move_reports_its_true_change_in_length(case, seed):
    cities, closed, start, end = case
    problem, rng = TourProblem(*case, kicks=1), np.random.default_rng(seed)
    problem.reset(rng)
    for _ in range(40):
        before = cities.length(problem.route(problem.snapshot()), closed)
        delta = problem.propose(rng)
        if delta < math.inf and rng.random() < 0.7:
            problem.accept()
            before += delta
        order = problem.route(problem.snapshot())
        assert sorted(order) == list(range(len(cities)))
        assert start in (None, order[0]) and end in (None, order[-1])
        assert cities.length(order, closed) == pytest.approx(before, abs=1e-7)
        assert problem.energy == pytest.approx(before, abs=1e-7)


@settings(max_examples=2 * settings().max_examples)
@given(problems(7))
def test_small_routes_match_brute_force(case):
    cities, closed, start, end = case
    tour = tsp.solve(cities, closed=closed, start=start, end=end)
    shortest = min(
        sum(cities.distance(a, b) for a, b in itertools.pairwise(order + order[:1] * closed))
        for order in itertools.permutations(range(len(cities)))
        if start in (None, order[0]) and end in (None, order[-1])
    )
    assert tour.length == pytest.approx(shortest)
    assert start in (None, tour.order[0]) and end in (None, tour.order[-1])


@settings(max_examples=10)
@given(seeds, st.integers(2, 700))
def test_nearest_neighbours_match_brute_force(seed, n):
    rng = np.random.default_rng(seed)
    points = (rng.normal(size=(n, 2)) * rng.choice([0.01, 1, 30], (n, 1))).round(1)
    distances = np.linalg.norm(points[:, None] - points, axis=2) + np.diag([np.inf] * n)
    found = nearest(tsp.Cities.from_xy(points), np.arange(n), 6)
    expected = np.sort(distances)[:, : min(6, n - 1)]
    np.testing.assert_allclose(np.take_along_axis(distances, found, 1), expected)


def test_great_circles():
    points = [(116.4, 39.9), (116.4, 39.9), (-63.6, -39.9), (2.35, 48.86)]
    cities = tsp.Cities.from_lonlat(points)
    assert cities.distance(0, 1) == 0
    assert cities.distance(0, 2) == pytest.approx(math.pi * 6371.0088, rel=1e-14)
    peer = 6371.0088 * haversine_distances(np.radians(points)[:, ::-1])
    assert cities.distance(0, 3) == pytest.approx(peer[0, 3])


def test_the_34_cities_reach_the_best_known_tour_and_a_seed_fixes_the_run():
    first, second = (tsp.solve(datasets.load_cities(), seed=0) for _ in range(2))
    assert round(first.length, 1) == 15691.1
    assert first.history == second.history and first.names[0] == "Beijing"


@pytest.mark.parametrize(
    "name", ["burma14", "gr17", "ulysses22", "bays29", "att48", "berlin52", "brazil58", "si175"]
)
def test_published_optima(shared, name):
    optima = dict(csv.reader(shared("tsplib/optima.csv").read_text().splitlines()))
    length = tsp.solve(io.read_cities(shared(f"tsplib/{name}.tsp"))).length
    assert 0 <= length - int(optima[name]) <= (10 if name == "si175" else 0)


def test_huge_distances_that_stand_for_no_road():
    points = np.random.default_rng(0).random((30, 2))
    distances = np.linalg.norm(points[:, None] - points, axis=2)
    best = tsp.solve(distances)
    longest = max(map(best.cities.distance, best.order, np.roll(best.order, 1)))
    blocked = tsp.solve(np.where(distances > longest * 1.001, 1e30, distances))
    assert blocked.length == pytest.approx(best.length)


def test_ctrl_c_leaves_a_tour():
    def interrupt(tour):
        raise KeyboardInterrupt

    with pytest.raises(anneal.Interrupted) as caught:
        tsp.solve(datasets.load_cities(), callback=interrupt)
    assert sorted(caught.value.result.order) == list(range(34))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: tsp.solve([[0, -1], [-1, 0]]), "negative"),
        (lambda: tsp.solve(np.ones((5, 2))), "from_xy"),
        (lambda: tsp.solve([[0, np.nan], [np.nan, 0]]), "missing road"),
        (lambda: tsp.solve(np.ones((3, 3)), start=3), "from 0 to 2"),
        (lambda: tsp.solve(np.ones((3, 3)), start=0, end=1, closed=True), "closed tour"),
        (lambda: tsp.Cities.from_lonlat([(39.9, 116.4)]), "116.4.*swapped"),
        (lambda: tsp.Cities.from_xy([]), "empty"),
        (lambda: tsp.Cities.from_xy([(1, 2, 3)]), r"\(n, 2\)"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()
