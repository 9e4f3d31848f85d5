"""Train one deep network on the flower by each update rule, from the same start and batches."""

import argparse
from pathlib import Path

import numpy as np

from scratchml import datasets, deep, plots
from scratchml.optim import rules

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--out", metavar="DIR", type=Path, default="output", help="for the plots")
out = parser.parse_args().out
out.mkdir(parents=True, exist_ok=True)

X, Y = datasets.make_flower(seed=0)
X_test, Y_test = datasets.make_flower(seed=1)
start = deep.initialize_parameters([2, 16, 8, 1])
RATES = [0.003, 0.01, 0.03, 0.1, 0.3, 1.0]

# One rate for all would be unfair: the same number means a different step under each rule.
print(f"{'Cost after 30 epochs, at rate':30}" + "".join(f"{rate:7}" for rate in RATES) + "    test")
curves = {}
for make in rules.gradient_descent, rules.momentum, rules.rmsprop, rules.adam:
    runs = [deep.train(start, X, Y, 30, make(rate), batch_size=32) for rate in RATES]
    costs = [deep.propagate(parameters, X, Y)[1] for parameters, _ in runs]
    best = np.argmin(costs)
    parameters, curves[f"{make.__name__}({RATES[best]})"] = runs[best]
    accuracy = np.mean(deep.predict(parameters, X_test) == Y_test)
    print(f"{make.__name__:30}" + "".join(f"{cost:7.3f}" for cost in costs) + f"{accuracy:8.1%}")

plots.learning_curves(curves, out / "rules_learning_curves.png", "Each rule at its best rate")
print(f"\nThe plot is in {out}/")
