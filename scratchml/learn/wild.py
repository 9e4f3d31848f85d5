"""Wild cells: a -999 that stands for a gap, or a 1e9 that is a slip of the hand.

A value is wild if it is many times further from the median than any other on its side. How many
times depends on the rest: the longer their own tail, the further the next value may honestly lie.
"""

import numpy as np

from ..arrays import Array

LEAST_LEAP = 5.0  # a bell curve's last value is hardly ever twice as far out as the one before
FEW_VALUES = 100.0  # among k different values, a leap of up to this / k is no surprise
MOST_WILD = 3  # different values on each side; any more are a tail
MOST_SHARE = 0.1  # of the rows; a value that more of them hold is a part of the data
SLIPS = 0.002  # of the rows: more far targets than this are no slip of the hand
SAMPLE = 500  # rows: enough for the quartiles that pick the columns worth a close look


def wild_values(column: Array, most_share: float = MOST_SHARE) -> list[float]:
    known = column[~np.isnan(column)]
    values = np.unique(known).astype(np.float64)
    wild: list[float] = []
    for sign in 1, -1:
        ordered = (sign * values)[::sign]
        for count in range(min(MOST_WILD, len(values) - 2), 0, -1):
            rest, far = ordered[:-count], ordered[-count:]
            low, middle, high = (
                rest[len(rest) // 4],
                rest[len(rest) // 2],
                rest[-1 - len(rest) // 4],
            )
            reach = max(rest[-1] - middle, high - low)
            leap = max(LEAST_LEAP, FEW_VALUES / len(rest), reach / (high - low))
            if far[0] - middle <= leap * reach:
                continue
            if np.isin(known, sign * far).sum() <= max(1, most_share * len(known)):
                wild += (sign * far).tolist()
                break
    return wild


def wild_targets(y: Array) -> Array:
    """Mark the rows to leave out. A wild feature keeps its flag, but these are lost, so be sparing.

    Several rows with one far value may be a kind of their own, unless it is a code such as -999.
    """
    codes = [v for v in wild_values(y) if set(f"{abs(v):.15g}") <= set("9.")]
    return np.isin(y, codes + wild_values(y, SLIPS))


def suspect_columns(X: Array, lowest: Array, highest: Array) -> Array:
    """The columns that could hold a wild value, given their extremes. Most cannot."""
    sample = np.sort(X[:: -(-len(X) // SAMPLE)], axis=0)  # gaps go last
    last = np.maximum(np.count_nonzero(~np.isnan(sample), axis=0) - 1, 0)
    inside = (sample > lowest) & (sample < highest)
    low, high = np.take_along_axis(sample, (np.outer([0.12, 0.88], last) + 0.5).astype(int), 0)
    # A column that is nearly constant has its quantiles together, so its other values must tell.
    others = np.where(inside, sample, low)
    width = np.where(high > low, high - low, np.ptp(others, axis=0))
    return np.flatnonzero((highest - lowest > LEAST_LEAP / 2 * width) & (width > 0))
