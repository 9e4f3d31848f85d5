"""Choose a few near-infrared wavelengths that predict the fat in meat, on the Tecator data."""

import argparse
from pathlib import Path

import numpy as np

import scratchml
from scratchml import datasets, plots

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("-k", type=int, default=5, choices=range(1, 101), metavar="K", help="how many")
parser.add_argument("--seed", type=int, default=0)
parser.add_argument("--out", metavar="DIR", type=Path, default="output", help="for the plots")
args = parser.parse_args()
args.out.mkdir(parents=True, exist_ok=True)

table = datasets.load_tecator("fat")
X, y, X_test, y_test = table.X[:172], table.y[:172], table.X[172:], table.y[172:]

found = scratchml.select_features(X, y, args.k, seed=args.seed, feature_names=table.feature_names)
print(f"Chosen on {len(X)} spectra: {', '.join(found.feature_names)} nm\n")

predictions = {
    f"{args.k} wavelengths": found.predict(X_test),
    "all 100 wavelengths": scratchml.fit(X, y, seed=args.seed).predict(X_test),
    "always the mean": y.mean(),
}
print(f"RMSE on {len(X_test)} test spectra, in percent fat")
for name, predicted in predictions.items():
    print(f"  {name:22}{np.sqrt(np.mean((predicted - y_test) ** 2)):6.2f}")

title = "Tecator's absorbance spectra, and the chosen wavelengths in nm"
plots.chosen_columns(X, found, args.out / "wavelengths_chosen.png", title)
title = "The search: its energy is the logarithm of its own, optimistic, error"
plots.annealing_history(found.history, args.out / "wavelengths_history.png", title)
title = "The search's own error, which is optimistic"
plots.error_by_size(found, args.out / "wavelengths_sizes.png", title)
title = "Percent fat in the test samples"
plots.predicted_against_measured(
    y_test, found.predict(X_test), args.out / "wavelengths_fat.png", title
)
print(f"\nThe plots are in {args.out}/")
