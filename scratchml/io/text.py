"""From a file to text, and from text to cells, which pandas splits."""

import csv
import gzip
import io
import math
import re
import sys
import warnings
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from ..cells import GAPS
from ..errors import OptionError
from ..files import MAX_BYTES, PathLike, check_bytes, check_size, unpacking
from .layout import Row, number

ENCODINGS = ["utf_8", "utf_16", "gb2312", "cp1252"]  # the rest of GBK would read °C as Chinese
SEPARATORS = "\t;,| "  # in order of preference. The last stands for any run of spaces.


def read_bytes(path: PathLike) -> bytes:
    if path != "-":
        check_bytes(Path(path).stat().st_size)
    data = sys.stdin.buffer.read(MAX_BYTES + 1) if path == "-" else Path(path).read_bytes()
    if data.startswith(b"\x1f\x8b"):
        with unpacking("a gzip file", (OSError, EOFError, zlib.error)):
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(MAX_BYTES + 1)
    check_bytes(len(data))
    return data


def to_utf8(data: bytes, encoding: str | None) -> tuple[bytes, str]:
    """The same text in UTF-8, and the name of the encoding that it had."""
    if encoding or not data.isascii():
        from charset_normalizer import from_bytes

        if not encoding:  # A table is not prose. Shown one byte, the library judges by validity.
            match = from_bytes(data, 1, 1, math.inf, ENCODINGS, preemptive_behaviour=False).best()
            encoding = match.encoding if match else "utf_8"
        try:
            data = data.decode(encoding).removeprefix("\ufeff").encode()
        except (LookupError, UnicodeError) as error:
            raise OptionError(f"It is not text in {encoding} ({error}).", "encoding") from None
    if b"\0" in data:
        raise OptionError(f"It is not a workbook, or text in {encoding or 'utf_8'}.", "encoding")
    return data, encoding or "utf_8"


def lines_of(data: bytes) -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(data), "utf-8", "replace", newline="")


def split(lines: Iterable[str], separator: str) -> Iterator[Row]:
    if separator == " ":
        lines = (" ".join(line.split()) for line in lines)
    try:
        yield from csv.reader(lines, delimiter=separator, skipinitialspace=True)
    except csv.Error as error:
        raise ValueError(f"It cannot be split: check its quotation marks ({error}).") from None


def joined(rows: Iterable[Iterable[Any]]) -> bytes:
    text = io.StringIO()
    csv.writer(text, delimiter="\t").writerows(rows)
    return text.getvalue().encode()


def find_separator(lines: list[str]) -> str:
    """The one that cuts out numbers, and the same count of cells from the most lines."""
    lines = [line for line in lines if line.strip(SEPARATORS + "\r\n")]
    lines = lines[:15] + lines[15:][-15:]

    def merit(separator: str) -> tuple[bool, int]:
        rows = [row for row in split(lines, separator) if len(row) > 1]
        # "1,5 2,5" is two numbers with decimal commas, not three cells.
        if not rows or separator == "," and any(re.fullmatch(r"\d+ +-?\d+", c) for c in rows[-1]):
            return False, 0
        numeric = sum(any(number(c) is not None for c in row[:5] + row[-5:]) for row in rows[-9:])
        return 2 * numeric > len(lines[-9:]), max(Counter(map(len, rows)).values())

    present = [s for s in SEPARATORS if 2 * sum(s in line for line in lines[-9:]) > len(lines[-9:])]
    if len(present) > 1:
        return max(present, key=merit)
    one_column = all(number(line.strip()) is not None for line in lines[1:])  # such as 1,5
    return present[0] if present and (present[0] in lines[0] or not one_column) else "\t"


def parse(data: bytes, separator: str, width: int, skip: int, **options: Any) -> Any:
    """A data frame with a row for each of the text's rows after the first `skip`, empty or not."""
    import pandas as pd

    if len(data) * width > 10**8:  # only then can there be too many cells
        check_size("It", (data.count(b"\n" if b"\n" in data[: 10**6] else b"\r"), width))
    lines: list[str] = []
    rows = split((lines.append(line) or line for line in lines_of(data)), separator)  # type: ignore[func-returns-value]
    for _ in range(skip):
        next(rows)
    file = io.BytesIO(data)
    file.seek(len("".join(lines).encode()))
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", pd.errors.DtypeWarning)  # `typed` takes mixed columns
            return pd.read_csv(
                file,
                sep=r"\s+" if separator == " " else separator,
                names=range(width),
                keep_default_na=False,
                na_values=GAPS,
                skipinitialspace=True,
                skip_blank_lines=False,
                **options,
            )
    except pd.errors.ParserError as error:
        if wider := re.search(r"saw (\d+)", str(error)):
            return parse(data, separator, int(wider[1]) + width // 4, skip, **options)
        where = re.search(r"starting at row (\d+)", str(error))
        row = f"Row {skip + 1 + int(where[1])}" if where else "A row"
        raise ValueError(f"{row} has a quotation mark that is not closed.") from None
