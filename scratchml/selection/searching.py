"""Running independent searches, here or through joblib, under one time limit and one bar."""

import itertools
import math
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from .. import anneal
from .problem import STAGES, SubsetProblem
from .scoring import Price, Subset


class Search(NamedTuple):
    problem: SubsetProblem
    seed: np.random.SeedSequence


class Outcome(NamedTuple):
    result: anneal.Result
    best_by_stage: list[Subset]
    prices: dict[Subset, Price]  # of every subset that the search saw


def run_searches(
    searches: list[Search],
    n_jobs: int | None,
    time_limit: float | None,
    progress: bool | None,
    options: dict[str, Any],
    essential: int = 1,
) -> list[Outcome | None]:
    """Return the outcomes in order. Ctrl-C raises `Interrupted`, with those that there are.

    Once time is up, searches that have not started give None, but for the first `essential`.
    """
    import joblib

    workers = min(joblib.effective_n_jobs(n_jobs), len(searches))
    deadline, outcomes = anneal.Deadline(time_limit), []

    def arguments(i: int) -> tuple[Any, ...]:
        rounds_left = math.ceil((len(searches) - i) / workers)
        return searches[i], deadline, rounds_left, i < essential, options

    with anneal.progress_bar(progress, STAGES * len(searches)) as bar, warnings.catch_warnings():
        warnings.filterwarnings("ignore", r"\d+ tasks")  # joblib's word on those cancelled
        rest: Any = (_search(*arguments(i), tick=bar.update) for i in range(1, len(searches)))
        try:
            # The first search runs in this process even so, for Ctrl-C to find a state to keep.
            if workers > 1:
                # The others are pickled in the background, so their scorer must not change.
                searches[0].problem.scorer = searches[0].problem.scorer.apart()
                tasks = (joblib.delayed(_search)(*arguments(i)) for i in range(1, len(searches)))
                rest = joblib.Parallel(n_jobs, return_as="generator", pre_dispatch="all")(tasks)
            for outcome in itertools.chain([_search(*arguments(0), tick=bar.update)], rest):
                outcomes.append(outcome)
                bar.update(STAGES * len(outcomes) - bar.n)
                if outcome and outcome.result.reason == "interrupted":
                    raise KeyboardInterrupt
        except KeyboardInterrupt:
            if not outcomes:
                raise
            raise anneal.Interrupted(outcomes) from None
        finally:
            rest.close()
    return outcomes


def _search(
    search: Search,
    deadline: anneal.Deadline,
    rounds_left: int,
    essential: bool,
    options: dict[str, Any],
    *,
    tick: Callable[[], Any] = lambda: None,
) -> Outcome | None:
    if deadline.passed() and not essential:
        return None
    best_by_stage, users_callback = [], options.get("callback")

    def callback(result: anneal.Result) -> bool | None:
        best_by_stage.append(result.x)
        tick()
        return users_callback and users_callback(result)

    options = options | {"callback": callback, "progress": False}
    try:
        result = anneal.run(search.problem, search.seed, deadline.share(1 / rounds_left), **options)
    except anneal.Interrupted as interrupt:
        result = interrupt.result
    return Outcome(result, best_by_stage, search.problem.seen)
