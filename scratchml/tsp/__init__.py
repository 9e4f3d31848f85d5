"""Travelling-salesman tours, on the annealing engine.

>>> tour = solve(Cities.from_xy([(0, 0), (3, 4), (3, 0), (0, 4)]))
>>> tour.order.tolist(), tour.length
([0, 2, 1, 3], 14.0)
"""

from .cities import Cities
from .tours import Tour, solve

__all__ = ["Cities", "Tour", "solve"]
