"""Figures. Each function returns a Matplotlib `Figure`, and saves it too if given a `path`.

None of them opens a window or touches pyplot's state, so they work with no display.
"""

from .annealing import annealing_history, route
from .networks import decision_boundaries, learning_curves, photo_grid

__all__ = ["annealing_history", "decision_boundaries", "learning_curves", "photo_grid", "route"]
