"""Neural networks and simulated annealing from scratch, in NumPy.

The textbook level is `logistic`, `nn`, `deep`, `gradcheck` and `anneal`. The practical level is
`fit`, `select_features`, `assess_selection` and `tsp.solve`. Each part loads when first used.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .learn import Model, fit, load
    from .selection import Assessment, Selection, assess_selection, select_features

__all__ = ["Assessment", "Model", "Selection", "assess_selection", "fit", "load", "select_features"]
__version__ = "0.1.0"

_MODULES = ("anneal", "datasets", "deep", "gradcheck", "io", "logistic", "nn", "plots", "tsp")


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return importlib.import_module(f".{name}", __name__)
    if name in __all__:
        home = ".learn" if name in ("Model", "fit", "load") else ".selection"
        return getattr(importlib.import_module(home, __name__), name)
    raise AttributeError(f"module 'scratchml' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, *_MODULES]
