"""Folds for cross-validation that keep related rows together."""

from typing import Any

import numpy as np

from ..arrays import Array, whole_number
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


def join_identical_rows(X: Array, groups: Any) -> Array:
    """Merge any groups that have a row in common. A copy in training would give the answer away."""
    groups = group_numbers(groups, len(X))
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
    """Each row's fold. Groups are dealt out like cards, so every class is spread evenly."""
    places = _shuffle(groups, codes, rng)
    if places.max() + 1 < whole_number("folds", n_folds, least=2) or len(groups) < 2 * n_folds:
        raise ValueError(
            f"There are too few rows for {n_folds} folds: {len(groups)} samples, in "
            f"{places.max() + 1} groups or distinct rows. Each fold needs two rows and a group."
        )
    return places % n_folds


def _shuffle(groups: Array, codes: Array | None, rng: np.random.Generator) -> Array:
    """Each row's group's place in a random order that goes class by class, and largest first."""
    _, group_of, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    stratum = np.zeros(len(sizes), int)
    if codes is not None:  # a group of mixed classes counts for its rarest
        rarity = np.argsort(np.argsort(-np.bincount(codes), kind="stable"))
        np.maximum.at(stratum, group_of, rarity[codes])
    order = np.lexsort((rng.permutation(len(sizes)), -sizes, stratum))
    return np.argsort(order)[group_of]


def search_folds(
    groups: Array, codes: Array | None, count: int | None, rng: np.random.Generator
) -> Array:
    """Folds for scoring subsets. By default a small table gets five, for a steadier score."""
    if count is None:
        count = 5 if 20 <= len(groups) <= 500 and len(np.unique(groups)) >= 5 else 3
    return assign_folds(groups, codes, count, rng)


def hold_out(groups: Array, codes: Array | None, share: float, rng: np.random.Generator) -> Array:
    """Mark about this share of the rows for validation, but never all the rows of a class."""
    held = np.diff(np.floor(share * np.arange(len(groups) + 1)))[_shuffle(groups, codes, rng)] > 0
    if codes is not None:
        held &= ~np.isin(groups, groups[~np.isin(codes, codes[~held])])
    return held
