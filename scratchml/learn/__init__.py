"""The practical level: a table in, with one example per row, and a model out."""

from .fitting import fit
from .model import Model, load

__all__ = ["Model", "fit", "load"]
