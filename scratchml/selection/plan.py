"""One selection, from the user's options to its searches, and from their outcomes to a result."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..arrays import Array, whole_number
from ..learn import Model, fit
from ..learn.inputs import as_rows, as_target
from ..learn.scaling import standardize
from ..learn.splits import join_identical_rows, search_folds
from ..names import find_columns, listed
from .problem import SubsetProblem
from .result import Selection
from .scoring import FunctionScorer, NetworkScorer, Price, Scorer, Subset
from .searching import Outcome, Search


class Plan:
    """Everything about one selection that is settled, and checked, before any training."""

    def __init__(
        self,
        X: Any,
        y: Any,
        n_features: int | str,
        task: str | None,
        seed: int | None,
        max_features: int = 10,
        include: Any = None,
        groups: Any = None,
        hidden: int | None = None,
        folds: int | None = None,
        score: Callable[[Array, Array], Any] | None = None,
        searches: int = 4,
        max_rows: int = 3000,
        feature_names: Sequence[str] | None = None,
        **engine_options: Any,
    ) -> None:
        self.X, self.names = as_rows(X, feature_names)
        n, self.target = self.X.shape[1], as_target(y, task, len(self.X))
        self.groups = join_identical_rows(self.X, groups)
        self.hidden = None if hidden is None else whole_number("hidden", hidden, least=0)
        self.seed, self.engine_options = seed, engine_options

        positions = self.names or [str(j) for j in range(n)]
        required = tuple(sorted(set(find_columns(listed(include), positions))))
        if isinstance(n_features, str) and n_features == "auto":
            smallest, largest = (
                max(len(required), 1),
                min(whole_number("max_features", max_features), n),
            )
        else:
            smallest = largest = whole_number("n_features, unless 'auto',", n_features)
        if largest > n:
            raise ValueError(f"n_features is {largest}, but X has only {n} feature(s).")
        if len(required) > largest:
            raise ValueError(
                f"{len(required)} columns are included, but only {largest} are to be chosen."
            )

        own_seed, *seeds = np.random.SeedSequence(seed).spawn(
            1 + whole_number("searches", searches)
        )
        rng, self.has_own_score = np.random.default_rng(own_seed), score is not None

        def new_scorer() -> Scorer:
            if score is None:
                fold_of = self._folds(folds, max_rows, rng)
                return NetworkScorer(self.X, self.target, fold_of, largest, hidden, rng)
            if not callable(score):
                raise ValueError(f"score must be a function of (X, y), not {score!r}.")
            return FunctionScorer(score, self.X, self.target.values)

        self.new_scorer, scorer = new_scorer, new_scorer()
        ordered = _neighbours_are_alike(self.X)
        self.searches = [
            Search(SubsetProblem(scorer, n, smallest, largest, required, ordered), seed)
            for seed in seeds
        ]

    def _folds(self, count: int | None, max_rows: int, rng: np.random.Generator) -> Array:
        """Each row's fold, or -1 for a row that the search leaves out."""
        folds = search_folds(self.groups, self.target.codes, count, rng)
        count = folds.max() + 1
        share = whole_number("max_rows", max_rows, least=2 * count) / len(folds)
        if share < 1:  # thin every class of every fold alike, but keep some of a rare one
            cells = folds + count * (0 if self.target.codes is None else self.target.codes)
            for cell in np.unique(cells):
                rows = rng.permutation(np.flatnonzero(cells == cell))
                folds[rows[max(round(share * len(rows)), 10) :]] = -1
        return folds

    def conclude(self, searched: list[Outcome | None]) -> Selection:
        outcomes = [outcome for outcome in searched if outcome]
        reasons = {outcome.result.reason if outcome else "time limit" for outcome in searched}
        cut_short = next((r for r in ("interrupted", "time limit") if r in reasons), None)
        prices = {subset: price for o in outcomes for subset, price in o.prices.items()}
        ranking = sorted(prices, key=lambda subset: prices[subset].energy)

        chosen = self._choose(ranking, prices, hurry=bool(cut_short))
        finder = min((o for o in outcomes if chosen in o.prices), key=lambda o: o.result.energy)
        good = ranking[: max(len(ranking) // 20, 5)]
        model = self._refit(chosen)
        return Selection(
            features=np.array(chosen),
            feature_names=model.feature_names,
            model=model,
            usage=np.bincount(np.concatenate(good), minlength=self.X.shape[1]) / len(good),
            history=finder.result.history,
            best_by_stage=finder.best_by_stage,
            reason=cut_short or finder.result.reason,
        )

    def _choose(self, ranking: list[Subset], prices: dict[Subset, Price], hurry: bool) -> Subset:
        """Of the best few of each size, the smallest within a standard error of the best."""
        by_size: dict[int, list[Subset]] = defaultdict(list)
        for subset in ranking:
            if len(subset) <= len(ranking[0]):
                by_size[len(subset)].append(subset)
        finalists = [s for group in by_size.values() for s in group[: max(16 // len(by_size), 3)]]
        energies, doubt = np.array([prices[s].energy for s in finalists]), prices[ranking[0]].doubt
        if not self.has_own_score and (len(by_size) > 1 or not hurry):
            # The best of many is partly the luckiest. New folds and weights take that luck away.
            again = [[p.energy for p in self.new_scorer().prices(finalists)] for _ in range(6)]
            energies = np.mean(again, axis=0)
            doubt += float(np.median(np.std(again - np.mean(again, axis=1, keepdims=True), axis=0)))
        # A column chosen from many gains a little by chance, so each has to earn half the doubt.
        sizes = np.array([len(subset) for subset in finalists])
        to_match = energies[np.argmin(energies + sizes * doubt / 2)]
        as_good = np.flatnonzero(energies <= to_match + doubt)
        return finalists[min(as_good, key=lambda i: (sizes[i], energies[i]))]

    def _refit(self, chosen: Subset) -> Model:
        """A small table is served best by the mean of several networks."""
        target, m = self.target, len(self.X)
        networks = 1 if self.hidden == 0 else int(np.clip(4000 // m, 1, 8))
        model = fit(
            self.X[:, chosen],
            target.values,
            target.task,
            self.hidden,
            self.seed,
            networks=networks,
            groups=self.groups,
            feature_names=self.names and [self.names[j] for j in chosen],
        )
        model.target_names = target.names
        return model


def _neighbours_are_alike(X: Array) -> bool:
    """Whether adjacent columns are strongly correlated, as in a spectrum."""
    Z, _, _ = standardize(X[:: -(-len(X) // 500)])
    return Z.shape[1] > 1 and bool(np.median(np.mean(Z[:, 1:] * Z[:, :-1], axis=0)) > 0.7)
