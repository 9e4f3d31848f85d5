"""Folds for cross-validation that keep related rows together."""

from typing import Any

import numpy as np

from ..arrays import Array
from .inputs import as_labels


def group_numbers(groups: Any, m: int) -> Array:
    """A number for each row, shared by the rows of one group."""
    if groups is None:
        return np.arange(m)
    labels = as_labels("groups", groups)
    if labels.shape != (m,):
        raise ValueError(
            f"groups has shape {labels.shape}, but needs a label for each of {m} rows."
        )
    _, first, numbers = np.unique(labels, return_index=True, return_inverse=True)
    return first[numbers]


def join_identical_rows(X: Array, groups: Array) -> Array:
    """Merge any groups that have a row in common. A copy in training would give the answer away."""
    seen: dict[int, int] = {}
    twins = np.array([seen.setdefault(hash((row + 0.0).tobytes()), i) for i, row in enumerate(X)])
    merged = np.arange(len(X))
    while True:  # pass the lowest row number along both kinds of link, until nothing changes
        before = merged
        for link in twins, groups:
            lowest = np.full(link.max() + 1, len(X))
            np.minimum.at(lowest, link, merged)
            merged = lowest[link]
        if (merged == before).all():
            return merged


def assign_folds(
    groups: Array, codes: Array | None, n_folds: int, rng: np.random.Generator
) -> Array:
    """Each row's fold. Groups are dealt out like cards, class by class and largest first."""
    _, group_of, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    stratum = np.zeros(len(sizes), int)
    if codes is not None:  # a group of mixed classes counts for its rarest
        rarity = np.argsort(np.argsort(-np.bincount(codes), kind="stable"))
        np.maximum.at(stratum, group_of, rarity[codes])
    order = np.lexsort((rng.permutation(len(sizes)), -sizes, stratum))
    return (np.argsort(order) % n_folds)[group_of]


def hold_out(groups: Array, codes: Array | None, share: float, rng: np.random.Generator) -> Array:
    """Mark about this share of the rows for validation, but never all the rows of a class."""
    held = assign_folds(groups, codes, 1000, rng) * share % 1 >= 1 - share - 1e-9
    if codes is not None:
        held &= ~np.isin(groups, groups[~np.isin(codes, codes[~held])])
    return held
