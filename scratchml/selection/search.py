"""One search: a line and a network compete for the start, and the winner's error is annealed."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from .. import anneal
from .pool import Subset
from .problem import COOLING, STAGES, Space, SubsetProblem
from .scoring import FunctionScorer, LineScorer, NetworkScorer, Scorer
from .swaps import Swaps

# The energy is the log of an error, so a temperature of 0.1 often accepts an error 10% worse.
# A line's steps are cheap, and it can afford to wander further than a network can.
LINE_TEMPERATURE, NETWORK_TEMPERATURE = 0.1, 0.05
# Thinning's start is nearly right for an ordinary table. In a spectrum it says little.
LINE_STEPS, NETWORK_STEPS, NETWORK_STEPS_IN_A_SPECTRUM = 100, 40, 160
STEPS_OF_A_SCORE = 80  # for each feature; a user's score may care for other things than the start
SCOUTING = 0.25  # of a search's time, for the line


class Outcome(NamedTuple):
    lines: dict[Subset, float]  # the price of every subset that the line saw
    others: dict[Subset, float]  # and the network or the user's score
    result: anneal.Result
    best_by_stage: list[Subset]


@dataclass(frozen=True)
class Search:
    space: Space
    line: LineScorer | None
    other: Scorer | None
    known: dict[Subset, float]  # the other's prices for the space's leaders
    seed: np.random.SeedSequence
    options: dict[str, Any]  # the user's, for `anneal.run`

    def __call__(self, deadline: anneal.Deadline, tick: Callable[[], Any]) -> Outcome | None:
        if deadline.passed():
            return None
        scouting, walking = (np.random.SeedSequence(state) for state in self.seed.generate_state(2))
        line = self._problem(self.line, {}) if self.line else None
        other = self._problem(self.other, self.known) if self.other else None
        best_by_stage, users_callback = [], self.options.get("callback")

        def callback(result: anneal.Result) -> bool | None:
            best_by_stage.append(result.x)
            tick()
            return users_callback and users_callback(result)

        def outcome(result: anneal.Result) -> Outcome:
            return Outcome(
                line.prices if line else {}, other.prices if other else {}, result, best_by_stage
            )

        options: Any = self.options | {"callback": callback, "progress": False}
        try:
            if line and other:
                anneal.run(line, scouting, deadline.share(SCOUTING), progress=False)
                other.price([line.best()])
            walker = min(filter(None, (line, other)), key=lambda p: p.energy_of(p.best()))
            return outcome(anneal.run(walker, walking, deadline, **options))
        except anneal.Interrupted as interrupt:
            raise anneal.Interrupted(outcome(interrupt.result)) from None
        except ValueError:
            if (
                isinstance(self.other, FunctionScorer)
                and walker.energy_of(walker.best()) == math.inf
            ):
                self.other.scores(self.space.leaders()[-1])  # raises the reason why nothing fits
            raise

    def _problem(self, scorer: Scorer, known: dict[Subset, float]) -> SubsetProblem:
        problem = SubsetProblem(scorer, self.space, known)
        temperature: Any = anneal.calibrated(acceptance=0.01)
        steps = STEPS_OF_A_SCORE * int(np.clip(self.space.largest, 6, 18))
        if isinstance(scorer, LineScorer):
            problem.swaps = Swaps(scorer.pool)
            temperature, steps = LINE_TEMPERATURE, LINE_STEPS
        elif isinstance(scorer, NetworkScorer):
            temperature = NETWORK_TEMPERATURE
            steps = NETWORK_STEPS_IN_A_SPECTRUM if self.space.wavelengths else NETWORK_STEPS
        if isinstance(scorer, LineScorer | NetworkScorer) and not self.space.wavelengths:
            # On a long table small gains are real, and a hotter walk would throw them away.
            temperature = min(temperature, 2 * scorer.pool.luck(scorer.pool.n))
        problem.schedule = anneal.Schedule(
            start_temperature=temperature,
            cooling=anneal.geometric(COOLING),
            stage_length=math.ceil(min(steps, 2 * self.space.total()) / STAGES),
            stop=anneal.max_stages(STAGES),
            planned_stages=STAGES,
            samples=16,
        )
        return problem
