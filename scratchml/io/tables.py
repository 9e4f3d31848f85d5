"""`read_table`: which of a file's columns are features, targets, groups and sample names."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..arrays import Array
from ..files import PathLike, naming
from ..names import find_columns, listed, refuse_repeats
from .cells import MISSING, as_number
from .sheets import Sheet, open_sheet

SAMPLE_HEADING = re.compile(
    r"(?i)id|name|样品|样本|编号|名称|(sample|specimen)[ _]*(id|name|no\.?|number)?"
)
UNNAMED = re.compile(r"(Unnamed: \d+(\.\d+)?)?")
QUANTITY = re.compile(r"[-+(<>$€£¥−]*\s*[\d.,][\d.,'’\s]*([eEdD][-+]?\d+)?\s*\D{0,5}")


@dataclass(eq=False)
class Table:
    X: Array = field(repr=False)  # (rows, features)
    y: Any = field(repr=False)  # (rows,), or (rows, targets) for several, or None for none
    feature_names: list[str] = field(repr=False)
    target_names: list[str]
    sample_names: list[str] | None = field(default=None, repr=False)
    sample_column: str | None = None  # the name of the column that those came from
    groups: Array | None = field(default=None, repr=False)
    has_header: bool = True
    encoding: str | None = None  # of a text file


def read_table(
    path: PathLike,
    target: Any = None,
    ignore: Any = None,
    groups: str | int | None = None,
    features: Any = None,
    **options: Any,
) -> Table:
    """Read text (CSV, TSV or spaces), .xlsx, .mat or .npz, with a row for each sample.

    Columns are given by name or by position. `target` is one or several: by default the file's Y,
    or else its last column, and `[]` for none. `features` are by default all other columns but
    `ignore`, `groups`, an unnamed index and a column of sample names.

    What is normally detected can be set: `encoding`, `header` (True or False), `decimal`
    ("." or ",") and a workbook's `sheet`.
    """
    asked = [*listed(target), *listed(ignore), *listed(groups), *listed(features)]
    with naming(path):
        sheet = open_sheet(Path(path), [c for c in asked if isinstance(c, str)], **options)
        names = sheet.names
        targets = find_columns(sheet.targets if target is None else listed(target), names)
        grouping = find_columns(listed(groups), names)
        taken = {*targets, *grouping, *find_columns(listed(ignore), names)}
        columns = find_columns(listed(features), names)
        others = sorted(set(range(len(names))) - taken - set(columns))
        index, sample = _index_columns(sheet, others), _sample_column(sheet, others)
        if features is None:
            columns = [j for j in others if j not in index and j != sample]
        if not columns:
            raise ValueError("It has no feature columns besides the target.")
        if set(columns) & set(targets):
            raise ValueError("The target cannot be a feature too.")
        for j in columns:
            names[j] = names[j] or f"x{j + 1}"
        refuse_repeats([names[j] for j in columns + targets])

        X, y = _features_and_targets(sheet, columns, targets)
        return Table(
            X,
            y,
            feature_names=[names[j] for j in columns],
            target_names=[names[j] for j in targets],
            sample_names=None if sample is None else sheet.texts(sample),
            sample_column=None if sample is None else names[sample],
            groups=sheet.labels(grouping[0]) if grouping else None,
            has_header=sheet.has_header,
            encoding=sheet.encoding,
        )


def _features_and_targets(
    sheet: Sheet, columns: list[int], targets: list[int]
) -> tuple[Array, Any]:
    if len(targets) == 1 and as_number(sheet.first_row()[targets[0]]) is None:
        texts = sheet.texts(targets[0])
        distinct = set(texts)
        # Many different cells such as "12 kg" are badly written numbers, not the names of classes.
        number_like = QUANTITY.fullmatch if len(distinct) > 20 else as_number
        if 2 * sum(number_like(text) is None for text in texts) > len(texts):
            return sheet.numbers(columns), sheet.labels(targets[0])
    numbers = sheet.numbers(columns + targets)
    X, Y = numbers[:, : len(columns)], numbers[:, len(columns) :].copy()
    return X, Y if len(targets) > 1 else Y[:, 0] if targets else None


def _index_columns(sheet: Sheet, among: list[int]) -> set[int]:
    """Unnamed columns at the left, such as the index that pandas writes, and empty ones."""
    first = sheet.first_row()
    index: set[int] = set()
    for j in among:
        unnamed = UNNAMED.fullmatch(sheet.names[j])
        blank = not first[j] and (unnamed or not sheet.has_header) and not any(sheet.texts(j))
        if blank or unnamed and len(index) == j:
            if (as_number(first[j]) or 0) % 1:
                raise ValueError(
                    f"Column {j + 1} has no name, like an index, but holds fractions, like a "
                    "feature. Name it or delete it."
                )
            index.add(j)
    return index


def _sample_column(sheet: Sheet, among: list[int]) -> int | None:
    """The first column that is headed like sample names, or holds text that mostly differs."""
    first = sheet.first_row()
    for j in among:
        if SAMPLE_HEADING.fullmatch(sheet.names[j]):
            return j
    for j in among:
        if first[j].casefold() in MISSING or QUANTITY.fullmatch(first[j]):
            continue
        texts = sheet.texts(j)
        distinct = set(texts)
        # Replicates repeat a name a few times. A category, which is a feature, repeats it often.
        varied = len(distinct) == len(texts) or len(distinct) >= max(6, len(texts) / 10)
        if varied and 2 * sum(as_number(text) is None for text in distinct) > len(distinct):
            return j
    return None
