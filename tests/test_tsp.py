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
from scratchml.cli import main
from scratchml.tsp.nearby import all_round, nearest
from scratchml.tsp.problem import TourProblem


@st.composite
def problems(draw, most, missing_roads=False):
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
                tsp.Cities.from_matrix(np.where(wild > 30, 1e12, 1 + 1e-3 * rng.random((n, n)))),
            ]
        )
    )
    if missing_roads:
        gaps = rng.random((n, n)) < draw(st.sampled_from([0.2, 0.5, 0.7]))
        roads = np.where(gaps, draw(st.sampled_from([np.nan, np.inf, 1e308])), wild)
        cities = tsp.Cities.from_matrix(draw(st.sampled_from([roads, np.fmin(roads, roads.T)])))
    a, b = rng.permutation(n)[[0, -1]].tolist()
    ends = [(True, None, None), (True, a, None), (False, None, None)]
    ends += [(False, a, None), (False, None, b), (False, a, b)]
    return cities, *draw(st.sampled_from(ends))


@given(problems(40), seeds)
def test_every_move_reports_its_true_change_in_length(case, seed):
    cities, closed, start, end = case
    problem, rng = TourProblem(*case, kicks=1), np.random.default_rng(seed)
    problem.reset(rng)
    slack = 1e-7 + (0 if cities.matrix is None else 1e-13 * cities.matrix.max())
    for _ in range(40):
        before = cities.length(problem.route(problem.snapshot()), closed)
        delta = problem.propose(rng)
        if delta < math.inf and rng.random() < 0.7:
            problem.accept()
            before += delta
        order = problem.route(problem.snapshot())
        assert sorted(order) == list(range(len(cities)))
        assert start in (None, order[0]) and end in (None, order[-1])
        assert cities.length(order, closed) == pytest.approx(before, abs=slack)
        assert problem.energy == pytest.approx(before, abs=slack)


@settings(max_examples=4 * settings().max_examples)
@given(problems(7) | problems(7, missing_roads=True))
def test_small_routes_match_brute_force(case):
    cities, closed, start, end = case
    shortest = min(
        sum(cities.distance(a, b) for a, b in itertools.pairwise(order + order[:1] * closed))
        for order in itertools.permutations(range(len(cities)))
        if start in (None, order[0]) and end in (None, order[-1])
    )
    if shortest == math.inf:
        with pytest.raises(ValueError, match="missing road"):
            tsp.solve(cities, closed=closed, start=start, end=end)
        return
    tour = tsp.solve(cities, closed=closed, start=start, end=end)
    assert tour.length == pytest.approx(shortest, rel=1e-12)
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


@pytest.mark.parametrize("name", ["ftv33", "kro124p"])
def test_published_one_way_optima(shared, name):
    optima = dict(csv.reader(shared("tsplib/optima_asymmetric.csv").read_text().splitlines()))
    length = tsp.solve(io.read_cities(shared(f"tsplib/{name}.atsp"))).length
    assert 1 <= length / int(optima[name]) <= 1.005


@pytest.mark.parametrize("one_way", [False, True])
def test_the_repair_after_a_kick_lets_the_walk_go_downhill(one_way):
    """A kick alone all but never shortens a tour that has no 3-opt move left."""
    rng = np.random.default_rng(0)
    points = rng.random((200, 2))
    D = np.linalg.norm(points[:, None] - points, axis=2) * (1 + one_way * rng.random((200, 200)))
    problem = TourProblem(tsp.Cities.from_matrix(D), True, None, None, kicks=800)
    history = anneal.run(problem, start_temperature=0).history
    assert history.acceptance.mean() > 0.3 and history.best[-1] < 0.999 * history.best[0]


def test_one_one_way_street_does_not_spoil_a_tour():
    points = np.random.default_rng(1).random((80, 2))
    D = np.linalg.norm(points[:, None] - points, axis=2)
    two_way = tsp.solve(D)
    D[two_way.order[0], two_way.order[1]] *= 3
    assert tsp.solve(D, stage_length=1).length <= two_way.length * 1.002


def test_neighbours_lead_out_of_a_cluster():
    row = [(x, 0) for x in range(20)]
    pairs = set(all_round(tsp.Cities.from_xy([*row, *np.add(row, (0, 50))])))
    assert {b for a, b in pairs if a == 10} == {9, 11, 30}


@pytest.mark.parametrize("one_way", [False, True])
def test_a_route_is_found_among_few_roads(one_way):
    rng, n = np.random.default_rng(0), 60
    roads, hidden = rng.random((n, n)) < 4 / n, rng.permutation(n)
    roads[hidden, np.roll(hidden, 1)] = True
    D = np.where(roads, rng.uniform(1, 9, (n, n)), np.nan)
    tour = tsp.solve(D if one_way else np.fmin(D, D.T))
    assert tour.length <= tour.cities.length(hidden[::-1]) and tour.history[0].temperature < 30


def test_the_command_writes_ids_and_legs(tmp_path, capsys):
    cities, route = tmp_path / "cities.csv", tmp_path / "route.csv"
    cities.write_text("id,x,y\n1,0,0\n2,3,4\n3,0,4\n")
    command = ["tour", str(cities), "--no-plot", "-o", str(route), "--start", "1"]
    assert main(command) == 0 and capsys.readouterr().out.startswith("1 -> 2 -> 3 -> 1\n")
    assert route.read_text().split() == ["stop,city,distance_to_next", "1,1,5", "2,2,3", "3,3,4"]
    assert main([*command, "--open"]) == 0
    assert route.read_text().split()[1:] == ["1,1,4", "2,3,3", "3,2,"]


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
