"""`Recipe`: how one member of a model is made. And the recipes that `fit` uses, with their reasons.

The numbers were chosen by cross-validation on the tables of benchmarks/development.csv.
"""

import math
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Recipe:
    # The encoding.
    scaling: str = "robust"  # by quantiles, and squashed; "standard"; or "centred" wavelengths
    ramps: int = 0  # for each number
    spectrum: tuple[int, ...] = ()  # the columns to treat
    treatment: str = "none"
    window: int = 0
    bumps: int = 0  # how many training rows become the centres of bumps
    directions: int = 0  # train on at most this many principal axes, if columns are nearly equal
    root: bool = False  # fit the square root of a skewed, positive target

    # The network.
    hidden: int = 0  # 0 for a linear model
    activation: str = "relu"
    networks: int = 5  # trained side by side, each blind to one fold, and averaged
    folds: int = 5  # 0 for none: then every network sees every row, and none is stopped early

    # The training.
    solver: str = "ridge"  # in closed form; "lm"; "lbfgs"; or an update rule, on mini-batches
    lambd: float | None = None  # a fixed L2 penalty, in place of the solver's own safeguard
    noise: float = 0.0  # the share of the target's variance that the best rival leaves
    iterations: int = 20  # the held-out rows are scored after each
    patience: int = 2  # stop after this many iterations without progress
    persistence: float = 0.0  # and this many more for each iteration up to the last progress
    steps: int = 1  # in one iteration
    batch_size: int = 96
    learning_rate: float = 0.04


# A line on the standardized columns. It alone is exact on a linear table, and extrapolates.
LINE = Recipe(scaling="standard")
# A line on ramps, which bends for each column separately. More ramps than four mostly fit noise.
CURVES = Recipe(ramps=4, root=True)
# The network proper, for sharp interactions. Five narrow ones beat three wide ones of equal cost.
NETWORK = Recipe(ramps=14, root=True, hidden=20, solver="adam", iterations=24, persistence=0.5)
# A few smooth units fitted by Levenberg–Marquardt, for where there is so little noise that
# precision decides. A step costs the square of the number of weights, so they have to be few.
SMOOTH = Recipe(
    scaling="standard",
    directions=20,
    activation="tanh",
    solver="lm",
    networks=4,
    folds=4,
    iterations=10,
    steps=3,
)

MOST_RAMPED = 100  # columns; a wider table has too many inputs already
MOST_INPUTS = 600  # for a line on a long table, whose time grows with the square of its inputs
MANY_ROWS = 6000  # past this a network has rows enough to beat the bumps, and to need less company
VERY_MANY_ROWS = 20_000  # and past this, one wide network is best
LITTLE_NOISE = 0.15  # the unexplained share of the variance below which SMOOTH is worth a try
STEADY_ROWS = 400  # with more, a smooth network depends little on its luck, and two are enough
MOST_WEIGHTS, MOST_WORK = 300, 1e8  # for SMOOTH: in one network; and rows times their square
# Adam and RMSProp scale their own steps. These rules do not, so they need more, at their own rate.
PLAIN_RULES, PLAIN_RATE, PLAIN_STEPS = ("sgd", "momentum"), 0.1, 8


def network_for(m: int, n: int, n_y: int) -> Recipe:
    """NETWORK, sized for m rows, n features and n_y outputs."""
    recipe = replace(NETWORK, ramps=min(NETWORK.ramps, 4 + 150 // n) * (n <= MOST_RAMPED))
    recipe = replace(recipe, hidden=max(recipe.hidden, min(4 * n_y, 64)))
    # More rows hold more to learn, but each step sees the same number, so steps grow slowly.
    steps = max(6, round(0.6 * math.sqrt(m)))
    if m > VERY_MANY_ROWS:
        wide = replace(recipe, hidden=100, networks=1, folds=10, batch_size=256, patience=3)
        return replace(wide, steps=steps, learning_rate=0.01)
    if m > MANY_ROWS:
        return replace(recipe, hidden=max(recipe.hidden, 32), networks=3, folds=10, steps=steps)
    return replace(recipe, steps=steps)


def bumps_for(m: int) -> int:
    """A line on bumps finds smooth interactions even in a small table.

    More are better, but the time grows with the cube of their number.
    """
    return min(max(round(6.5 * math.sqrt(m)), 170), 320)


def smooth_for(m: int, n_x: int, n_y: int) -> Recipe | None:
    """SMOOTH with as many units as the rows support, or None if too few can be afforded."""
    affordable = int(min(MOST_WEIGHTS, math.sqrt(MOST_WORK / (m * n_y)))) // (n_x + 1 + n_y)
    hidden = min(max(3, min(m // 50, 10)) + n_y - 1, affordable)
    recipe = replace(SMOOTH, hidden=hidden)
    if m > STEADY_ROWS:
        recipe = replace(recipe, networks=2, folds=5)
    return recipe if hidden >= 2 + n_y else None
