"""Feature selection: the annealer chooses the columns, and the network says how good they are."""

from .assessing import Assessment, assess_selection
from .result import Selection
from .selecting import select_features

__all__ = ["Assessment", "Selection", "assess_selection", "select_features"]
