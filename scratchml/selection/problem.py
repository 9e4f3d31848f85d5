"""The choice of columns as an annealing problem."""

import math

import numpy as np

from .. import anneal
from .scoring import Price, Scorer, Subset

STAGES = 20


class SubsetProblem(anneal.Problem):
    """Subsets of `smallest` to `largest` of the n columns, which all hold the `required` ones."""

    def __init__(
        self, scorer: Scorer, n: int, smallest: int, largest: int, required: Subset, ordered: bool
    ) -> None:
        self.scorer, self.n, self.required, self.ordered = scorer, n, required, ordered
        self.smallest, self.largest = smallest, largest
        self.seen: dict[Subset, Price] = {}
        self.hottest = 0.0
        self.column_cost: float | None = None if smallest < largest else 0.0

        free, sizes = n - len(required), range(smallest, largest + 1)
        possible = sum(math.comb(free, size - len(required)) for size in sizes)
        steps = min(int(np.clip(80 * largest, 480, 1500)), 2 * possible)
        self.schedule = anneal.Schedule(
            start_temperature=anneal.calibrated(acceptance=0.01),
            cooling=anneal.geometric((1 / 15) ** (1 / STAGES)),
            stage_length=math.ceil(steps / STAGES),
            stop=anneal.max_stages(STAGES),
            planned_stages=STAGES,
            samples=16,
        )

    def energy_of(self, subset: Subset) -> float:
        """Where the size is free, each column has to earn its place."""
        price = self.seen[subset]
        if self.column_cost is None and price.energy < math.inf:
            self.column_cost = price.doubt / 2
        return price.energy + (self.column_cost or 0.0) * len(subset)

    def reset(self, rng: np.random.Generator) -> None:
        others = rng.permutation(np.setdiff1d(np.arange(self.n), self.required))
        size = (self.smallest + self.largest + 1) // 2
        self.subset = tuple(sorted([*self.required, *others[: size - len(self.required)].tolist()]))
        self._price([self.subset])
        self.energy = self.energy_of(self.subset)
        self.waiting: list[Subset] = []

    def propose(self, rng: np.random.Generator) -> float:
        # Candidates are priced a batch at a time, so some are neighbours of a subset just left.
        if not self.waiting:
            for _ in range(self.scorer.batch):
                self.waiting.append(self._fresh_neighbour(rng))
            self._price(self.waiting)
        self.candidate = self.waiting.pop()
        energy = self.energy_of(self.candidate)
        return energy - self.energy if energy != self.energy else 0.0

    def accept(self) -> None:
        self.subset, self.energy = self.candidate, self.energy_of(self.candidate)

    def snapshot(self) -> Subset:
        return self.subset

    def _price(self, subsets: list[Subset]) -> None:
        self.seen.update(zip(subsets, self.scorer.prices(subsets), strict=True))

    def _fresh_neighbour(self, rng: np.random.Generator) -> Subset:
        """Prefer a subset not yet seen, and look further when the near ones all have been."""
        heat = 1.0
        if self.temperature < math.inf:
            self.hottest = max(self.hottest, self.temperature)
            heat = self.temperature / self.hottest if self.hottest else 0.0
        for attempt in range(20):
            subset = self._neighbour(1 + rng.binomial(2, 0.6 * heat) + attempt // 6, rng)
            if subset in self.waiting:
                continue
            if subset not in self.seen or self.energy_of(subset) < self.energy:
                break
        return subset

    def _neighbour(self, changes: int, rng: np.random.Generator) -> Subset:
        """Swap this many columns or, where the size is free, add or drop them."""
        columns = set(self.subset)
        for _ in range(changes):
            free, kind = sorted(columns.difference(self.required)), rng.random()
            if len(columns) < self.largest and (kind < 0.2 or not free):
                columns.add(self._entering(columns, None, rng))
            elif len(columns) > self.smallest and (kind > 0.75 or len(columns) == self.n):
                columns.remove(self._leaving(free, rng))
            elif free and len(columns) < self.n:
                leaving = self._leaving(free, rng)
                columns ^= {leaving, self._entering(columns, leaving, rng)}
        return tuple(sorted(columns))

    # In a spectrum every column resembles the others, so a network's advice is worth less there.

    def _leaving(self, free: list[int], rng: np.random.Generator) -> int:
        weakest = self.seen[self.subset].weakest
        if weakest in free and not self.ordered and rng.random() < 0.35:
            return weakest
        return free[int(rng.random() * len(free))]

    def _entering(self, columns: set[int], leaving: int | None, rng: np.random.Generator) -> int:
        hints, source, column = self.seen[self.subset].hints, rng.random(), -1
        if hints and source < (0.1 if self.ordered else 0.3):
            column = hints[int(rng.random() ** 2 * len(hints))]  # the best hints most often
        elif self.ordered and leaving is not None and source > 0.55:
            step = int((2 + self.n / 4) ** rng.random())  # 1 to 2 as often as 10 to 20
            column = leaving + (step if rng.random() < 0.5 else -step)
        while column in columns or not 0 <= column < self.n:
            column = int(rng.random() * self.n)
        return column
