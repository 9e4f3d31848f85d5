"""Any supported file, as named columns of numbers or text."""

import logging
import re
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice, zip_longest
from typing import Any

import numpy as np

from ..arrays import Array, one_of, whole_number
from ..cells import TRUTH, Column, Notation, as_number, find_decimal, text_of, typed
from ..errors import OptionError
from ..files import PathLike
from ..names import find_columns, plain, some
from . import binary, layout, text


@dataclass
class Sheet:
    names: list[str]  # x1, x2... where the file gives none
    numbers: Array  # (rows, columns), with NaN in the columns that are in `cells`
    cells: dict[int, Any]  # the columns that are not plain numbers
    row_numbers: Array
    has_header: bool
    notation: Notation = Notation()
    encoding: str | None = None
    remarks: list[str] = field(default_factory=list)
    variable: str | None = None  # X's name, in a file of arrays
    variables: dict[str, list[int]] = field(
        default_factory=dict
    )  # the columns that each other gave

    def typed(self, j: int, kind: str | None = None) -> Column:
        if j not in self.cells and kind in (None, "number"):
            return Column("number", self.numbers[:, j].copy())
        cells = self.cells.get(j, self.numbers[:, j])
        column = typed(cells, self.names[j], kind, self.row_numbers, self.notation)
        if column.unit:
            how = "as fractions: 10% is 0.1" if column.unit == "%" else f"without {column.unit!r}"
            self.remarks.append(f"Read the numbers of column {self.names[j]!r} {how}.")
        return column

    def floats(self, columns: list[int]) -> Array:
        for j in self.cells.keys() & columns:
            self.numbers[:, j] = self.typed(j, "number").values
        together = columns and columns == [*range(columns[0], columns[-1] + 1)]
        X = self.numbers[:, slice(columns[0], columns[-1] + 1) if together else columns]
        self.refuse(np.isinf(X), columns, "holds infinity")
        return X

    def find(self, wanted: list[Any]) -> list[int]:
        """Columns by name, position or range of wavelengths, or by their variable's name."""
        whole = {plain(name): columns for name, columns in self.variables.items()}
        if whole:
            wanted = [j for c in wanted for j in isinstance(c, str) and whole.get(plain(c)) or [c]]
        try:
            return find_columns(wanted, self.names)
        except ValueError as error:
            if (self.encoding or "utf").lower().startswith("utf"):
                raise
            raise OptionError(f"{error} It was read as {self.encoding}.", "encoding") from None

    def report(self, path: PathLike) -> None:
        for remark in self.remarks:
            logging.getLogger("scratchml").warning("%s: %s", path, remark)

    def texts(self, j: int) -> list[str]:
        cells = self.cells.get(j, self.numbers[:, j]).tolist()
        return [c.strip() if type(c) is str else text_of(c) if c == c else "" for c in cells]

    def refuse(self, bad: Array, columns: Sequence[int], problem: str) -> None:
        if bad.any():
            i, k = np.argwhere(bad.reshape(len(bad), -1))[0]
            name = self.names[columns[k]]
            raise ValueError(f"Row {self.row_numbers[i]}, column {name!r} {problem}.")

    def leave_out(self, rows: Array, why: str | None) -> None:
        if why and rows.any():
            self.remarks.append(f"Left out {some('row', self.row_numbers[rows].tolist())}: {why}.")
        if rows.any():
            self.numbers, self.row_numbers = self.numbers[~rows], self.row_numbers[~rows]
            self.cells = {j: cells[~rows] for j, cells in self.cells.items()}


