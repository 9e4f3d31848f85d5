"""Is it a cat? Train logistic regression and a two-layer network on 64x64 photos."""

import argparse
import sys
import time
from pathlib import Path

import numpy as np

import scratchml
from scratchml import datasets, io, logistic, nn, plots

STAND_IN = "STAND-IN photos, not the course's: get the real ones with --download or --data DIR"


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", metavar="DIR", help="the folder with the course's two .h5 files")
    parser.add_argument("--download", action="store_true", help="fetch the course's photos")
    parser.add_argument("--image", metavar="PHOTO", nargs="+", default=[], help="your own photos")
    parser.add_argument("--select", metavar="K", type=int, help="also choose K pixels by annealing")
    parser.add_argument("--out", metavar="DIR", type=Path, default="output", help="for the plots")
    return parser.parse_args()


def load(args):
    """Return the photos, and a note for the plots that says which ones they are."""
    try:
        photos = datasets.load_cats(args.data, args.download)
    except FileNotFoundError:
        if args.data or args.download:
            raise
        return datasets.load_standin_cats(), STAND_IN
    return photos, "The course's cat photos"


def as_columns(images):
    """(m, 64, 64, 3) bytes to (12288, m) numbers between 0 and 1."""
    return np.reshape(images, (len(images), -1)).T / 255


def course_network(n_x, n_h=7):
    """The course's starting weights, so that its published numbers come out."""
    random = np.random.RandomState(1)
    W1 = random.randn(n_h, n_x) * 0.01
    W2 = random.randn(1, n_h) * 0.01
    arrays = {"W1": W1, "b1": np.zeros((n_h, 1)), "W2": W2, "b2": np.zeros((1, 1))}
    return nn.Parameters(arrays, activation="relu")


def main(args):
    own_photos = [io.read_photo(path) for path in args.image]
    (train_x, Y, test_x, Y_test, _), note = load(args)
    X, X_test = as_columns(train_x), as_columns(test_x)
    print(note)
    args.out.mkdir(parents=True, exist_ok=True)

    started = time.perf_counter()
    d = logistic.model(X, Y, X_test, Y_test, num_iterations=2000, learning_rate=0.005)
    network, _, costs = nn.optimize(course_network(len(X)), X, Y, 2500, learning_rate=0.0075)
    print(f"Trained both models on {Y.size} photos in {time.perf_counter() - started:.2f} s.\n")

    def report(name, on_training, on_test):
        print(f"{name:34}{np.mean(on_training == Y):9.2%}{np.mean(on_test == Y_test):9.2%}")

    print(f"{'Accuracy':34}{'training':>9}{'test':>9}")
    majority = round(Y.mean())
    report(f"Always '{name_of(majority)}' (the majority)", majority, majority)
    if round(Y_test.mean()) != majority:
        report(f"Always '{name_of(1 - majority)}' (the test majority)", 1 - majority, 1 - majority)
    report("Logistic regression", d["Y_prediction_train"], d["Y_prediction_test"])
    report("Network, 7 ReLU units", nn.predict(network, X), nn.predict(network, X_test))
    if args.select is not None:  # the practical level takes one example per row
        found = scratchml.select_features(X.T, Y.ravel(), args.select, task="classification")
        report(
            f"Network on {args.select} chosen pixels", found.predict(X.T), found.predict(X_test.T)
        )
        title = f"{note}\nThe chosen pixels, each in the colour of its channel"
        plots.chosen_pixels(train_x[Y[0] == 1], found.features, args.out / "cat_pixels.png", title)
    if note == STAND_IN:
        print("All the stand-in's cats are one cat, so the real photos are much harder.")

    for path, photo in zip(args.image, own_photos, strict=True):
        x = as_columns([photo])
        by_logistic = logistic.sigmoid(d["w"].T @ x + d["b"]).item()
        by_network = nn.forward_propagation(x, network)[0].item()
        print(f"\n{path}")
        for name, p in ("logistic regression", by_logistic), ("network", by_network):
            print(f"  {name}: {name_of(p)}, with a probability of {p:.3f} that it is a cat")

    curves = {"logistic regression": d["costs"], "network": costs}
    plots.learning_curves(curves, args.out / "cat_learning_curves.png", title=note)
    title = f"{note}\nThe weights of each hidden unit, as a picture"
    plots.hidden_units(network, X, args.out / "cat_hidden_units.png", title)
    p_cat = nn.forward_propagation(X_test, network)[0].ravel()
    plots.photo_grid(
        test_x,
        [f"{name_of(p)} {p:.2f}" for p in p_cat],
        args.out / "cat_predictions.png",
        title=f"{note}\nThe network's answer and its probability of a cat, for each test photo",
        wrong=(p_cat > 0.5) != Y_test.ravel(),
    )
    print(f"\nThe plots are in {args.out}/")


def name_of(p_cat):
    return "cat" if p_cat > 0.5 else "non-cat"


if __name__ == "__main__":
    try:
        main(parse_arguments())
    except (OSError, ValueError, ImportError) as error:
        sys.exit(f"error: {error}")
