"""The four commands. Each returns its result twice: for --json, and as lines for people."""

import itertools
import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

import numpy as np

from .. import anneal, io, learn, selection, tsp
from ..files import check_writable
from ..io.writing import csv_text
from ..learn.inputs import as_target
from ..learn.validation import CrossValidation
from ..names import find_columns

Result = tuple[dict[str, Any], list[str]]
PLOTS = "chosen_columns.png", "search_history.png", "predictions.png"


def select(args: Namespace) -> Result:
    table, task = _training_table(args)
    _folds(args, table, task)  # so that no search is run for a score that cannot be had
    pictures = [Path(args.plots) / name for name in PLOTS] if args.plots else []
    if args.plots:
        Path(args.plots).mkdir(parents=True, exist_ok=True)
    _check_outputs([args.file], [args.save, *pictures])
    options = {name: getattr(args, name) for name in ("seed", "max_features", "include", "hidden")}
    options |= {"n_jobs": args.jobs, "groups": table.groups, "feature_names": table.feature_names}

    # The score repeats the search five times, so it gets five sixths of the time.
    share = args.time_limit and args.time_limit / (1 if args.no_score else 6)
    found, assessment, stopped = None, None, None
    try:
        found = selection.select_features(
            table.X, table.y, args.k, task, time_limit=share, **options
        )
        if not args.no_score:
            limit = share and 5 * share
            assessment = selection.assess_selection(
                table.X, table.y, args.k, task, time_limit=limit, **options
            )
    except KeyboardInterrupt as interrupt:
        found, stopped = found or getattr(interrupt, "result", None), "interrupted"
        if found is None:
            raise

    report = _about(table, task) | {
        "features": found.feature_names,
        "stopped": stopped or found.reason,
    }
    lines = [_summary(table, task), f"Chosen: {', '.join(found.feature_names or [])}"]
    if assessment:
        figures = "metric", "score", "all_columns_score", "baseline_score", "stability"
        report |= {name: getattr(assessment, name) for name in figures}
        lines += ["", str(assessment)]
    if stopped:
        return report, [*lines, "Interrupted: this is the best so far, and nothing was written."]
    if pictures:
        _draw_selection(table, found, assessment, pictures)
    _save(found.model, table, args.save)
    return report, lines


def _draw_selection(table: io.Table, found: Any, assessment: Any, paths: list[Path]) -> None:
    from .. import plots

    name = ", ".join(table.target_names)
    plots.chosen_columns(table.X, found, paths[0], f"The columns chosen for {name}")
    plots.annealing_history(found.history, paths[1], "The search, by its own optimistic measure")
    if assessment:
        draw = plots.predicted_against_measured if assessment.metric == "R²" else plots.confusion
        draw(table.y, assessment.predictions, paths[2], f"{name}, on held-out rows")
    _tell(f"The plots are in {paths[0].parent}.")


def fit(args: Namespace) -> Result:
    table, task = _training_table(args)
    _check_outputs([args.file], [args.save])
    report, lines = _about(table, task), [_summary(table, task)]
    if folds := _folds(args, table, task):
        score, baseline = folds.fit_score(args.hidden), folds.baseline_score()
        report |= {"metric": folds.metric, "score": score, "baseline_score": baseline}
        guess = "mean" if task == "regression" else "majority"
        lines += [
            f"{folds.metric} on held-out rows: {score:.3f} (always the {guess}: {baseline:.3f})"
        ]
    if args.save:
        options: dict[str, Any] = {"groups": table.groups, "feature_names": table.feature_names}
        _save(
            learn.fit(table.X, table.y, task, args.hidden, args.seed, **options), table, args.save
        )
    else:
        _tell("To keep the model, add --save MODEL.")
    return report, lines


def predict(args: Namespace) -> Result:
    model = learn.load(args.model)
    _check_outputs([args.model, args.file], [args.output])
    table = _read(io.read_table, args, target=[], features=model.feature_names)
    predicted = model.predict(table.X)
    outputs = predicted.reshape(len(predicted), -1).T.tolist()
    targets = model.target_names or [f"y{j + 1}" for j in range(len(outputs))]

    report = {"target": targets, "samples": table.sample_names, "predictions": predicted.tolist()}
    columns = [(table.sample_column, table.sample_names)] if table.sample_names else []
    columns += [
        (f"predicted {name}", values) for name, values in zip(targets, outputs, strict=True)
    ]
    if model.classes is not None:
        probabilities = model.predict_proba(table.X)
        report |= {"classes": model.classes.tolist(), "probabilities": probabilities.tolist()}
        columns += [
            (f"P({c})", p) for c, p in zip(model.classes, probabilities.T.tolist(), strict=True)
        ]
    names, values = zip(*columns, strict=True)
    rows = [names, *zip(*values, strict=True)]
    if args.output:
        io.write_csv(args.output, rows)
        return report, [f"Wrote {len(predicted):,} predictions to {args.output}."]
    return report, [] if args.json else csv_text(rows).splitlines()


