"""Apply a saved model to a table."""

from argparse import ArgumentParser, Namespace

from .. import io, learn
from .common import TABLE, Result, check_outputs, read

EXAMPLE = "fat.h5 data/tecator.csv -o fat.csv"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a file from --save")
    parser.add_argument("file", metavar="FILE", help=TABLE)
    parser.add_argument("-o", "--output", metavar="CSV", help="write here instead of printing")


def run(args: Namespace) -> Result:
    model = learn.load(args.model)
    check_outputs([args.model, args.file], [args.output])
    table = read(io.read_table, args, target=[], features=model.feature_names)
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
    return report, io.csv_bytes(rows)
