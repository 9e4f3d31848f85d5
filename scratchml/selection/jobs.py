"""Running independent jobs, here or through joblib, under one deadline and one progress bar."""

import math
import pickle
import warnings
from collections.abc import Callable, Sequence
from typing import Any

from .. import anneal

Job = Callable[[anneal.Deadline, Callable[[], Any]], Any]  # (its deadline, a tick of progress)


def run_jobs(
    jobs: Sequence[Job],
    ticks: int,
    n_jobs: int | None,
    deadline: anneal.Deadline,
    progress: bool | None,
) -> list[Any]:
    """The results in order. Ctrl-C raises `Interrupted`, with those that there are so far."""
    import joblib

    workers, results = min(joblib.effective_n_jobs(n_jobs), len(jobs)), []
    turns = [(job, deadline, math.ceil((len(jobs) - i) / workers)) for i, job in enumerate(jobs)]
    with anneal.progress_bar(progress, ticks * len(jobs)) as bar, warnings.catch_warnings():
        warnings.filterwarnings("ignore", r"\d+ tasks")  # joblib's word on those cancelled
        outcomes: Any = (_run(*turn, bar.update) for turn in turns)
        try:
            if workers > 1:  # joblib shares the cores out among its workers' BLAS threads
                parallel = joblib.Parallel(workers, return_as="generator")
                outcomes = parallel(joblib.delayed(_run)(*turn, _unseen) for turn in turns)
            for result in outcomes:
                results.append(result)
                bar.update(ticks * len(results) - bar.n)
        except KeyboardInterrupt as interrupt:
            begun = [interrupt.result] if isinstance(interrupt, anneal.Interrupted) else []
            raise anneal.Interrupted(results + begun) from None
        finally:
            outcomes.close()
    return results


def _run(job: Job, deadline: anneal.Deadline, rounds_left: int, tick: Callable[[], Any]) -> Any:
    return job(deadline.share(1 / rounds_left), tick)


def _unseen() -> None:
    """A worker cannot reach the bar."""


def check_sendable(n_jobs: int | None, **options: Any) -> None:
    """A cluster that cannot be sent its work may wait for it for ever, so find out first."""
    import joblib

    backend, _ = joblib.parallel.get_active_backend()
    if joblib.effective_n_jobs(n_jobs) == 1 or getattr(backend, "uses_threads", False):
        return
    for name, value in options.items():
        try:
            pickle.dumps(joblib.wrap_non_picklable_objects(value))
        except Exception as error:
            raise ValueError(
                f"{name} cannot be pickled, and so cannot be sent to workers ({error}). "
                "Keep open files, locks and connections out of it, or set n_jobs=1."
            ) from None