def open_sheet(
    path: PathLike,
    expected: Sequence[str] = (),
    verbatim: Callable[[str], Any] = lambda name: False,
    encoding: str | None = None,
    header: bool | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
    separator: str | None = None,
    dayfirst: bool | None = None,
    transpose: bool = False,
    footer: int | None = None,
    variable: str | None = None,
    places: bytes | None = None,
) -> Sheet:
    """`expected` names help to find the header. Columns with `verbatim` names stay as written.
    `places` is the content of a file of cities, which can be a matrix and has no summaries.
    """
    suffix = str(path).lower().removesuffix(".gz").rpartition(".")[2]
    if suffix in ("mat", "npz"):
        return _from_arrays(*binary.read_matrices(path, variable, expected, transpose))
    if decimal is not None:
        one_of("decimal", decimal, (".", ","))
    data = text.read_bytes(path) if places is None else places
    workbook = suffix in binary.WORKBOOKS or data.startswith(binary.SIGNATURES)
    if workbook:
        data, encoding, separator = text.joined(binary.read_workbook(data, sheet)), None, "\t"
    else:
        data, encoding = text.to_utf8(data, encoding)
        separator = {"tab": "\t", "\\t": "\t", "space": " "}.get(separator or "", separator)
        separator = separator or text.find_separator(list(islice(text.lines_of(data), layout.LOOK)))
        if len(separator.encode()) != 1:
            raise ValueError(f"A separator is one character, 'tab' or 'space', not {separator!r}.")
    semicolons = separator == ";"
    if transpose:
        rows = [row for row in text.split(text.lines_of(data), separator) if any(row)]
        rows = [row for row in rows if 2 * layout.extent(row) > layout.extent(rows[-1])]
        data, separator = text.joined(zip_longest(*rows)), "\t"

    stripped = ([*map(str.strip, row)] for row in text.split(text.lines_of(data), separator))
    head = dict(islice(((i, row) for i, row in enumerate(stripped) if any(row)), layout.LOOK))
    if not head:
        raise ValueError("It is empty.")
    at, rows = [*head], [*head.values()]
    square = places and header is not False and layout.find_square(rows)
    names, found, start = square or layout.find_header(rows, header, expected, separator == " ")
    if start == len(rows):
        raise ValueError("It has a header, but no rows below it.")
    if not decimal and not workbook:
        last = text.split(list(text.lines_of(data[-2000:].replace(b'"', b"")))[1:], separator)
        below = chain(rows[start:], last if separator != "," else [])
        decimal = find_decimal(below, separator == ",", semicolons)

    # Text that repeats is read fastest as a category.
    types: dict[int, Any] = {j: object for j, name in enumerate(names) if verbatim(name)}
    for j, cell in enumerate(rows[start]):
        if cell[:1].isalpha() and (cell.lower() in TRUTH or layout.is_word(cell)):
            seen = [row[j] for row in rows[start:] if j < len(row)]
            types[j] = "category" if 2 * len({*seen}) < len(seen) else object
    point = "," if decimal == "," != separator and not workbook else "."
    types |= dict.fromkeys(range(len(names)), object) if decimal == "," == separator else {}
    width = max(len(names), len(rows[start]))
    frame = text.parse(data, separator, width, at[start], decimal=point, dtype=types or None)
    table = _from_frame(frame, names, at[start] + 1, found is not None)
    table.notation, table.encoding = Notation(decimal, dayfirst), encoding
    if skipped := [at[i] + 1 for i in range(start) if i != found]:
        table.remarks.append(
            f"Left out {some('row', skipped)}: above the data, as a title or units."
        )

    _trim_foot(table, 0 if square and not footer else footer, workbook, not places)
    allowed = len(rows[found]) if found is not None else len(names)
    if (
        np.isnan(table.numbers[:, len(names) - 1]).any()
        and separator == " "
        or frame.shape[1] > allowed
    ):
        _check_widths(table, data, separator, len(names), allowed)
    table.names += [""] * (frame.shape[1] - len(names))
    return table


def _from_frame(frame: Any, names: list[str], first_row: int, has_header: bool) -> Sheet:
    cells = {j: frame[j].array for j, t in enumerate(frame.dtypes.tolist()) if t.kind not in "iuf"}
    cells = {j: c if c.dtype == "category" else np.asarray(c, object) for j, c in cells.items()}
    plain = [j for j in range(frame.shape[1]) if j not in cells]
    if cells:
        numbers = np.full(frame.shape, np.nan, order="F")
        numbers[:, plain] = frame.take(plain, axis=1).to_numpy(float)
    else:
        numbers = np.require(frame.to_numpy(float), requirements="W")
    names = names if has_header else [f"x{j + 1}" for j in range(len(names))]
    return Sheet(names, numbers, cells, first_row + np.arange(len(frame)), has_header)


