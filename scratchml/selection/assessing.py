"""`assess_selection`: the honest score, from rows that the search never saw."""

import itertools
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .. import anneal
from ..arrays import Array, whole_number
from ..learn.inputs import as_rows, as_target
from ..learn.scores import score
from ..learn.splits import assign_folds, group_numbers, join_identical_rows
from .searching import Outcome, run_searches
from .selecting import Plan, Selection, check_folds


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

    def __str__(self) -> str:
        guess = "majority" if self.metric == "accuracy" else "mean"
        rows = {
            "selected columns": self.score,
            "all columns": self.all_columns_score,
            f"always the {guess}": self.baseline_score,
        }
        return "\n".join(
            [
                f"{self.metric} on held-out rows, with the search repeated in {len(self.subsets)} folds:"
            ]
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
    groups = join_identical_rows(X, group_numbers(groups, len(X)))
    check_folds(groups, whole_number("outer_folds", outer_folds, least=2))
    folds = assign_folds(groups, target.codes, outer_folds, np.random.default_rng(seed))
    held_out = [folds == f for f in range(outer_folds)]
    if target.codes is not None and any(np.ptp(target.codes[~held]) == 0 for held in held_out):
        raise ValueError(
            "One of two classes has a single row or group, so it cannot be both learnt and tested."
        )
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

    selected, everything, guessed = (np.empty_like(target.values) for _ in range(3))
    for held, plan, selection in zip(held_out, plans, found, strict=True):
        selected[held] = selection.predict(X[held])
        everything[held] = plan.fit(plan.X).predict(X[held])
        guessed[held] = plan.target.best_guess()
    subsets = [selection.features for selection in found]
    pairs = itertools.combinations(map(set, subsets), 2)
    return Assessment(
        metric="R²" if target.classes is None else "accuracy",
        score=score(target.task, target.values, selected),
        all_columns_score=score(target.task, target.values, everything),
        baseline_score=score(target.task, target.values, guessed),
        stability=float(np.mean([len(a & b) / len(a | b) for a, b in pairs])),
        subsets=subsets,
        frequency=np.bincount(np.concatenate(subsets), minlength=X.shape[1]) / outer_folds,
        predictions=selected,
    )
