"""The commands' options and help."""

import argparse
from typing import Any, NoReturn

from .. import __version__


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see {self.prog} --help)\n")


def count(text: str) -> int:
    if int(text) < 0:
        raise ValueError
    return int(text)


def seconds(text: str) -> float:
    if not 0 < float(text) < float("inf"):
        raise ValueError
    return float(text)


def count_or_auto(text: str) -> int | str:
    return "auto" if text.lower() == "auto" else count(text)


def build_parser() -> argparse.ArgumentParser:
    layout: dict[str, Any] = {"formatter_class": argparse.RawDescriptionHelpFormatter}
    parser = _Parser(
        prog="scratchml",
        description="Choose columns, fit and apply models, and find tours, from your own files.",
        epilog="example:\n  scratchml select spectra.csv --target fat -k 5",
        **layout,
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, purpose: str, example: str) -> argparse.ArgumentParser:
        epilog = f"example:\n  scratchml {name} {example}"
        return commands.add_parser(name, help=purpose, description=purpose, epilog=epilog, **layout)

    select = command(
        "select",
        "choose the few columns that predict a target",
        "data/tecator.csv --target fat --ignore water protein -k 5 --save fat.h5",
    )
    fit = command(
        "fit",
        "train a model on all the columns",
        "data/tecator.csv --target fat --ignore water protein --save fat.h5",
    )
    predict = command(
        "predict", "apply a saved model to a table", "fat.h5 data/tecator.csv -o fat.csv"
    )
    tour = command("tour", "find a short route through cities", "data/cities34.csv --start Beijing")

    columns: dict[str, Any] = {"metavar": "COLUMN", "nargs": "+", "action": "extend"}
    table = "a table: CSV, TSV, text, .xlsx, .mat or .npz"
    for learner in select, fit:
        add = learner.add_argument
        add("file", metavar="FILE", help=table)
        add("--target", **columns, help="what to predict (without a header: the last column)")
        add("--ignore", **columns, help="columns to leave out, such as other targets")
        add("--groups", metavar="COLUMN", help="a column that is equal for replicates of a sample")
        add("--task", choices=["regression", "classification"], help="needed for whole numbers")
        add("--hidden", metavar="N", type=count, help="hidden units; 0 for a linear model")
        add("-o", "--save", metavar="MODEL", help="write the model to this file")
        add(
            "--no-score", action="store_true", help="skip the held-out score, which takes most time"
        )

    add = select.add_argument
    add("-k", type=count_or_auto, default="auto", help="how many columns (default: auto)")
    add("--max-features", metavar="N", type=count, default=10, help="the most that auto takes (10)")
    add("--include", **columns, help="columns that must be chosen")
    add("--plots", metavar="DIR", help="write plots to this folder")
    add("--jobs", metavar="N", type=int, help="searches to run at once; -1 for one on each core")

    predict.add_argument("model", metavar="MODEL", help="a file from --save")
    predict.add_argument("file", metavar="FILE", help=table)
    predict.add_argument("-o", "--output", metavar="CSV", help="write here instead of printing")

    add = tour.add_argument
    add("file", metavar="FILE", help="a table of coordinates, or a TSPLIB file")
    add("--start", metavar="CITY", help="the first city")
    add("--end", metavar="CITY", help="the last city of a route that does not return")
    add("--open", action="store_true", help="do not return to the start")
    add("--coordinates", choices=["lonlat", "latlon", "xy"], help="if no header says which")
    add("--plot", metavar="PNG", help="where to draw the route (default: a new file, here)")
    add("--no-plot", action="store_true", help="draw nothing")
    add("-o", "--output", metavar="CSV", help="also write the route to this file")

    for searcher in select, tour:
        searcher.add_argument(
            "--time-limit", metavar="SECONDS", type=seconds, help="for the search"
        )
    for seeded in select, fit, tour:
        seeded.add_argument(
            "--seed", type=count, default=0, help="of the random choices (default: 0)"
        )
    for each in select, fit, predict, tour:
        each.add_argument("--json", action="store_true", help="print the result as JSON")
        add = each.add_argument_group(
            "reading the file, where detection is not enough"
        ).add_argument
        add("--encoding", help="such as gbk or cp1251")
        add(
            "--header",
            action=argparse.BooleanOptionalAction,
            help="whether a row names the columns",
        )
        add("--decimal", metavar="MARK", choices=[".", ","], help="the decimal mark: . or ,")
        add("--sheet", metavar="NAME", help="of a workbook")
    return parser
