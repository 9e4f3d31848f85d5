"""The peer is scikit-learn's MLP on standardized inputs and targets, with whichever of `adam` and
`lbfgs` scores better, timed with whichever of one BLAS thread and all is faster. Shapes are rows ×
columns. Quality is the mean R² or accuracy on a held-out quarter over five splits (one for large
tables; Tecator has its standard split and five seeds).
"""

import statistics
from functools import partial

import numpy as np
from measure import Row, median_run, once, race
from sklearn import datasets as toy
from sklearn.compose import TransformedTargetRegressor
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from tables import fashion_mnist, from_r
from threadpoolctl import threadpool_limits

import scratchml
from scratchml.sklearn import NetworkClassifier

R, C = "regression", "classification"


def mlp(task, solver, seed):
    if task == C:
        return make_pipeline(StandardScaler(), MLPClassifier(solver=solver, random_state=seed))
    network = MLPRegressor(solver=solver, random_state=seed)
    scaled = TransformedTargetRegressor(network, transformer=StandardScaler())
    return make_pipeline(StandardScaler(), scaled)


def contest(name, task, X, y, repeats, splits=None):
    repeats = 1 if X.size > 150_000 or len(X) > 5000 else repeats
    splits = splits or [train_test_split(X, y, random_state=seed) for seed in range(repeats)]

    def scored(train):
        runs = [once(partial(train, x, y, seed)) for seed, (x, _, y, _) in enumerate(splits)]
        scores = [run.value.score(s[1], s[3]) for run, s in zip(runs, splits, strict=True)]
        return np.mean(scores), median_run(runs)

    score, ours = scored(lambda x, y, seed: scratchml.fit(x, y, task, seed=seed))
    peers = {}
    with threadpool_limits(1):
        for solver in "adam", "lbfgs":
            peers[solver] = scored(lambda x, y, seed, s=solver: mlp(task, s, seed).fit(x, y))
    solver = max(peers, key=lambda solver: peers[solver][0])
    peer_score, peer = peers[solver]
    threaded = once(partial(mlp(task, solver, 0).fit, splits[0][0], splits[0][2]))
    peer.seconds = min(peer.seconds, threaded.seconds)
    case = f"{name}, {len(X):,}×{X.shape[1]:,}"
    row = Row(case, ours, peer, f"{score:.3f} / {peer_score:.3f} ({solver})")
    row.met = score >= peer_score - 0.01
    return row


def fashion(X, y, X_test, y_test):
    """Time the fewest epochs that reach 87%, leaving out the time to test."""

    def ours(epochs):
        return scratchml.fit(X, y, C, hidden=100, max_iterations=epochs)

    def peer(epochs, scale):
        network = MLPClassifier(max_iter=epochs, random_state=0)
        return make_pipeline(StandardScaler() if scale else None, network).fit(X, y)

    def until_87(train):
        epochs = next(n for n in range(1, 30) if train(n).score(X_test, y_test) >= 0.87)
        return race(partial(train, epochs), repeats=3)[0]

    mine = until_87(ours)
    theirs = min((until_87(partial(peer, scale=s)) for s in (0, 1)), key=lambda run: run.seconds)
    note = " / ".join(f"{run.value.score(X_test, y_test):.3f}" for run in (mine, theirs))
    yield Row("Fashion-MNIST, to 87%", mine, theirs, note, "2×", theirs.seconds >= 2 * mine.seconds)
    whole = once(partial(ours, None))
    yield Row(
        "Fashion-MNIST, until it stops", whole, None, f"{whole.value.score(X_test, y_test):.3f}"
    )


def rows(quick):
    repeats, tecator = 2 if quick else 5, scratchml.datasets.load_tecator()
    standard = [(tecator.X[:172], tecator.X[172:], tecator.y[:172], tecator.y[172:])] * repeats
    ratios = []
    for *case, splits in [
        ("Digits", C, *toy.load_digits(return_X_y=True), None),
        ("Breast cancer", C, *toy.load_breast_cancer(return_X_y=True), None),
        ("Diabetes", R, *toy.load_diabetes(return_X_y=True), None),
        ("Friedman", R, *toy.make_friedman1(1000, noise=1, random_state=0), None),
        ("Tecator", R, tecator.X, tecator.y, standard),
    ]:
        row = contest(*case, repeats, splits)
        row.target = "within 0.01"
        ratios.append(row.peer.seconds / row.ours.seconds)
        yield row
    mean = statistics.geometric_mean(ratios)
    yield Row("These five, geometric mean", None, None, f"{mean:.1f}× faster", "2×", mean >= 2)
    if not quick and (images := fashion_mnist()):
        yield from fashion(*images)

    def classes(m, n, k, dtype=float, order="C"):
        options = {"n_informative": min(n // 2, 12), "n_classes": k, "random_state": m}
        X, y = toy.make_classification(m, n, **options)
        return X.astype(dtype, order=order), y

    unseen = [
        ("Penguins, 3 classes", C, *from_r("palmerpenguins", "penguins", "species")),
        ("Air quality", R, *from_r("datasets", "airquality", "Ozone")),
    ]
    if not quick:
        unseen += [
            ("Car seats", R, *from_r("ISLR", "Carseats", "Sales")),
            ("Colleges", R, *from_r("ISLR", "College", "Outstate")),
            ("Computer prices", R, *from_r("Ecdat", "Computers", "price")),
            ("Diamonds", R, *from_r("ggplot2", "diamonds", "price")),
            ("Churn, 2 classes", C, *from_r("modeldata", "mlc_churn", "churn", ["state"])),
            ("Olive oils, 9 classes", C, *from_r("dslabs", "olive", "area", ["region"])),
            ("Tissues, 7 classes", C, *from_r("dslabs", "tissue_gene_expression", "y")),
            (
                "Three targets",
                R,
                *toy.make_regression(600, 30, n_targets=3, noise=30, random_state=1),
            ),
            ("Ten classes, float32, Fortran order", C, *classes(4000, 50, 10, "f", "F")),
            ("Two classes", C, *classes(50_000, 30, 2)),
        ]
    for case in unseen:
        yield contest(*case, repeats)

    X, y = classes(1000, 40, 10)
    model, peer = scratchml.fit(X, y, C), mlp(C, "adam", 0).fit(X, y)
    adapter = NetworkClassifier().fit(X, y)
    yield Row(
        "`NetworkClassifier.fit`, 1,000×40",
        *race(
            partial(NetworkClassifier().fit, X, y), partial(mlp(C, "adam", 0).fit, X, y), repeats=1
        ),
    )
    for m, dtype, order in (
        (1, "d", "C"),
        (1000, "d", "C"),
        (100_000, "d", "F"),
        (100_000, "f", "C"),
    ):
        x = np.resize(X, (m, 40)).astype(dtype, order=order)
        name = f"{m:,}×40, {x.dtype}, {order} order"
        yield Row(f"`predict`, {name}", *race(partial(model.predict, x), partial(peer.predict, x)))
    yield Row(
        "`NetworkClassifier.predict`, 1,000×40",
        *race(partial(adapter.predict, X), partial(peer.predict, X)),
    )
