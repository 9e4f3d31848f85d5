"""`assess_selection`: the honest score, from rows that the search never saw."""

import itertools
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .. import anneal
from ..arrays import Array
from ..learn.inputs import as_rows, as_target
from ..learn.validation import CrossValidation
from .plan import Plan
from .result import Selection
from .searching import Outcome, run_searches


@dataclass(eq=False)
class Assessment:
    metric: str  # "R²" or "accuracy", of the predictions pooled over the outer folds
    score: float
    all_columns_score: float  # of `fit`, with no selection
    baseline_score: float  # of always guessing the training rows' mean or majority
    stability: float  # the mean overlap (Jaccard) of two folds' choices: 1 if they always agree
    subsets: list[Array] = field(repr=False)  # each outer fold's choice
    frequency: Array = field(repr=False)  # for each column, the share of folds that chose it
    predictions: Array = field(repr=False)  # each row's, from the fold that held it out

    def __repr__(self) -> str:
        guess = "majority" if self.metric == "accuracy" else "mean"
        rows = {
            "selected columns": self.score,
            "all columns": self.all_columns_score,
            f"always the {guess}": self.baseline_score,
        }
        return "\n".join(
            [f"{self.metric} on held-out rows, over {len(self.subsets)} new searches:"]
            + [f"  {name:20}{value:7.3f}" for name, value in rows.items()]
            + [f"Overlap between the folds' choices: {self.stability:.0%}"]
        )


def assess_selection(
    X: Any,
    y: Any,
    n_features: int | str = "auto",
    task: str | None = None,
    seed: int | None = 0,
    n_jobs: int | None = None,
    time_limit: float | None = None,
    *,
    outer_folds: int = 5,
    groups: Any = None,
    progress: bool | None = None,
    **options: Any,
) -> Assessment:
    """Repeat `select_features`, whose options it takes, without each outer fold, and predict that.

    After Ctrl-C, the exception's `result` lists the `Selection` of each fold that was begun.
    """
    X, names = as_rows(X, options.pop("feature_names", None))
    target = as_target(y, task, len(X))
    outer = CrossValidation(X, target, groups, outer_folds, seed)
    groups, held_out = outer.groups, outer.held_out
    plans = [
        Plan(
            X[~held],
            target.values[~held],
            n_features,
            target.task,
            seed,
            groups=groups[~held],
            feature_names=names,
            **options,
        )
        for held in held_out
    ]

    # Every fold's first search comes first, so that none goes without if time runs out.
    searches = list(itertools.chain(*zip(*(plan.searches for plan in plans), strict=True)))

    def conclude(outcomes: list[Outcome | None]) -> list[Selection]:
        shares = (outcomes[f::outer_folds] for f in range(outer_folds))
        return [plan.conclude(own) for plan, own in zip(plans, shares, strict=True) if any(own)]

    try:
        engine_options = plans[0].engine_options
        found = conclude(
            run_searches(searches, n_jobs, time_limit, progress, engine_options, outer_folds)
        )
    except anneal.Interrupted as interrupt:
        raise anneal.Interrupted(conclude(interrupt.result)) from None

    selected = outer.pool(s.predict(X[held]) for s, held in zip(found, held_out, strict=True))
    subsets = [selection.features for selection in found]
    pairs = itertools.combinations(map(set, subsets), 2)
    return Assessment(
        metric=outer.metric,
        score=outer.score(selected),
        all_columns_score=outer.fit_score(plans[0].hidden),
        baseline_score=outer.baseline_score(),
        stability=float(np.mean([len(a & b) / len(a | b) for a, b in pairs])),
        subsets=subsets,
        frequency=np.bincount(np.concatenate(subsets), minlength=X.shape[1]) / outer_folds,
        predictions=selected,
    )
