"""Time limits and the progress bar, kept apart from the annealing."""

import math
import sys
from collections.abc import Iterable, Iterator
from time import perf_counter
from typing import Any

from ..arrays import positive_number


class Deadline:
    """A moment by which some work should end. It remembers whether it has cut any work short."""

    def __init__(self, seconds: float | None, parent: "Deadline | None" = None) -> None:
        if seconds is not None and parent is None:
            positive_number("time_limit", seconds)
        self.end = math.inf if seconds is None else perf_counter() + seconds
        self.parent = parent
        self.reached = False

    def share(self, parts: int) -> "Deadline":
        """The deadline for the first of several equal parts of the work that is left."""
        return Deadline((self.end - perf_counter()) / max(parts, 1), parent=self)

    def passed(self) -> bool:
        if perf_counter() < self.end:
            return False
        deadline: Deadline | None = self
        while deadline:
            deadline.reached, deadline = True, deadline.parent
        return True


def watched(steps: Iterable[float], deadline: Deadline, bar: Any) -> Iterable[float]:
    """End the steps at the deadline, after at least one, and keep the bar's clock running."""

    def watch() -> Iterator[float]:
        look = min(perf_counter() + 0.2, deadline.end)
        for step in steps:
            yield step
            if perf_counter() >= look:
                if deadline.passed():
                    return
                bar.update(0)
                look = min(perf_counter() + 0.2, deadline.end)

    return steps if deadline.end == math.inf and bar.disable else watch()


def progress_bar(progress: bool | None, total: int | None) -> Any:
    """By default a bar appears after two seconds, and only in a terminal or a notebook."""
    from tqdm import tqdm

    watching = "ipykernel" in sys.modules or bool(sys.stderr and sys.stderr.isatty())
    return tqdm(
        total=total,
        unit=" stages",
        disable=not (watching if progress is None else progress),
        delay=0 if progress else 2,
        miniters=0,
        leave=False,
    )
