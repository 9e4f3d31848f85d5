"""The peer is simanneal at its best: a million 2-opt moves that return ΔE, slice copying, and
temperatures from 1 down to 0.03 times a good tour's mean edge. Ours is timed with a tenth of its
time as the limit. Quality is the excess over the optimum, as the median of three seeds: ours in a
tenth of the time, ours in the same time, then simanneal. Random cities have no known optimum, so
there the excess is over the shortest tour that any run found.

The rows of 2 s give the mean and the worst excess of five seeds. Their peer is fast-tsp, which is
compiled, on one thread. It is handed a ready matrix, and cannot solve one-way distances.
"""

import csv
import random
import statistics
from functools import partial
from unittest import mock

import fast_tsp
import numpy as np
from annealing import run_simanneal
from measure import Row, median_run, once, shared

from scratchml import datasets, io, tsp


def matrix_of(cities):
    return [[cities.distance(a, b) for b in range(len(cities))] for a in range(len(cities))]


def simanneal_tour(D, edge, seed):
    n, uniform = len(D), random.random

    def move(self):
        tour, i, j = self.state, 1 + int(uniform() * (n - 1)), 1 + int(uniform() * (n - 1))
        if i > j:
            i, j = j, i
        a, b, c, d = tour[i - 1], tour[i], tour[j], tour[j + 1 - n]
        tour[i : j + 1] = tour[j : i - 1 : -1]
        return D[a][c] + D[b][d] - D[a][b] - D[c][d]

    def energy(self):
        return sum(D[self.state[i - 1]][self.state[i]] for i in range(n))

    random.seed(seed)
    return run_simanneal(energy, move, random.sample(range(n), n), 10**6, edge, 0.03 * edge)


def contest(name, cities, optimum, seeds):
    D, edge = matrix_of(cities), (optimum or tsp.solve(cities).length) / len(cities)
    peer = median_run([once(partial(simanneal_tour, D, edge, seed)) for seed in seeds])
    tenth, same = (
        median_run([once(lambda s=s, t=t: tsp.solve(cities, s, t).length) for s in seeds])
        for t in (peer.seconds / 10, peer.seconds)
    )
    optimum = optimum or min(tenth.value + same.value + peer.value)
    excess = [statistics.median(run.value) / optimum - 1 for run in (tenth, same, peer)]
    return Row(name, tenth, peer, " / ".join(f"{e:.2%}" for e in excess)), excess


def other_peers(name, cities, optimum, seeds):
    from python_tsp.heuristics import solve_tsp_simulated_annealing

    with mock.patch("multiprocessing.set_start_method"):  # its import insists on setting this
        from sko.SA import SA_TSP

    D, n = np.array(matrix_of(cities)), len(cities)

    def scikit_opt(seed):  # the settings of its own example
        np.random.seed(seed)  # noqa: NPY002
        length = lambda tour: D[tour, np.roll(tour, 1)].sum()  # noqa: E731
        return SA_TSP(length, np.arange(n), T_max=100, T_min=1, L=10 * n).run()[1]

    def python_tsp(seed):
        random.seed(seed)
        return solve_tsp_simulated_annealing(D, max_processing_time=20)[1]

    ours = median_run([once(lambda s=s: tsp.solve(cities, s).length) for s in seeds])
    for label, solver in ("scikit-opt", scikit_opt), ("python-tsp", python_tsp):
        peer = median_run([once(partial(solver, seed)) for seed in seeds])
        note = " / ".join(f"{statistics.median(r.value) / optimum - 1:.2%}" for r in (ours, peer))
        yield Row(f"{name}, defaults, against {label}", ours, peer, note)


def read_optima(path):
    return {row["name"]: int(row["optimum"]) for row in csv.DictReader(path.open())}


