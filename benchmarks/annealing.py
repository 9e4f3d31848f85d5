"""The peer is simanneal with slice copying. The engine's time per step is the whole run less the
same calls of the energy and the move, made in a bare loop. Whole runs use the same two functions
and give simanneal the same number of steps, at the temperatures that `minimize` chose.

The homework has default options and ten seeds, and is checked against dynamic programming or a
known optimum. For the functions of `within`, the peer is SciPy's `dual_annealing` from the same
random starts, with and without its local search. Quality is the number of seeds within 1e-3 of the
optimum, and the median error.
"""

import itertools
import math
import random
import signal
import statistics
import types
from functools import partial

import numpy as np
import simanneal
from measure import Row, Run, median_run, once, race
from scipy.optimize import dual_annealing

from scratchml import anneal

SUDOKUS = [  # an easy one, then a harder
    "530070000600195000098000060800060003400803001700020006060000280000419005000080079",
    "200080300060070084030500209000105408000000000402706000301007040720040060004010003",
]


def run_simanneal(energy, move, x0, steps, hot, cold):
    class Peer(simanneal.Annealer):
        copy_strategy, updates, Tmax, Tmin = "slice", 0, hot, cold

    Peer.energy, Peer.move, Peer.steps = energy, move, steps
    peer = Peer(x0)
    signal.signal(signal.SIGINT, signal.default_int_handler)  # simanneal takes Ctrl-C over
    return peer.anneal()[1]


def functions(n):
    """Assign n items to n places. Ours returns a new list, and simanneal's edits its own."""
    costs = np.random.default_rng(n).random((n, n)).tolist()

    def swap(x):
        i, j = int(random.random() * n), int(random.random() * n)
        x[i], x[j] = x[j], x[i]
        return x

    def total(x):
        return sum(map(list.__getitem__, costs, x))

    def few(x):  # next to no work, so that the engine's share is measured precisely
        return costs[0][x[0]] + costs[1][x[1]] + costs[2][x[2]]

    return swap, total, few


