"""The one table reader: any supported file, as named columns of numbers or text."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ..arrays import Array
from ..files import check_size
from .binary import read_matrices, read_workbook
from .cells import MISSING, Lines, as_number, read_text
from .header import find_header

WORKBOOKS, MATRICES = (".xlsx", ".xlsm"), (".mat", ".npz")
SUMMARIES = {"total", "totals", "grand total", "sum", "mean", "average", "合计", "总计", "平均"}


class Sheet(ABC):
    names: list[str]  # x1, x2... where the file gives none
    n_rows: int
    has_header = False
    targets: Sequence[int] = (-1,)  # the columns to predict, unless the user says otherwise
    encoding: str | None = None

    @abstractmethod
    def numbers(self, columns: Sequence[int]) -> Array:
        """(n_rows, len(columns)) floats. Any other cell is an error that says where it is."""

    @abstractmethod
    def texts(self, column: int) -> list[str]: ...

    @abstractmethod
    def first_row(self) -> list[str]: ...

    def row_number(self, i: int) -> int:
        return i + 1

    def bad_cell(self, i: int, j: int, cell: Any, problem: str = "is not a number") -> ValueError:
        what = f"holds {cell!r:.60}, which {problem}" if cell != "" else "is empty"
        return ValueError(f"Row {self.row_number(i)}, column {self.names[j]!r} {what}.")

    def labels(self, column: int) -> Array:
        """A column of text, with none of it missing."""
        texts, missing = self.texts(column), MISSING - {"-"}  # + and - can be classes
        for i, text in enumerate(texts):
            if text.casefold() in missing:
                raise self.bad_cell(i, column, text, "marks a missing value")
        return np.array(texts)


def open_sheet(
    path: Path,
    expected: list[str],
    encoding: str | None = None,
    header: bool | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
) -> Sheet:
    if path.suffix.lower() in MATRICES:
        return _Matrices(*read_matrices(path))
    if path.suffix.lower() in WORKBOOKS:
        return TextSheet(Lines.from_rows(read_workbook(path, sheet)), expected, header, decimal)
    text, encoding = read_text(path, encoding)
    return TextSheet(Lines.from_text(text), expected, header, decimal, encoding)


class TextSheet(Sheet):
    def __init__(
        self,
        lines: Lines,
        expected: list[str],
        header: bool | None,
        decimal: str | None,
        encoding: str | None = None,
    ) -> None:
        if decimal not in (None, ".", ","):
            raise ValueError(f"decimal must be '.' or ',', not {decimal!r}.")
        if not lines:
            raise ValueError("It is empty.")
        check_size("It", (len(lines), len(lines.cells(-1))))
        names, first = find_header(lines, header, expected)
        self.lines, self.decimal, self.encoding = lines[first:], decimal, encoding
        self.n_rows, self.has_header = len(self.lines), any(names)
        if not self.lines:
            raise ValueError("It has a header, but no rows below it.")
        self.names = names if self.has_header else [f"x{j + 1}" for j in range(len(names))]
        self._check_widths()
        self._check_last_row()

    def _check_last_row(self) -> None:
        """A spreadsheet's row of totals would pass for one more sample."""
        j, label = next((j, cell) for j, cell in enumerate(self._row(-1)) if cell)
        if label.casefold().rstrip(":") in SUMMARIES and self.texts(j).count(label) == 1:
            raise self.bad_cell(-1, j, label, "marks a summary and not a sample. Delete that row")

    def _check_widths(self) -> None:
        """A cell too many shifts values to the wrong names. Between spaces, so does one too few."""
        separator, width, widths = self.lines.separator, len(self.names), self.lines.widths()
        for i in np.flatnonzero(widths > width if separator else widths != width).tolist():
            if separator and self.lines.lines[i].rstrip(separator).count(separator) < width:
                continue
            count = len(self.lines.cells(i))
            if count > width or count < width and not separator:
                raise ValueError(
                    f"Row {self.row_number(i)} has {count} cells, but the table has {width} "
                    "columns. Fill in a missing cell, and quote one that holds the separator."
                )

    def first_row(self) -> list[str]:
        return self._row(0)

    def row_number(self, i: int) -> int:
        return int(self.lines.numbers[i])

    def texts(self, column: int) -> list[str]:
        return self.lines.column(column)

    def numbers(self, columns: Sequence[int]) -> Array:
        lines, decimal = self.lines, self.decimal or "."
        if decimal == ",":  # swap the two marks, so that a stray point is refused
            if lines.separator == ",":
                lines = Lines.from_rows(map(lines.cells, range(len(lines))))
            swap = str.maketrans(",.", ".,")
            lines = replace(lines, lines=[line.translate(swap) for line in lines.lines])
        if (numbers := lines.parse(columns)) is not None:
            return numbers

        other = {".": ",", ",": "."}[decimal]
        for i, j, cell in self._cells(columns):
            if as_number(cell) is None:
                hint = ". Leave out a column of text with ignore=" * (i == 0 and cell[:1].isalpha())
                raise self.bad_cell(i, j, cell, "is not a number" + hint)
            if other in cell and self.decimal:
                raise self.bad_cell(i, j, cell, f"does not fit the decimal mark {decimal!r}")
            if other in cell:
                if self.lines.separator != ";" and self._might_be_thousands(columns):
                    problem = "could be a fraction or thousands: set decimal=',' or drop the commas"
                    raise self.bad_cell(i, j, cell, problem)
                self.decimal = ","
                return self.numbers(columns)
        raise ValueError("Its rows cannot be split into cells. Check their quotation marks.")

    def _might_be_thousands(self, columns: Sequence[int]) -> bool:
        with_commas = (cell for _, _, cell in self._cells(columns) if "," in cell)
        return all(re.fullmatch(r"[-+]?[1-9]\d{0,2}(,\d{3})+", cell) for cell in with_commas)

    def _row(self, i: int) -> list[str]:
        cells = self.lines.cells(i)
        return cells + [""] * (len(self.names) - len(cells))

    def _cells(self, columns: Sequence[int]) -> Iterator[tuple[int, int, str]]:
        for i in range(self.n_rows):
            row = self._row(i)
            yield from ((i, j, row[j]) for j in columns)


class _Matrices(Sheet):
    def __init__(self, X: Array, Y: Array | None, names: list[str] | None) -> None:
        self.X, self.Y, self.n_rows = X, Y, len(X)
        self.has_header = names is not None
        self.names = names or [f"x{j + 1}" for j in range(X.shape[1])]
        if Y is not None:
            self.targets = range(X.shape[1], X.shape[1] + Y.shape[1])
            self.names += ["y"] if Y.shape[1] == 1 else [f"y{j + 1}" for j in range(Y.shape[1])]

    def _column(self, j: int) -> Array:
        n = self.X.shape[1]
        return self.X[:, j] if j < n or self.Y is None else self.Y[:, j - n]

    def first_row(self) -> list[str]:
        return [str(self._column(j)[0]) for j in range(len(self.names))]

    def texts(self, column: int) -> list[str]:
        return self._column(column).astype(str).tolist()

    def numbers(self, columns: Sequence[int]) -> Array:
        if max(columns) < self.X.shape[1]:
            numbers = self.X.take(columns, axis=1).astype(float, copy=False)
        else:
            numbers = np.column_stack([self._column(j) for j in columns]).astype(float)
        if not np.isfinite(numbers).all():
            i, j = np.argwhere(~np.isfinite(numbers))[0]
            raise self.bad_cell(i, columns[j], float(numbers[i, j]))
        return numbers
