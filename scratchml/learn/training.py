"""From a solver's iterations to one trained network: the penalty, early stopping, the history."""

import itertools
from dataclasses import dataclass, field

import numpy as np

from .. import nn
from ..arrays import Array, fraction, positive_number, whole_number
from ..checks import unchecked
from ..optim.descent import diverged
from ..optim.rules import RULES
from . import solvers
from .splits import hold_out

LEARNING_RATES = {"sgd": 0.05, "momentum": 0.05, "rmsprop": 0.003, "adam": 0.003}


@dataclass
class History:
    """The mean loss after each iteration, in scaled units and without the penalty."""

    training: list[float] = field(default_factory=list)  # on at most 2,000 of the rows
    validation: list[float] = field(default_factory=list)  # empty without early stopping
    best_iteration: int = 0  # the position of the weights that were kept


@dataclass
class Trainer:
    """The options of `fit` that concern training."""

    solver: str
    lambd: float | None
    max_iterations: int | None
    early_stopping: bool | None
    validation_fraction: float
    patience: int
    learning_rate: float | None
    batch_size: int | None
    groups: Array
    codes: Array | None
    rng: np.random.Generator

    def __post_init__(self) -> None:
        for name in "max_iterations", "batch_size":
            if getattr(self, name) is not None:
                whole_number(name, getattr(self, name))
        if self.lambd is not None:
            self.lambd = positive_number("lambd", self.lambd, or_zero=True)
        if self.learning_rate is not None:
            self.learning_rate = positive_number("learning_rate", self.learning_rate)
        if (self.learning_rate or self.batch_size) and self.solver not in RULES:
            raise ValueError(f"The solver {self.solver!r} has no learning_rate or batch_size.")
        whole_number("patience", self.patience)
        fraction("validation_fraction", self.validation_fraction)
        if self.early_stopping is None:
            self.early_stopping = self.solver in RULES and len(np.unique(self.groups)) >= 50

    def train(self, start: nn.Parameters, X: Array, Y: Array) -> tuple[nn.Parameters, History]:
        lambd, iterations = self.lambd, 40 if self.solver == "lm" else 200
        if lambd is None and self.solver == "lbfgs":
            lambd, start = self._choose_penalty(start, X, Y)
            iterations = 30 if start.output != "linear" else 100
        held = np.zeros(X.shape[1], bool)
        if self.early_stopping:
            held = hold_out(self.groups, self.codes, self.validation_fraction, self.rng)
            if not held.any():
                raise ValueError("There are too few rows or groups to hold any out for validation.")
        validation = _examples(X, Y, held)
        X, Y = _examples(X, Y, ~held) if held.any() else (X, Y)
        stride = -(-X.shape[1] // 2000)
        sample = _examples(X, Y, np.arange(X.shape[1]) % stride == 0)

        best, history = start, History()
        steps = itertools.islice(self._steps(start, X, Y, lambd), self.max_iterations or iterations)
        for i, parameters in enumerate(steps):
            history.training.append(loss(parameters, *sample))
            if not np.isfinite(history.training[-1]):
                raise diverged(i)
            if self.early_stopping:
                history.validation.append(loss(parameters, *validation))
            if not self.early_stopping or history.validation[-1] <= min(history.validation):
                best, history.best_iteration = parameters, i
            if _stalled(history.validation, self.patience):
                break
        return best, history

    def _steps(
        self, start: nn.Parameters, X: Array, Y: Array, lambd: float | None
    ) -> solvers.Steps:
        if self.solver == "lm":
            return solvers.marquardt(start, X, Y, lambd)
        lambd = 0.3 if lambd is None else lambd
        if self.solver == "lbfgs":
            return solvers.quasi_newton(start, X, Y, lambd)
        rule = RULES[self.solver](self.learning_rate or LEARNING_RATES[self.solver])
        batch_size = self.batch_size or int(np.clip(X.shape[1] // 40, 16, 256))
        return solvers.minibatch(start, X, Y, lambd, rule, batch_size, self.rng)

    def _choose_penalty(
        self, start: nn.Parameters, X: Array, Y: Array
    ) -> tuple[float, nn.Parameters]:
        """Go from λ = 1 by factors of 4, for as long as the loss on held-out rows falls.

        Returns λ and the weights to go on from.
        """
        held = hold_out(self.groups, self.codes, 0.25, self.rng)
        if held.sum() < 5:
            return 0.1, start
        training, validation = _examples(X, Y, ~held), _examples(X, Y, held)

        def attempt(lambd: float) -> tuple[float, float, nn.Parameters]:
            *_, last = start, *itertools.islice(solvers.quasi_newton(start, *training, lambd), 30)
            return loss(last, *validation), lambd, last

        best = first = attempt(1.0)
        solved = start.output != "linear" and first[0] < 0.03  # next to nothing is left to gain
        for factor in () if solved else (4, 1 / 4):
            for _ in range(3):
                trial = attempt(best[1] * factor)
                if not trial[0] < 0.99 * best[0]:
                    break
                best = trial
            if best is not first:
                break
        # Weights that have seen the validation rows must not be judged on them again.
        return best[1], start if self.early_stopping else best[2]


def loss(parameters: nn.Parameters, X: Array, Y: Array) -> float:
    _, cache = unchecked(nn.forward_propagation)(X, parameters)
    return float(parameters.final.cost(cache["Z2"], Y))


def _stalled(losses: list[float], patience: int) -> bool:
    """Whether the last `patience` iterations have together brought next to nothing."""
    return len(losses) > patience and min(losses[-patience:]) > 0.995 * min(losses[:-patience])


def _examples(X: Array, Y: Array, chosen: Array) -> tuple[Array, Array]:
    return X.T[chosen].T, Y[:, chosen]
