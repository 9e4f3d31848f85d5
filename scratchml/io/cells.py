"""From bytes to text, and from text to rows of cells."""

import csv
import io
import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import compress, islice, repeat
from pathlib import Path
from typing import Any

import numpy as np

from ..arrays import Array
from ..files import check_bytes

# In order of preference, where a few letters among many digits could be any of them. GB2312 is the
# everyday core of GBK; the rest of GBK comes last, since it also reads "°C" as a Chinese character.
ENCODINGS = ["utf_8", "utf_16", "gb2312", "cp1252", "gb18030"]
NOT_TEXT = "It is not text in UTF-8, UTF-16, GBK or Windows-1252. For another, set encoding=."
MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "?", "-", "--", "inf", "-inf"}


def read_text(path: Path, encoding: str | None) -> tuple[str, str]:
    """Return the text, with plain line ends, and the name of its encoding."""
    check_bytes(path.stat().st_size)
    text, encoding = _decode(path.read_bytes(), encoding)
    if "\0" in text:
        raise ValueError(NOT_TEXT)
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text, encoding


def _decode(data: bytes, encoding: str | None) -> tuple[str, str]:
    from charset_normalizer import from_bytes

    if encoding:
        try:
            return data.decode(encoding).removeprefix("\ufeff"), encoding
        except (LookupError, UnicodeError) as error:
            raise ValueError(f"It cannot be read as {encoding} ({error}).") from None
    # A table looks nothing like prose, so no reading is to be ruled out for looking messy.
    matches = from_bytes(data, cp_isolation=ENCODINGS, threshold=math.inf)
    if not matches:
        raise ValueError(NOT_TEXT)
    match = min(matches, key=_preference)
    return str(match), match.encoding


def _preference(match: Any) -> tuple[bool, int]:
    rank = min(map(ENCODINGS.index, match.could_be_from_charset))
    return rank > 0 and match.chaos > 0.1, rank


def as_number(cell: str) -> float | None:
    """A finite number, with a decimal point or comma."""
    try:
        number = float(cell.replace(",", "."))
    except ValueError:
        return None
    return number if math.isfinite(number) and cell.isascii() and "_" not in cell else None


@dataclass
class Lines:
    """The rows that are not empty. They stay unsplit, so that NumPy can parse them at its speed."""

    lines: list[str]
    numbers: Array  # each one's row number in the file, from 1
    separator: str | None  # None for any run of spaces

    @classmethod
    def from_text(cls, text: str) -> "Lines":
        lines = text.split("\n")
        separator = _separator(lines)
        # NumPy cannot read a quoted cell that spans lines, or one that follows a space.
        if (
            separator
            and '"' in text
            and (separator + ' "' in text or any(line.count('"') % 2 for line in lines))
        ):
            return cls.from_rows(_records(text, separator), separator)
        return cls._without_empty(lines, separator)

    @classmethod
    def from_rows(cls, rows: Iterable[Iterable[Any]], separator: str = "\t") -> "Lines":
        text = io.StringIO()
        csv.writer(text, delimiter=separator, lineterminator="\n").writerows(
            [" ".join(cell.split()) if isinstance(cell, str) else cell for cell in row]
            for row in rows
        )
        return cls._without_empty(text.getvalue().split("\n"), separator)

    @classmethod
    def _without_empty(cls, lines: list[str], separator: str | None) -> "Lines":
        content = re.compile(rf'[^\s"{separator or ""}]').search
        kept = np.fromiter(map(bool, map(content, lines)), bool, len(lines))
        return cls(list(compress(lines, kept.tolist())), np.flatnonzero(kept) + 1, separator)

    def widths(self) -> Array:
        """A quick count of each row's cells, in which empty and quoted ones can only add."""
        if self.separator is None:
            return np.fromiter(map(len, map(str.split, self.lines)), int, len(self))
        return np.fromiter(map(str.count, self.lines, repeat(self.separator)), int, len(self)) + 1

    def cells(self, i: int) -> list[str]:
        """Row i, without any empty cells at its end."""
        cells = _split(self.lines[i], self.separator)
        while cells and not cells[-1]:
            cells.pop()
        return cells

    def column(self, j: int) -> list[str]:
        """Cell j of every row. A row is split only as far as it needs to be."""
        rows = (
            _split(line, self.separator) if '"' in line else line.split(self.separator, j + 1)
            for line in self.lines
        )
        return [row[j].strip() if j < len(row) else "" for row in rows]

    def parse(self, columns: Sequence[int]) -> Array | None:
        """These columns as finite numbers, or None if any cell is something else."""
        try:
            numbers = np.loadtxt(
                self.lines,
                delimiter=self.separator,
                usecols=columns,
                comments=None,
                quotechar='"',
                ndmin=2,
            )
        except ValueError:
            return None
        return numbers if len(numbers) == len(self) and np.isfinite(numbers).all() else None

    def __getitem__(self, rows: slice) -> "Lines":
        return Lines(self.lines[rows], self.numbers[rows], self.separator)

    def __len__(self) -> int:
        return len(self.lines)


def _records(text: str, separator: str) -> list[list[str]]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    rows: list[list[str]] = []
    try:
        rows.extend(reader)
    except csv.Error:
        raise ValueError(f"Row {len(rows) + 1} has a quotation mark that is not closed.") from None
    return rows


def _split(line: str, separator: str | None) -> list[str]:
    if '"' not in line:
        return [cell.strip() for cell in line.split(separator)]
    line = line if separator else " ".join(line.split())
    try:
        cells = next(csv.reader([line], delimiter=separator or " ", skipinitialspace=True))
    except csv.Error as error:
        raise ValueError(f"The row that starts {line[:30]!r} cannot be split ({error}).") from None
    return [cell.strip() for cell in cells]


def _separator(lines: list[str]) -> str | None:
    """The first candidate that cuts a number out of most of the last rows, far from any title."""
    filled = (line for line in reversed(lines) if line.strip(' \t,;|"'))
    sample = [line[:300] + line[300:][-300:] for line in islice(filled, 12)]

    def votes(separator: str | None) -> int:
        rows = [_split(line, separator) for line in sample]
        return sum(
            len(row) > 1
            and any(as_number(cell) is not None for cell in row)
            # "1,5 2,5" is two numbers with decimal commas, not three cells.
            and not (separator == "," and any(re.fullmatch(r"\d+ +-?\d+", c) for c in row[1:-1]))
            for row in rows
        )

    counts = {separator: votes(separator) for separator in ("\t", ";", "|", ",", None)}
    most = max(counts.values())
    return next(separator for separator, count in counts.items() if 2 * count > most or not most)
