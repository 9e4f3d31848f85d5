"""`select_features`."""

from typing import Any

from .. import anneal
from .plan import Plan
from .result import Selection
from .searching import run_searches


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
