"""The peer is simanneal with slice copying. The engine's time per step is the whole run less the
same calls of the energy and the move, made in a bare loop. Whole runs use the same two functions
and give simanneal the same number of steps, at the temperatures that `minimize` chose.
"""

import itertools
import random
import signal
import statistics
import types
from functools import partial

import numpy as np
import simanneal
from measure import Row, Run, median_run, once, race

from scratchml import anneal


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
    schedule = {"start_temperature": 1.0, "stop": anneal.max_stages(steps // 1000)}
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


def rows(quick):
    for n in 10, 100, 1000:
        ours, peer = overhead(n, 100_000)
        target = "2×" if n == 100 else ""
        met = peer.seconds >= 2 * ours.seconds
        yield Row(f"Engine's time per step, list of {n:,}", ours, peer, "", target, met)
    for n in (10,) if quick else (10, 100):
        yield whole_run(n, 3)