def overhead(n, steps):
    swap, _, energy = functions(n)
    x0 = list(range(n))

    def neighbor(x, rng):
        return swap(x[:])

    def peer_move(self):
        swap(self.state)

    def peer_energy(self):
        return energy(self.state)

    def our_calls():
        for _ in itertools.repeat(None, steps):
            energy(neighbor(x0, None))

    def peer_calls():
        for _ in itertools.repeat(None, steps):
            peer_move(holder)
            peer_energy(holder)

    holder = types.SimpleNamespace(state=x0[:])
    schedule = {"start_temperature": 1.0, "stage_length": 1000}
    schedule["stop"] = anneal.max_stages(steps // 1000)
    ours, ours_bare, peer, peer_bare = race(
        partial(anneal.minimize, energy, neighbor, x0, **schedule),
        our_calls,
        partial(run_simanneal, peer_energy, peer_move, x0, steps, 1.0, 0.92 ** (steps // 1000)),
        peer_calls,
        repeats=9,
    )
    return [Run((a.seconds - b.seconds) / steps) for a, b in [(ours, ours_bare), (peer, peer_bare)]]


def whole_run(n, seeds):
    swap, total, _ = functions(n)
    ours, peers = [], []
    for seed in range(seeds):
        random.seed(seed)
        ours.append(
            once(partial(anneal.minimize, total, lambda x, _: swap(x[:]), [*range(n)], seed))
        )
        history = ours[-1].value.history
        schedule = int(history.steps.sum()), history[0].temperature, history[-1].temperature
        parts = lambda self: total(self.state), lambda self: swap(self.state) and None
        peers.append(once(partial(run_simanneal, *parts, [*range(n)], *schedule)))
    ours, peer = median_run(ours), median_run(peers)
    energies = statistics.median(r.energy for r in ours.value), statistics.median(peer.value)
    return Row(
        f"Whole run, assigning {n} items", ours, peer, "energy {:.3f} / {:.3f}".format(*energies)
    )


def knapsack(n, kind):
    """Three of the classical families. The closer values follow weights, the harder."""
    rng = np.random.default_rng(n)
    weights = rng.integers(1, 101, n)
    values = {
        "uncorrelated": rng.integers(1, 101, n),
        "weakly correlated": np.maximum(1, weights + rng.integers(-10, 11, n)),
        "strongly correlated": weights + 10,
    }[kind]
    room = int(weights.sum()) // 2
    best = np.zeros(room + 1)
    for weight, value in zip(weights, values, strict=True):
        best[weight:] = np.maximum(best[weight:], best[:-weight] + value)
    weights, values, optimum = weights.tolist(), values.tolist(), float(best[-1])

    def shortfall(x):
        fits = sum(itertools.compress(weights, x)) <= room
        return optimum - sum(itertools.compress(values, x)) if fits else math.inf

    return f"Knapsack of {n}, {kind}, `flip`", shortfall, anneal.flip, [0] * n


def queens(n):
    def clashes(rows):
        return sum(n - len({row + way * i for i, row in enumerate(rows)}) for way in (1, -1))

    return f"{n} queens, `swap`", clashes, anneal.swap, range(n)


def sudoku(puzzle):
    """The state is the missing digits of each box. The move is `swap` within one box."""
    clues = [int(digit) for digit in puzzle]
    boxes = np.arange(81).reshape(3, 3, 3, 3).swapaxes(1, 2).reshape(9, 9).tolist()
    gaps = [i for box in boxes for i in box if not clues[i]]

    def repeats(x):
        grid = clues.copy()
        for i, digit in zip(gaps, itertools.chain(*x), strict=True):
            grid[i] = digit
        return sum(18 - len({*grid[9 * i : 9 * i + 9]}) - len({*grid[i::9]}) for i in range(9))

    def move(x, rng):
        box = int(9 * rng.random())
        return [*x[:box], anneal.swap(x[box], rng), *x[box + 1 :]]

    x0 = [sorted({*range(1, 10)} - {clues[i] for i in box}) for box in boxes]
    return f"Sudoku of {81 - len(gaps)} clues, `swap` within a box", repeats, move, x0


def homework(seeds):
    cases = [knapsack(n, "uncorrelated") for n in (30, 50)]
    cases += [knapsack(50, f"{how} correlated") for how in ("weakly", "strongly")]
    for name, *problem in *cases, queens(25), *map(sudoku, SUDOKUS):
        runs = median_run([once(partial(anneal.minimize, *problem, seed)) for seed in seeds])
        hits = sum(result.energy == 0 for result in runs.value)
        note = f"the optimum for {hits} of {len(seeds)}"
        yield Row(name, runs, None, note, "9 of 10", hits >= 0.9 * len(seeds))


def rastrigin(x):
    return np.sum(x**2 + 10 - 10 * np.cos(2 * np.pi * x))


def ackley(x):
    ripple = np.exp(np.mean(np.cos(2 * np.pi * x)))
    return 20 + np.e - 20 * np.exp(-0.2 * np.sqrt(np.mean(x**2))) - ripple


def schwefel(x):
    return np.sum(418.9828872724338 - x * np.sin(np.sqrt(abs(x))))


def rosenbrock(x):
    return np.sum(100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2)


def continuous(f, limit, n, seeds):
    bounds, runs = [(-limit, limit)] * n, []
    solvers = [
        lambda x0, seed: anneal.minimize(f, anneal.within(bounds), x0, seed).energy,
        lambda x0, seed: dual_annealing(f, bounds, x0=x0, seed=seed, no_local_search=True).fun,
        lambda x0, seed: dual_annealing(f, bounds, x0=x0, seed=seed).fun,
    ]
    for seed in seeds:
        x0 = np.random.default_rng([n, seed]).uniform(-limit, limit, n)
        runs.append([once(partial(solver, x0, seed)) for solver in solvers])
    ours, bare, local = map(median_run, zip(*runs, strict=True))

    def hits(run):
        return sum(error <= 1e-3 for error in run.value)

    def quality(run):
        return f"{hits(run)}, {abs(statistics.median(run.value)):.0e}"

    name, enough = f"{f.__name__.capitalize()} in {n}", 0.9 * len(seeds)
    met = hits(ours) >= enough and (hits(bare) < enough or bare.seconds >= 2 * ours.seconds)
    target = "" if f is rosenbrock else "9 of 10, 2×"
    yield Row(name, ours, bare, f"{quality(ours)} / {quality(bare)}", target, met)
    yield Row(f"{name}, with local search", ours, local, f"{quality(ours)} / {quality(local)}")


def rows(quick):
    for n in 10, 100, 1000:
        ours, peer = overhead(n, 100_000)
        target = "2×" if n == 100 else ""
        met = peer.seconds >= 2 * ours.seconds
        yield Row(f"Engine's time per step, list of {n:,}", ours, peer, "", target, met)
    for n in (10,) if quick else (10, 100):
        yield whole_run(n, 3)
    seeds = range(1 if quick else 10)
    yield from homework(seeds)
    for f, limit in (rastrigin, 5.12), (ackley, 32.768), (schwefel, 500), (rosenbrock, 5):
        for n in 5, 10:
            yield from continuous(f, limit, n, seeds)
