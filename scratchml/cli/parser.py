"""The parser of the command line. Each command's module adds its own options."""

import argparse
from typing import Any, NoReturn

from .. import __version__
from . import fit, predict, select, tour
from .common import add_reading_arguments


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see {self.prog} --help)\n")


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

    for name, module in {"select": select, "fit": fit, "predict": predict, "tour": tour}.items():
        purpose, epilog = module.__doc__, f"example:\n  scratchml {name} {module.EXAMPLE}"
        each = commands.add_parser(name, help=purpose, description=purpose, epilog=epilog, **layout)
        module.add_arguments(each)
        each.add_argument("--json", action="store_true", help="print the result as JSON")
        add_reading_arguments(each)
        each.set_defaults(run=module.run)
    return parser
