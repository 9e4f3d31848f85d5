"""What `fit` and `select` share."""

from argparse import ArgumentParser, Namespace
from typing import Any

import numpy as np

from .. import io, learn
from ..learn.inputs import as_target
from ..learn.validation import CrossValidation
from .common import COLUMNS, TABLE, count, read, tell


def add_training_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("file", metavar="FILE", help=TABLE)
    add("--target", **COLUMNS, help="what to predict (without a header: the last column)")
    add("--ignore", **COLUMNS, help="columns to leave out, such as other targets")
    add("--groups", metavar="COLUMN", help="a column that is equal for replicates of a sample")
    add("--task", choices=["regression", "classification"], help="needed for whole numbers")
    add("--hidden", metavar="N", type=count, help="hidden units; 0 for a linear model")
    add("-o", "--save", metavar="MODEL", help="write the model to this file")
    add("--no-score", action="store_true", help="skip the held-out score, which takes most time")
    add("--seed", type=count, default=0, help="of the random choices (default: 0)")


def training_table(args: Namespace) -> tuple[io.Table, str]:
    table = read(io.read_table, args, target=args.target, ignore=args.ignore, groups=args.groups)
    if args.target is None and table.has_header:
        raise ValueError(f"Name the column to predict, such as --target {table.target_names[0]!r}.")
    task = as_target(table.y, args.task, len(table.X)).task
    if task == "classification" and table.y.dtype.kind == "f" and not np.any(table.y % 1):
        table.y = table.y.astype(np.int64)  # so that class 3 is not printed as 3.0
    return table, task


def outer_folds(args: Namespace, table: io.Table, task: str) -> CrossValidation | None:
    if args.no_score:
        return None
    target = as_target(table.y, task, len(table.X))
    try:
        return CrossValidation(table.X, target, table.groups, 5, args.seed)
    except ValueError as error:
        raise ValueError(f"{error} To go without a score, add --no-score.") from None


def about(table: io.Table, task: str) -> dict[str, Any]:
    rows, columns = table.X.shape
    return {"target": table.target_names, "task": task, "rows": rows, "columns": columns}


def summary(table: io.Table, task: str) -> str:
    rows, columns = table.X.shape
    targets = ", ".join(table.target_names)
    return f"{task.capitalize()} of {targets}: {rows:,} rows, {columns:,} columns"


def save(model: learn.Model, table: io.Table, path: str | None) -> None:
    if path:
        model.target_names = table.target_names
        model.save(path)
        tell(f"The model is in {path}.")
