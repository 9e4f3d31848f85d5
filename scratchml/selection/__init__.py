"""Feature selection: the annealer chooses the columns, and a model says how good they are."""

from .assessing import SelectionAssessment, assess_selection
from .result import Selection
from .selecting import select_features

__all__ = ["Selection", "SelectionAssessment", "assess_selection", "select_features"]
