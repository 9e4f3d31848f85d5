"""Finding columns by name, the same way in files, data frames and options."""

import difflib
import functools
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np


def plain(name: Any) -> str:
    """A name without what people vary: letter case, spaces, and 850.0 for 850."""
    text = "".join(str(name).casefold().replace("_", " ").split())
    try:
        return repr(float(text.replace(",", ".")))
    except ValueError:
        return text


def find_columns(wanted: Iterable[Any], names: Sequence[str], what: str = "column") -> list[int]:
    """The positions of columns given by name, or by a position counted from 0."""
    exact = _positions(names)
    similar = functools.cache(lambda: _positions(map(plain, names)))

    def find(column: Any) -> int:
        if isinstance(column, int | np.integer) and not isinstance(column, bool):
            if not -len(names) <= column < len(names):
                raise ValueError(
                    f"There is no column {column}: they run from 0 to {len(names) - 1}. "
                    f"If that is a column's name, give it as text, '{column}'."
                )
            return int(column) % len(names)
        matches = exact.get(str(column)) or similar().get(plain(column), [])
        if len(matches) > 1:
            raise ValueError(f"More than one {what} is named {column!r}. Rename all but one.")
        if not matches:
            closest = difflib.get_close_matches(plain(column), list(similar()), n=3, cutoff=0)
            nearest = ", ".join(repr(names[similar()[name][0]]) for name in closest)
            raise ValueError(f"There is no {what} named {column!r}. The nearest are {nearest}.")
        return matches[0]

    return [find(column) for column in wanted]


def _positions(names: Iterable[str]) -> dict[str, list[int]]:
    positions = defaultdict(list)
    for j, name in enumerate(names):
        positions[name].append(j)
    return positions


def refuse_repeats(names: Sequence[str]) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise ValueError(f"{count} columns are named {name!r}. Rename all but one.")


def listed(columns: Any) -> list[Any]:
    """None, one column or several, as a list."""
    if columns is None:
        return []
    return [columns] if isinstance(columns, str | int | np.integer) else list(columns)
