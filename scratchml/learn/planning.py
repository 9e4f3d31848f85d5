"""The defaults that follow from a table's size and shape. They were set by cross-validation."""

from typing import NamedTuple

from ..arrays import Array
from ..files import check_size
from .scaling import principal_axes

MANY_ROWS = 10_000  # past this, mini-batches are quicker than steps on all the rows
FEW_COLUMNS = 20


class Design(NamedTuple):
    solver: str
    hidden: int
    networks: int


def choose_axes(Z: Array, whiten: bool, compress: bool) -> Array | None:
    """Better axes (r, n) for standardized inputs (m, n), or None to keep the columns.

    A few nearly equal columns are whitened, since what they tell is in their differences. Many
    columns that span few directions are compressed to those, which leaves fewer weights to train.
    """
    n = Z.shape[1]
    whiten, compress = whiten and n <= FEW_COLUMNS, compress and min(Z.shape) <= 300
    if not (whiten or compress) or not Z.any():
        return None
    axes, spreads = principal_axes(Z)
    if whiten and spreads.max() > 100 * spreads.min():
        return axes / spreads[:, None]
    main = axes[spreads > 1e-4 * spreads.max()]
    return main if compress and len(main) < 0.8 * n else None


def choose_design(
    solver: str, hidden: int | None, regression: bool, m: int, n_x: int, n_y: int
) -> Design:
    """Levenberg–Marquardt fits quantities best, but a step costs the square of the weights."""
    per_unit = n_x + 1 + n_y  # weights
    wanted = max(4, min(m // 40, 8), m // 60) + 2 * (n_y - 1)  # more rows support more units
    affordable = int(min(300, (4e8 / (m * n_y)) ** 0.5)) // per_unit
    units = max(2, min(wanted, affordable, 32)) if hidden is None else hidden
    weights = (units or n_y) * per_unit
    work = m * n_y * weights**2  # of one step

    if solver == "auto":
        # With few rows for its columns, a large network could learn no more than a small one.
        enough = hidden is not None or units >= 4 + n_y // 2 or (m < 3 * n_x and n_y == 1)
        solver = "lm" if regression and enough and weights <= 600 and work <= 1e9 else "lbfgs"
    if solver == "lm":
        check_size("The Jacobian of the solver 'lm'", (weights, max(weights, m * n_y)))
        # A small network depends on its luck, and is cheap enough to train three times.
        return Design(solver, units, 3 if hidden is None and work < 4e6 else 1)
    if hidden is None:
        hidden = 64 if solver == "lbfgs" else 100
    return Design(solver, hidden, 1)
