"""The `scratchml` command. Results go to standard output, and all else to standard error."""

import json
import os
import re
import sys
from collections.abc import Sequence

from .parser import build_parser

__all__ = ["main"]


def main(argv: Sequence[str] | None = None) -> int:
    args = build_parser().parse_args(argv)
    if hasattr(sys.stdout, "reconfigure"):  # a name that the terminal cannot show is no error
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        report, lines = args.run(args)
        print(json.dumps(report) if args.json else "\n".join(map(printable, lines)), flush=True)
        return 130 if report.get("stopped") == "interrupted" else 0
    except KeyboardInterrupt:
        return _fail("interrupted", 130)
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except (ValueError, ImportError, FloatingPointError, MemoryError) as error:
        # The library's messages name its keyword options. Here they are flags.
        message = re.sub(
            r"\b(task|decimal|coordinates|sheet|encoding|ignore)=('([^']*)')?",
            lambda m: f"--{m[1]} {m[3] or ''}".strip(),
            str(error),
        )
        return _fail(message or "out of memory")


def printable(text: str) -> str:
    """A name from a file stays text: its control characters do not reach the terminal."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", lambda match: repr(match[0])[1:-1], text)


def _fail(message: str, status: int = 1) -> int:
    print("scratchml: " + printable(" ".join(message.split())), file=sys.stderr)
    return status
