"""Where a table starts: which rows are a title, which is the header, and which are data."""

from collections import Counter

import numpy as np

from ..names import plain
from .cells import MISSING, Lines, as_number

LOOK = 100  # a title can take up to this many rows


def find_header(lines: Lines, header: bool | None, expected: list[str]) -> tuple[list[str], int]:
    """Return the header's cells, all empty if there is none, and the first row of data.

    `expected` names are those that the caller will ask for. They help to recognise a header.
    """
    # The lower rows show what data looks like: how wide it is, and which columns hold numbers.
    count = min(np.clip(1000 // len(lines.cells(-1)), 5, 30), (len(lines) + 1) // 2)
    body = [lines.cells(i) for i in range(-count, 0)]
    width = Counter(map(len, reversed(body))).most_common(1)[0][0]
    columns = {}
    for j in range(width):
        numbers = [x for row in body if j < len(row) and (x := as_number(row[j])) is not None]
        if 2 * len(numbers) >= len(body):
            columns[j] = numbers
    if not columns:
        raise ValueError("It has no column of numbers.")

    first_data = None
    for i in range(min(len(lines), LOOK)):
        row = lines.cells(i)
        holds_numbers = any(as_number(row[j]) is not None for j in columns if j < len(row))
        if holds_numbers and first_data is None:
            first_data = i
        # Split at spaces, a title can have any number of cells.
        if len(row) < width or lines.separator is None and len(row) > width and not holds_numbers:
            continue
        if header or header is None and _is_header(row, columns, body[-1], expected):
            return row, i + 1
        if holds_numbers or all(cell.casefold() in MISSING for cell in row):
            first_data = i if first_data is None else first_data
            break
    else:
        raise ValueError(f"No table starts in its first {LOOK} rows.")

    # R names every column but its first, which holds the row names.
    above = lines.cells(first_data - 1) if first_data and header is None else []
    if len(above) == width - 1 > 1 and (0 not in columns or set(np.diff(columns[0])) == {1}):
        return ["", *above], first_data
    return [""] * width, first_data


def _is_header(
    row: list[str], columns: dict[int, list[float]], last: list[str], expected: list[str]
) -> bool:
    """Words above numbers make a header. So do wavelengths, which are numbers themselves."""
    numbers = {j: x for j in columns if (x := as_number(row[j])) is not None}
    words = [j for j in columns if j not in numbers and row[j].casefold() not in MISSING]
    if words and len(words) > len(numbers):
        return True
    if expected and {plain(name) for name in expected} <= {plain(cell) for cell in row}:
        return True

    def evenly_spaced(values: list[float]) -> bool:
        steps = np.diff(values)
        return len(steps) >= 2 and steps[0] != 0 and np.ptp(steps) <= 0.05 * abs(steps[0])

    def far_from_data(j: int) -> bool:
        spread = np.ptp(columns[j]) if len(columns[j]) >= 10 else max(map(abs, columns[j]))
        return abs(numbers[j] - np.mean(columns[j])) > 5 * spread > 0

    values = list(numbers.values())
    if not values:
        return False
    in_order = (
        len(values) >= 3 and len(set(np.sign(np.diff(values)))) == 1 and values[0] != values[1]
    )
    if (words or in_order) and sum(map(far_from_data, numbers)) >= 0.8 * len(numbers):
        return True
    # Or a regular scale, such as the 0, 1, 2... that pandas gives to columns without names.
    below = [as_number(last[j]) or 0.0 for j in numbers if j < len(last)]
    whole = all(cell.isdigit() for cell in row if cell)
    unlike = whole and any(x % 1 for j in numbers for x in columns[j])  # whole over fractions
    convincing = bool(words) or not row[0] or len(values) >= 12 or unlike and values[0] == 0
    return convincing and evenly_spaced(values) and not evenly_spaced(below)
