"""Train a model on all the columns."""

from argparse import ArgumentParser, Namespace
from typing import Any

from .. import learn
from .common import Result, check_outputs, tell
from .learning import about, add_training_arguments, outer_folds, save, summary, training_table

EXAMPLE = "data/tecator.csv --target fat --ignore water protein --save fat.h5"


def add_arguments(parser: ArgumentParser) -> None:
    add_training_arguments(parser)


def run(args: Namespace) -> Result:
    table, task = training_table(args)
    check_outputs([args.file], [args.save])
    report, lines = about(table, task), [summary(table, task)]
    if folds := outer_folds(args, table, task):
        score, baseline = folds.fit_score(args.hidden), folds.baseline_score()
        report |= {"metric": folds.metric, "score": score, "baseline_score": baseline}
        guess = "mean" if task == "regression" else "majority"
        lines += [
            f"{folds.metric} on held-out rows: {score:.3f} (always the {guess}: {baseline:.3f})"
        ]
    if args.save:
        options: dict[str, Any] = {"groups": table.groups, "feature_names": table.feature_names}
        save(learn.fit(table.X, table.y, task, args.hidden, args.seed, **options), table, args.save)
    else:
        tell("To keep the model, add --save MODEL.")
    return report, lines