def tour(args: Namespace) -> Result:
    cities = _read(io.read_cities, args, coordinates=args.coordinates)
    stem = Path(args.file).stem
    names = (f"{stem}_tour{f'_{i}' * (i > 1)}.png" for i in itertools.count(1))
    picture = None if args.no_plot else args.plot or next(n for n in names if not Path(n).exists())
    _check_outputs([args.file], [picture, args.output])
    if picture and Path(picture).suffix.lower() not in (".png", ".svg", ".pdf", ".jpg", ".jpeg"):
        raise ValueError(f"The plot's name, {picture}, must end in .png, .svg, .pdf or .jpg.")
    start, end = (
        None if city is None else find_columns([city], cities.names, what="city")[0]
        for city in (args.start, args.end)
    )
    try:
        found = tsp.solve(
            cities, args.seed, args.time_limit, False if args.open else None, start, end
        )
    except anneal.Interrupted as interrupt:
        found = interrupt.result
        picture = args.output = None
        _tell("Interrupted: this is the best so far, and nothing was written.")

    if args.output:
        io.write_csv(args.output, [("stop", "city"), *enumerate(found.names, 1)])
    if picture:
        from .. import plots

        plots.route(found, picture)
        _tell(f"The plot is in {picture}.")
    report = {"route": found.names, "order": found.order.tolist(), "length": found.length}
    report |= {"unit": cities.unit, "closed": found.closed, "stopped": found.reason}
    length = f"{found.length:,.1f} km" if cities.unit else f"{found.length:,.10g}"
    return report, [" -> ".join(found.names + found.names[:1] * found.closed), f"Length: {length}"]


def _read(reader: Any, args: Namespace, **options: Any) -> Any:
    options |= {name: getattr(args, name) for name in ("encoding", "header", "decimal", "sheet")}
    read = reader(args.file, **options)
    if read.encoding and not read.encoding.lower().startswith(("utf", "ascii")):
        _tell(f"Read {args.file} as {read.encoding}. If names look wrong, set --encoding.")
    return read


def _training_table(args: Namespace) -> tuple[io.Table, str]:
    table = _read(io.read_table, args, target=args.target, ignore=args.ignore, groups=args.groups)
    if args.target is None and table.has_header:
        raise ValueError(f"Name the column to predict, such as --target {table.target_names[0]!r}.")
    task = as_target(table.y, args.task, len(table.X)).task
    if task == "classification" and table.y.dtype.kind == "f" and not np.any(table.y % 1):
        table.y = table.y.astype(np.int64)  # so that class 3 is not printed as 3.0
    if table.sample_column:
        _tell(f"The column {table.sample_column!r} holds the samples' names, and is not a feature.")
    return table, task


def _folds(args: Namespace, table: io.Table, task: str) -> CrossValidation | None:
    if args.no_score:
        return None
    target = as_target(table.y, task, len(table.X))
    try:
        return CrossValidation(table.X, target, table.groups, 5, args.seed)
    except ValueError as error:
        raise ValueError(f"{error} To go without a score, add --no-score.") from None


def _about(table: io.Table, task: str) -> dict[str, Any]:
    rows, columns = table.X.shape
    return {"target": table.target_names, "task": task, "rows": rows, "columns": columns}


def _summary(table: io.Table, task: str) -> str:
    rows, columns = table.X.shape
    targets = ", ".join(table.target_names)
    return f"{task.capitalize()} of {targets}: {rows:,} rows, {columns:,} columns"


def _save(model: learn.Model, table: io.Table, path: str | None) -> None:
    if path:
        model.target_names = table.target_names
        model.save(path)
        _tell(f"The model is in {path}.")


def _check_outputs(inputs: list[Any], outputs: list[Any]) -> None:
    """Before the work, so that none is done for a file that could not be written."""
    paths = [check_writable(path) for path in outputs if path]
    for path in paths:
        if path.exists() and any(path.samefile(source) for source in inputs):
            raise ValueError(f"{path} is an input, and would be overwritten. Choose another name.")
        if paths.count(path) > 1:
            raise ValueError(f"Two outputs would both be written to {path}.")


def _tell(message: str) -> None:
    print(message, file=sys.stderr)
