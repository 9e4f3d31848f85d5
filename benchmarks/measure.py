"""Timing, memory and the rows of the table."""

import ctypes
import gc
import os
import re
import statistics
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass
class Run:
    seconds: float
    megabytes: float | None = None  # how far the process's resident memory rose
    value: Any = None


@dataclass
class Row:
    case: str
    ours: Run | None = None
    peer: Run | None = None
    note: str = ""  # the quality of the results, ours first
    target: str = ""
    met: bool | None = None

    def __str__(self):
        ratio = f"{self.peer.seconds / self.ours.seconds:.1f}×" if self.peer else ""
        runs = [run for run in (self.ours, self.peer) if run and run.megabytes is not None]
        memory = " / ".join(f"{run.megabytes:.0f}" for run in runs)
        target = self.target and f"{self.target}: {'met' if self.met else '**missed**'}"
        cells = self.case, _time(self.ours), _time(self.peer), ratio, memory, self.note, target
        return "| " + " | ".join(cells) + " |"


HEADER = "| Case | Ours | Peer | Ratio | MB | Quality | Target |\n|---|--:|--:|--:|--:|---|---|"


def _time(run):
    if run is None:
        return ""
    unit, size = next(
        u for u in [("s", 1), ("ms", 1e-3), ("µs", 1e-6), ("ns", 1e-9)] if run.seconds >= u[1]
    )
    return f"{float(f'{run.seconds / size:.3g}'):g} {unit}"


def _status(field):
    return int(re.search(field + r":\s+(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def once(function):
    """Time one call. On Linux, measure its peak memory too."""
    gc.collect()
    gc.freeze()  # so that no case pays for collecting among the objects that others left
    if linux := sys.platform == "linux":
        ctypes.CDLL(None).malloc_trim(0)
        Path("/proc/self/clear_refs").write_text("5")  # resets the recorded peak
        before = _status("VmRSS")
    start = time.perf_counter()
    value = function()
    seconds = time.perf_counter() - start
    return Run(seconds, max(_status("VmHWM") - before, 0) if linux else None, value)


def race(*functions, repeats=5):
    """Call the functions in turn, and give each one's median. Quick ones get more calls."""
    runs = [once(function) for function in functions]
    if repeats > 1:
        times = [[] for _ in functions]
        for _ in range(repeats):
            for function, run, seconds in zip(functions, runs, times, strict=True):
                calls = max(1, int(0.02 / run.seconds))
                start = time.perf_counter()
                for _ in range(calls):
                    function()
                seconds.append((time.perf_counter() - start) / calls)
        for run, seconds in zip(runs, times, strict=True):
            run.seconds = statistics.median(seconds)
    return runs


def median_run(runs):
    """The median time and the highest peak of several runs, with the list of their values."""
    peaks = [run.megabytes for run in runs if run.megabytes is not None]
    seconds = statistics.median(run.seconds for run in runs)
    return Run(seconds, max(peaks, default=None), [run.value for run in runs])


def shared(name):
    """A file that cannot be shipped, or None with a word on why its cases are left out."""
    path = Path(os.environ.get("SCRATCHML_DATA", "data")) / name
    if path.exists():
        return path
    print(f"Left out: the cases that need {name}, in $SCRATCHML_DATA.", file=sys.stderr)
    return None
