"""Choose the few columns that predict a target."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from .. import io, selection
from .common import COLUMNS, Result, check_outputs, count, seconds, tell
from .learning import about, add_training_arguments, outer_folds, save, summary, training_table

EXAMPLE = "data/tecator.csv --target fat --ignore water protein -k 5 --save fat.h5"
PLOTS = "chosen_columns.png", "search_history.png", "predictions.png"


def add_arguments(parser: ArgumentParser) -> None:
    add_training_arguments(parser)
    add = parser.add_argument
    add("-k", type=count_or_auto, default="auto", help="how many columns (default: auto)")
    add("--max-features", metavar="N", type=count, default=10, help="the most that auto takes (10)")
    add("--include", **COLUMNS, help="columns that must be chosen")
    add("--plots", metavar="DIR", help="write plots to this folder")
    add("--jobs", metavar="N", type=int, help="searches to run at once; -1 for one on each core")
    add("--time-limit", metavar="SECONDS", type=seconds, help="for the search")


def count_or_auto(text: str) -> int | str:
    return "auto" if text.lower() == "auto" else count(text)


def run(args: Namespace) -> Result:
    table, task = training_table(args)
    outer_folds(args, table, task)  # so that no search is run for a score that cannot be had
    pictures = [Path(args.plots) / name for name in PLOTS] if args.plots else []
    if args.plots:
        Path(args.plots).mkdir(parents=True, exist_ok=True)
    check_outputs([args.file], [args.save, *pictures])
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

    report = about(table, task) | {
        "features": found.feature_names,
        "stopped": stopped or found.reason,
    }
    lines = [summary(table, task), f"Chosen: {', '.join(found.feature_names or [])}"]
    if assessment:
        figures = "metric", "score", "all_columns_score", "baseline_score", "stability"
        report |= {name: getattr(assessment, name) for name in figures}
        lines += ["", str(assessment)]
    if stopped:
        return report, [*lines, "Interrupted: this is the best so far, and nothing was written."]
    if pictures:
        _draw_selection(table, found, assessment, pictures)
    save(found.model, table, args.save)
    return report, lines


def _draw_selection(table: io.Table, found: Any, assessment: Any, paths: list[Path]) -> None:
    from .. import plots

    name = ", ".join(table.target_names)
    plots.chosen_columns(table.X, found, paths[0], f"The columns chosen for {name}")
    plots.annealing_history(found.history, paths[1], "The search, by its own optimistic measure")
    if assessment:
        draw = plots.predicted_against_measured if assessment.metric == "R²" else plots.confusion
        draw(table.y, assessment.predictions, paths[2], f"{name}, on held-out rows")
    tell(f"The plots are in {paths[0].parent}.")
