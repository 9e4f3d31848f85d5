"""CSV that a spreadsheet opens safely."""

import csv
import io
from collections.abc import Iterable
from typing import Any

from ..files import PathLike, replacing
from .cells import as_number


def csv_text(rows: Iterable[Iterable[Any]]) -> str:
    """Text that a spreadsheet would run as a formula, such as =1+1, gets a leading apostrophe."""

    def safe(cell: Any) -> Any:
        risky = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
        return "'" + cell if risky and as_number(cell) is None else cell

    text = io.StringIO()
    csv.writer(text).writerows(map(safe, row) for row in rows)
    return text.getvalue()


def write_csv(path: PathLike, rows: Iterable[Iterable[Any]]) -> None:
    """Write rows, the header among them. If that fails, an older file stays whole."""
    text = csv_text(rows)
    with replacing(path) as draft:  # Excel needs the byte-order mark to recognise UTF-8
        draft.write_bytes(text.encode("ascii" if text.isascii() else "utf-8-sig"))