def _from_arrays(
    variable: str, X: Array, names: list[str] | None, others: dict[str, Array]
) -> Sheet:
    sheet = Sheet(
        names or [f"x{j + 1}" for j in range(X.shape[1])], X, {}, np.arange(len(X)) + 1, bool(names)
    )
    sheet.variable, blocks = variable, [X]
    for name, Y in others.items():
        sheet.variables[name] = columns = [len(sheet.names) + j for j in range(Y.shape[1])]
        sheet.names += (
            [name] if len(columns) == 1 else [f"{name}{j + 1}" for j in range(len(columns))]
        )
        if Y.dtype.kind not in "biuf":
            sheet.cells |= dict(zip(columns, Y.astype(str).astype(object).T, strict=True))
        blocks.append(Y if Y.dtype.kind in "biuf" else np.full(Y.shape, np.nan))
    sheet.numbers = np.hstack(blocks, dtype=float) if others else X.astype(float, copy=False)
    return sheet


def _check_widths(sheet: Sheet, data: bytes, separator: str, width: int, allowed: int) -> None:
    """A cell too many shifts values to the wrong names. Between spaces, so does one too few."""
    used = set(sheet.row_numbers.tolist())
    for i, row in enumerate(text.split(text.lines_of(data), separator), 1):
        if i in used and (any(row[max(width, allowed) :]) or separator == " " and len(row) < width):
            raise ValueError(
                f"Row {i} has {len(row)} cells, but the table has {width} columns. "
                "Fill in a missing cell, and quote one that holds the separator."
            )


def _trim_foot(sheet: Sheet, footer: int | None, workbook: bool, summaries: bool) -> None:
    """Leave out empty rows, and then the notes and summaries at the end."""
    import pandas as pd

    rows = np.flatnonzero(np.isnan(sheet.numbers[:, -1]) & np.isnan(sheet.numbers[:, 0]))
    for cells in sheet.cells.values():
        rows = rows[pd.isna(cells)[rows]] if len(rows) else rows
    empty = np.zeros(len(sheet.numbers), bool)
    empty[rows[np.isnan(sheet.numbers[rows]).all(1)]] = True
    if empty.all():
        raise ValueError("It has a header, but no rows below it.")
    between = empty[: len(empty) - empty[::-1].argmin()].any()
    why = "empty, or only errors such as #N/A" if workbook else "empty" if between else None
    sheet.leave_out(empty, why)

    def last(k: int) -> Array:
        if k >= len(sheet.numbers):
            raise ValueError(f"A footer of {k} rows leaves none.")
        return np.arange(len(sheet.numbers))[::-1] < k

    if footer is not None:
        return sheet.leave_out(last(whole_number("footer", footer, 0)), "the footer")

    def is_note(i: int) -> bool:
        filled = [(c, c[i]) for c in sheet.cells.values() if isinstance(c[i], str)]
        alone = len(filled) == 1 < len(sheet.names) and np.isnan(sheet.numbers[i]).all()
        return alone and layout.is_word(filled[0][1]) and (filled[0][0] == filled[0][1]).sum() == 1

    m = len(sheet.numbers)
    notes = next((k for k in range(min(m - 1, layout.FOOT)) if not is_note(m - 1 - k)), 0)
    sheet.leave_out(last(notes), "a note below the table")
    if not summaries:
        return

    width = sheet.numbers.shape[1]
    columns = [j for j in range(width) if j not in sheet.cells]
    columns = [
        j for j in columns[:6] + columns[6:][-6:] if not layout.is_counter(sheet.numbers[:, j])
    ]
    numbers = sheet.numbers[:, columns]
    if len(columns) < 2 and len(numbers) < 10_000:  # perhaps its numbers are like $1,200 or 5%
        bare = (
            [re.sub(r"[^-\d.,]", "", c) for c in sheet.texts(j)]
            for j, c in sheet.cells.items()
            if not layout.is_word(text_of(c[0]))
        )
        more = (
            np.array([as_number(c, sheet.notation.decimal or ".") for c in b], float) for b in bare
        )
        numbers = np.column_stack([numbers, *(c for c in more if not layout.is_counter(c))])
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore", RuntimeWarning)  # of empty columns
        k, chance = layout.count_summaries(numbers)
    if chance <= layout.SURE:
        sheet.leave_out(last(k), "a summary, such as the sum or mean of the rows above")
    elif chance <= layout.LIKELY:
        rows = some("row", sheet.row_numbers[-k:].tolist())
        raise OptionError(f"Its {rows} could be a summary of those above, or data.", "footer", k, 0)
