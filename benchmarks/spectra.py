"""The peer is `GridSearchCV` over `PLSRegression`: 1 to 20 components, after each of six treatments
(none, SNV, and the first and second Savitzky–Golay derivatives with and without SNV) on windows of
7, 15 and 31 points, by five-fold cross-validation. Its time is for the grid that users write: one
window. Quality is the RMSE over five folds, twice repeated, with copies of a spectrum in one fold;
corn has its own split. The time is of one fit.
"""

import statistics
from functools import partial

import numpy as np
import pandas as pd
from measure import Row, median_run, once, shared
from scipy.io import loadmat
from scipy.signal import savgol_filter
from sklearn.cross_decomposition import PLSRegression
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from threadpoolctl import threadpool_limits

import scratchml

TARGETS = {"peach": "Brix", "coal_dust": "TIC Value", "gasoline": "octane", "tablets": "assay"}


def spectral_tasks(repeats=2):
    """Each task's name, X, y and splits."""

    def repeated(X):
        copies = np.unique(X, axis=0, return_inverse=True)[1].ravel()
        ways = [GroupKFold(5, shuffle=True, random_state=seed) for seed in range(repeats)]
        return [split for way in ways for split in way.split(X, groups=copies)]

    for target in "fat", "protein":
        table = scratchml.datasets.load_tecator(target)
        yield f"Tecator, {target}", table.X, table.y, repeated(table.X)
    if folder := shared("spectra"):
        for name, target in TARGETS.items():
            frame = pd.read_csv(folder / f"{name}.csv").drop(columns="Unnamed: 0", errors="ignore")
            y = frame.pop(target).to_numpy()
            yield name.replace("_", " ").capitalize(), frame.to_numpy(), y, repeated(frame)
        corn = loadmat(folder / "corn.mat")
        X, y = np.vstack([corn["Xcal1"], corn["Xtest1"]]), np.append(corn["ycal"], corn["ytest"])
        yield "Corn", X, y, [(np.arange(30), np.arange(30, len(y)))]


def treat(X, snv=False, order=0, window=15):
    if snv:
        X = (X - X.mean(axis=1, keepdims=True)) / X.std(axis=1, keepdims=True)
    return savgol_filter(X, window, 2, deriv=order) if order else X


def pls(X, y, windows=(7, 15, 31)):
    treatments = [
        {"snv": snv, "order": order, "window": window}
        for snv in (False, True)
        for order in (0, 1, 2)
        for window in (windows if order else [0])
    ]
    grid = {
        "functiontransformer__kw_args": treatments,
        "plsregression__n_components": range(1, 21),
    }
    pipeline = make_pipeline(FunctionTransformer(treat), PLSRegression(scale=False))
    folds = KFold(5, shuffle=True, random_state=0)
    with threadpool_limits(1):
        return GridSearchCV(pipeline, grid, scoring="neg_mean_squared_error", cv=folds).fit(X, y)


def rmse(models, X, y, splits):
    errors = [
        m.predict(X[new]).ravel() - y[new] for m, (_, new) in zip(models, splits, strict=True)
    ]
    return float(np.sqrt(np.mean(np.concatenate(errors) ** 2)))


def rows(quick):
    ratios, speeds = {}, []
    for name, X, y, splits in spectral_tasks(1 if quick else 2):
        splits = splits[:1] if quick else splits
        ours = median_run(
            [once(partial(scratchml.fit, X[a], y[a], "regression")) for a, _ in splits]
        )
        peer = once(partial(pls, X[splits[0][0]], y[splits[0][0]], [15]))
        mine = rmse(ours.value, X, y, splits)
        theirs = rmse([pls(X[a], y[a]) for a, _ in splits], X, y, splits)
        ratios[name] = mine / theirs
        speeds.append(peer.seconds / ours.seconds)
        note = f"{mine:.3g} / {theirs:.3g} = {ratios[name]:.2f}"
        yield Row(f"{name}, {len(X)}×{X.shape[1]}", ours, peer, note, "2×", speeds[-1] >= 2)
    mean, worst = statistics.geometric_mean(ratios.values()), max(ratios.values())
    rest = statistics.geometric_mean(r for name, r in ratios.items() if name != "Tecator, fat")
    note = f"geometric mean {mean:.2f}, without fat {rest:.2f}, worst {worst:.2f}"
    yield Row(
        "All", None, None, note, "0.85, 1.0, 1.3", mean <= 0.85 and rest <= 1 and worst <= 1.3
    )
