"""What the commands share: the types of their options, reading files and checking outputs."""

import re
import sys
from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from typing import Any

from ..files import check_writable

Result = tuple[dict[str, Any], list[str] | bytes]  # for --json; and lines for people, or a CSV
COLUMNS: dict[str, Any] = {"metavar": "COLUMN", "nargs": "+", "action": "extend"}
TABLE = "a table: CSV, TSV, text, .xlsx, .mat or .npz"


def count(text: str) -> int:
    if int(text) < 0:
        raise ValueError
    return int(text)


def seconds(text: str) -> float:
    if not 0 < float(text) < float("inf"):
        raise ValueError
    return float(text)


def add_reading_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("reading the file, where detection is not enough").add_argument
    add("--encoding", help="such as gbk or cp1251")
    add(
        "--header",
        action=BooleanOptionalAction,
        help="whether a row names the columns",
    )
    add("--decimal", metavar="MARK", choices=[".", ","], help="the decimal mark: . or ,")
    add("--sheet", metavar="NAME", help="of a workbook")


def read(reader: Any, args: Namespace, **options: Any) -> Any:
    options |= {name: getattr(args, name) for name in ("encoding", "header", "decimal", "sheet")}
    found = reader(args.file, **options)
    if found.encoding and not found.encoding.lower().startswith(("utf", "ascii")):
        tell(f"Read {args.file} as {found.encoding}. If names look wrong, set --encoding.")
    return found


def check_outputs(inputs: list[Any], outputs: list[Any]) -> None:
    """Before the work, so that none is done for a file that could not be written."""
    paths = [check_writable(path) for path in outputs if path]
    for path in paths:
        if path.exists() and any(path.samefile(file) for file in inputs if file and file != "-"):
            raise ValueError(f"{path} is an input, and would be overwritten. Choose another name.")
        if paths.count(path) > 1:
            raise ValueError(f"Two outputs would both be written to {path}.")


def tell(message: str) -> None:
    print(printable(message), file=sys.stderr)


def printable(text: str) -> str:
    """A name from a file stays text: its control characters do not reach the terminal."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", lambda match: repr(match[0])[1:-1], text)
