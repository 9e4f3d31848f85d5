"""The annealing engine. Tours, feature selection and users' own problems all run on it."""

import math
import sys
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from ..arrays import positive_number, whole_number
from .clock import Deadline, progress_bar, watched
from .problem import Problem, Schedule
from .result import ROUNDING, History, Interrupted, Result, Stage
from .stopping import fixed_steps
from .temperature import differences

BLOCK = 10_000  # the most thresholds to draw at once


def metropolis_thresholds(T: float, count: int, rng: np.random.Generator) -> list[float]:
    """The Metropolis rule accepts a move with probability exp(-ΔE / T), and always if ΔE ≤ 0.

    With u uniform in (0, 1], that is u ≤ exp(-ΔE / T), which is ΔE ≤ -T ln u.
    The right side does not depend on the move, so it can be drawn for many steps at once.
    """
    u = 1 - rng.random(count)
    return (-T * np.log(u)).tolist()


class Chain:
    """One walk from the problem's starting state, with a memory of its best."""

    def __init__(self, problem: Problem, rng: np.random.Generator) -> None:
        problem.reset(rng)
        self.problem, self.rng = problem, rng
        self.best = problem.energy, problem.snapshot()

    def walk(self, thresholds: Iterable[float], energies: list[float]) -> int:
        """Take a step for each threshold, noting the energies. Returns the number accepted."""
        problem, rng, accepted = self.problem, self.rng, 0
        energy, record = problem.energy, _just_below(self.best[0])
        for threshold in thresholds:
            delta = problem.propose(rng)
            if delta <= threshold:
                problem.accept()
                energy = problem.energy
                accepted += 1
                if energy < record:
                    self.best = energy, problem.snapshot()
                    record = _just_below(energy)
            elif delta != delta:
                raise ValueError(f"{type(problem).__name__}.propose returned NaN.")
            energies.append(energy)
        return accepted


def run(
    problem: Problem,
    seed: "int | np.random.SeedSequence | None" = 0,
    time_limit: float | None = None,
    restarts: int = 0,
    callback: Callable[[Result], bool | None] | None = None,
    progress: bool | None = None,
    **parts: Any,
) -> Result:
    """Anneal a problem, and then again `restarts` times. Returns the best state of all.

    `parts` replace those of the problem's `Schedule`: start_temperature, cooling, stage_length and
    stop. `callback` sees the result so far after each stage, and can return True to stop.
    """
    deadline, runs = Deadline(time_limit), 1 + whole_number("restarts", restarts, least=0)
    schedule = problem.schedule.with_parts(parts)
    total = schedule.planned_stages and runs * schedule.planned_stages
    with progress_bar(progress, total) as bar:
        job = _Job(problem, schedule, np.random.default_rng(seed), callback, bar)
        try:
            T0 = job.starting_temperature(deadline.share(10))
            for restart in range(runs):
                reason = job.cool(T0, restart, deadline.share(runs - restart))
                if reason == "callback" or restart + 1 < runs and deadline.passed():
                    break
        except KeyboardInterrupt:
            raise Interrupted(job.verified("interrupted")) from None
    result = job.verified("time limit" if deadline.reached and reason != "callback" else reason)
    if result.energy == math.inf:
        raise ValueError("Every state tried had infinite energy. Start from an allowed state.")
    return result


class _Job:
    def __init__(
        self,
        problem: Problem,
        schedule: Schedule,
        rng: np.random.Generator,
        callback: Any,
        bar: Any,
    ) -> None:
        self.problem, self.schedule, self.rng = problem, schedule, rng
        self.callback, self.bar, self.history = callback, bar, History()
        self.chain = Chain(problem, rng)
        self.best = self.chain.best

    def starting_temperature(self, deadline: Deadline) -> float:
        """A rule for the starting temperature is shown the energies along a random walk."""
        rule = self.schedule.start_temperature
        if not callable(rule):
            return positive_number("start_temperature", rule, or_zero=True)
        energies = [self.problem.energy]
        anything_allowed = [sys.float_info.max] * self.schedule.samples
        for _ in range(100):  # a plateau can take many steps to cross
            self.chain.walk(watched(anything_allowed, deadline, self.bar), energies)
            sample = np.array(energies)[np.isfinite(energies)]
            if len(differences(sample)) >= self.schedule.samples or deadline.passed():
                break
        self.verified("")
        self.chain = Chain(self.problem, self.rng)
        return float(rule(sample)) if len(sample) else 0.0

    def cool(self, T0: float, restart: int, deadline: Deadline) -> str:
        """Run stage after stage, each colder than the last. Returns the reason for stopping."""
        if restart:
            self.chain = Chain(self.problem, self.rng)
        schedule = self.schedule
        rules = [schedule.stop] if callable(schedule.stop) else schedule.stop
        stages: list[Stage] = []
        while True:
            t = len(stages)
            T = positive_number("a temperature", schedule.cooling(T0, t), or_zero=True)
            stages.append(
                self.stage(T, restart, deadline.share((schedule.planned_stages or 0) - t))
            )
            self.history.append(stages[-1])
            self.bar.set_postfix_str(f"best {stages[-1].best:.6g}", refresh=False)
            self.bar.update()
            if self.callback and self.callback(self.result("running")):
                return "callback"
            for rule in rules:
                if reason := rule(stages):
                    return reason if isinstance(reason, str) else "stop rule"
            if deadline.passed():
                return "time limit"

    def stage(self, T: float, restart: int, deadline: Deadline) -> Stage:
        length = self.schedule.stage_length
        more_steps = (
            length if callable(length) else fixed_steps(whole_number("stage_length", length))
        )
        self.problem.temperature = T
        energies: list[float] = []
        accepted, before, count = 0, self.chain.best, max(more_steps(energies), 1)
        while count > 0:
            thresholds = metropolis_thresholds(T, min(count, BLOCK), self.rng)
            accepted += self.chain.walk(watched(thresholds, deadline, self.bar), energies)
            count = 0 if deadline.passed() else more_steps(energies)
        best, improved = self.result("running").energy, self.chain.best is not before
        return Stage.of(energies, T, best, accepted, improved, restart)

    def result(self, reason: str) -> Result:
        if self.chain.best[0] < _just_below(self.best[0]):
            self.best = self.chain.best
        return Result(self.best[1], self.best[0], self.history, reason)

    def verified(self, reason: str) -> Result:
        result = self.result(reason)
        self.problem.verify(result.x, result.energy)
        return result


def _just_below(energy: float) -> float:
    """A new best has to win by more than rounding, so that the energy's unit cannot matter."""
    return energy - ROUNDING * abs(energy) if energy < math.inf else energy