def two_seconds(label, paths, optima, seeds):
    excesses = []
    for path in paths:
        cities, optimum = io.read_cities(path), optima[path.stem]
        solvers = [lambda seed, cities=cities: tsp.solve(cities, seed, time_limit=2).order]
        if not cities.one_way:
            D = np.array(matrix_of(cities))
            D = (D / max(1, D.max() / 65_535)).round().astype(int).tolist()  # it has 16 bits
            solvers.append(lambda seed, D=D: fast_tsp.find_tour(D, 2))
        runs = [median_run([once(partial(solver, seed)) for seed in seeds]) for solver in solvers]
        excess = np.array([list(map(cities.length, run.value)) for run in runs]) / optimum - 1
        excesses.extend(excess[0])
        note = " / ".join(f"{e.mean():.2%}, {e.max():.2%}" for e in excess)
        yield Row(f"{path.stem}, 2 s", *runs, note=note)
    mean, worst = np.mean(excesses), max(excesses)
    met = mean <= 0.005 and worst <= 0.015
    yield Row(label, None, None, f"{mean:.2%}, {worst:.2%}", "0.5%, 1.5%", met)


def random_cities(n, clustered):
    rng = np.random.default_rng(n + 1)
    points = rng.random((n, 2))
    if clustered:
        points = points[rng.integers(int(n**0.5), size=n)] + rng.normal(0, 0.3 / n**0.5, (n, 2))
    return tsp.Cities.from_xy(points)


def rows(quick):
    seeds, cities = range(1 if quick else 3), datasets.load_cities()
    runs = median_run([once(partial(tsp.solve, cities, seed)) for seed in range(20)])
    hits = sum(round(tour.length, 1) == 15691.1 for tour in runs.value)
    yield Row(
        "34 cities, defaults", runs, None, f"15,691.1 km for {hits} of 20 seeds", "19", hits >= 19
    )

    if folder := shared("tsplib"):
        optima, five = read_optima(folder / "optima.csv"), range(1 if quick else 5)
        one_way = read_optima(folder / "optima_asymmetric.csv")
        paths = [folder / f"{name}.atsp" for name in one_way]
        yield from two_seconds("These four, one-way", paths, one_way, five)
        paths = [folder / f"{name}.tsp" for name in ("fl417", "d1291", "dsj1000", "pr1002")]
        yield from two_seconds("These four, large", paths, optima, five)

        instances = {name: io.read_cities(folder / f"{name}.tsp") for name in optima}
        names = (
            ["kroA100", "pcb442"]
            if quick
            else [n for n in optima if 50 <= len(instances[n]) <= 1002]
        )
        excesses = []
        for name in names:
            row, excess = contest(name, instances[name], optima[name], seeds)
            excesses.append(excess)
            yield row
        tenth, same, peer = np.transpose(excesses)
        note = f"mean {same.mean():.2%}, worst {same.max():.2%}"
        met = same.mean() <= 0.01 and same.max() <= 0.02
        yield Row("All of these, in simanneal's time", None, None, note, "1%, 2%", met)
        note = f"longer on {np.sum(tenth > peer)} of {len(names)}"
        yield Row("All of these, in a tenth", None, None, note, "none", all(tenth <= peer))
        if not quick:
            for name in "berlin52", "ch150":
                yield from other_peers(name, instances[name], optima[name], seeds)
            runs = once(partial(tsp.solve, instances["usa13509"], time_limit=60))
            excess = runs.value.length / optima["usa13509"] - 1
            met = excess <= 0.07 and (runs.megabytes or 0) + 100 < 500  # with Python's own
            yield Row("usa13509, `time_limit=60`", runs, None, f"{excess:.2%}", "7%, 500 MB", met)

    for n, clustered in [(12, False), (200, True)] + [(200, False), (2000, True)] * (not quick):
        name = f"{n:,} {'clustered' if clustered else 'uniform'} cities"
        yield contest(name, random_cities(n, clustered), None, seeds)[0]
    for n in () if quick else (1000, 10_000, 100_000):
        run = once(partial(tsp.solve, random_cities(n, False), time_limit=None if n < 1e5 else 60))
        note = f"length {run.value.length / n**0.5:.3f} √n"
        yield Row(
            f"{n:,} uniform cities, {'defaults' if n < 1e5 else '`time_limit=60`'}", run, None, note
        )
