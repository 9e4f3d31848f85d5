"""`select_features`: plan the searches, run them, and make a result of what they found."""

import heapq
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .. import anneal
from ..arrays import Array, whole_number
from ..learn import Model, fit
from ..learn.inputs import as_rows, as_target, column_names
from ..learn.scaling import standardize
from ..learn.splits import group_numbers, join_identical_rows, search_folds
from ..names import find_columns, listed
from .problem import SubsetProblem
from .scoring import FunctionScorer, NetworkScorer, Scorer
from .searching import Outcome, Search, run_searches


@dataclass(eq=False)
class Selection:
    """How well it predicts is for `assess_selection` or new rows to say, not for the search."""

    features: Array  # the chosen columns' positions, sorted
    feature_names: list[str] | None
    model: Model = field(repr=False)  # refitted on all rows; it takes the chosen columns alone
    usage: Array = field(repr=False)  # for each column, the share of good subsets that hold it
    history: anneal.History = field(repr=False)  # of the best search; its energies are optimistic
    best_by_stage: list[tuple[int, ...]] = field(repr=False)
    reason: str = field(repr=False)  # why the search stopped

    def transform(self, X: Any) -> Any:
        """The chosen columns of a table that has them all, or of a data frame that names them."""
        if self.feature_names and (names := column_names(X)):
            return X[[list(X.columns)[j] for j in find_columns(self.feature_names, names)]]
        X = np.asanyarray(X)
        if X.ndim != 2 or X.shape[1] != len(self.usage):
            raise ValueError(
                f"X has shape {X.shape}, but needs rows with all {len(self.usage)} columns. "
                "For the chosen columns alone, use .model.predict."
            )
        return X[:, self.features]

    def predict(self, X: Any) -> Array:
        return self.model.predict(self.transform(X))

    def predict_proba(self, X: Any) -> Array:
        return self.model.predict_proba(self.transform(X))


def select_features(
    X: Any,
    y: Any,
    n_features: int | str = "auto",
    task: str | None = None,
    seed: int | None = 0,
    n_jobs: int | None = None,
    time_limit: float | None = None,
    *,
    progress: bool | None = None,
    **options: Any,
) -> Selection:
    """Find the few columns of X that predict y, and fit a model to them.

    n_features    how many, or "auto" for the fewest, up to `max_features`, as good as the best
    include       columns, by name or position, that every subset holds
    groups        a label for each row; the replicates of one sample then share a fold
    hidden        the hidden units of the networks; 0 for linear models
    folds         of the cross-validation that scores a subset
    score         a function of (X[:, subset], y) to use instead; it returns a score, higher for
                  better, or one for each of its own folds
    searches      how many independent searches to run; `n_jobs` of them run at once
    max_rows      the search scores subsets on a sample of this many rows

    The other options are `feature_names` and those of `anneal.run`.
    """
    plan = Plan(X, y, n_features, task, seed, **options)
    try:
        outcomes = run_searches(plan.searches, n_jobs, time_limit, progress, plan.engine_options)
    except anneal.Interrupted as interrupt:
        raise anneal.Interrupted(plan.conclude(interrupt.result)) from None
    return plan.conclude(outcomes)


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
        (m, n), self.target = self.X.shape, as_target(y, task, len(self.X))
        self.groups = join_identical_rows(self.X, group_numbers(groups, m))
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

        seeds = np.random.SeedSequence(seed).spawn(2 + whole_number("searches", searches))
        scorer: Scorer
        if score is None:
            fold_of = self._folds(folds, max_rows, np.random.default_rng(seeds[0]))
            scorer = NetworkScorer(self.X, self.target, fold_of, largest, hidden, seeds[1])
        elif callable(score):
            scorer = FunctionScorer(score, self.X, self.target.values)
        else:
            raise ValueError(f"score must be a function of (X, y), not {score!r}.")
        ordered = _neighbours_are_alike(self.X)
        self.searches = [
            Search(SubsetProblem(scorer, n, smallest, largest, required, ordered), seed)
            for seed in seeds[2:]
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
        prices = {subset: price for o in outcomes for subset, price in o.prices.items()}
        good = heapq.nsmallest(max(len(prices) // 20, 5), prices, key=lambda s: prices[s].energy)
        best = prices[good[0]]
        as_good = [s for s in prices if prices[s].energy <= best.energy + best.doubt]
        chosen = min(as_good, key=lambda s: (len(s), prices[s].energy))
        finder = min((o for o in outcomes if chosen in o.prices), key=lambda o: o.result.energy)

        reasons = {outcome.result.reason for outcome in outcomes}
        if len(outcomes) < len(searched):
            reasons.add("time limit")
        reason = next(
            (r for r in ("interrupted", "time limit") if r in reasons), finder.result.reason
        )
        names = self.names and [self.names[j] for j in chosen]
        networks = 1 if self.hidden == 0 else int(np.clip(4000 // len(self.X), 1, 8))
        X, target = self.X[:, chosen], self.target
        options: dict[str, Any] = {
            "networks": networks,
            "groups": self.groups,
            "feature_names": names,
        }
        model = fit(X, target.values, target.task, self.hidden, self.seed, **options)
        model.target_names = target.names
        usage = np.bincount(np.concatenate(good), minlength=self.X.shape[1]) / len(good)
        return Selection(
            np.array(chosen),
            names,
            model,
            usage,
            finder.result.history,
            finder.best_by_stage,
            reason,
        )


def _neighbours_are_alike(X: Array) -> bool:
    """Whether adjacent columns are strongly correlated, as in a spectrum."""
    Z, _, _ = standardize(X[:: -(-len(X) // 500)])
    return Z.shape[1] > 1 and bool(np.median(np.mean(Z[:, 1:] * Z[:, :-1], axis=0)) > 0.7)
