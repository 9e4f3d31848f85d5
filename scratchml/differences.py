"""Finite differences that know how far they can be trusted. Each measures a function f(t) at 0."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

Line = Callable[[float], float]  # the cost, a distance t along some direction

EPS = float(np.finfo(float).eps)
LONGEST = 0.25  # the first step, long enough for a cost in float32
SHORTEST = 1e-11  # below this, a step is lost in the rounding of the parameter itself


class Slope(NamedTuple):
    value: float
    doubt: float  # about how far off the value may be
    kink: bool  # whether the slopes on the two sides differ, however short the step


def sides(f: Line, h: float) -> tuple[float, float]:
    """The slopes just before and just after 0. Their mean is the central difference."""
    return (f(0) - f(-h)) / h, (f(h) - f(0)) / h


def measure_slope(f: Line, noise: float) -> Slope:
    """Try ever shorter steps, and keep the one that the step before it confirms best.

    A long step feels the curve's bends, and a short one magnifies the `noise` in f.
    """
    best, h = Slope(math.nan, math.inf, False), LONGEST
    central = value = gap = math.nan
    while h > SHORTEST and noise / h < best.doubt:
        before, after = sides(f, h)
        last_central, last_value, last_gap = central, value, gap
        central, gap = (before + after) / 2, after - before
        value = (16 * central - last_central) / 15  # cancels the central difference's error, in h²
        unclosed = abs(gap - last_gap / 4)  # on a smooth curve the gap shrinks with the step
        doubt = abs(value - last_value) + unclosed + noise / h
        if (shift := abs(value - best.value) - 2 * noise / h) > best.doubt:
            best = best._replace(doubt=shift)  # the longer steps had agreed by chance
        if doubt < best.doubt:
            best = Slope(value, doubt, kink=unclosed > max(abs(gap) / 2, 20 * noise / h))
        h /= 4
    return best


def largest_jump(f: Line, reach: float) -> float:
    """Zoom in on the roughest spot within `reach`. Bends and kinks fade, and a jump does not.

    Rounding makes a staircase of every computed cost. This finds the height of its steps.
    """
    centre, roughness = 0.0, 0.0
    while reach > SHORTEST / 1000:
        t = centre + reach * np.arange(-4, 5) / 4
        values = np.array([f(x) for x in t.tolist()])
        rough = np.nan_to_num(abs(np.diff(values, 4)), posinf=0) / 3  # 0 for any cubic
        centre, roughness, reach = t[2 + rough.argmax()], float(rough.max()), reach / 2
        if roughness <= 2 * EPS * abs(f(0)):
            break
    return roughness
