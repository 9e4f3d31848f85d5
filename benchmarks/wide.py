"""Ten features from wide tables of classes. Quality is the mean accuracy on a held-out quarter,
over ten splits for tables of under 150 rows and three for the others. The first peer is
scratchml 0.1.0, taken from git. The second is recursive elimination by `ExtraTreesClassifier`, 40%
a round: `select_features` gets half its time as a limit, and those trees judge both sides' columns.
"""

import io
import json
import statistics
import subprocess
import sys
import tarfile
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from measure import Row, Run, median_run, once, shared
from scipy.io import loadmat
from sklearn.datasets import make_classification
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.model_selection import train_test_split

from scratchml import select_features

RELEASE = "128d3be"
IN_RELEASE = """
import json, sys, time, numpy as np, scratchml.selection
X, X_test, y, y_test = np.load("split.npz").values()
start = time.perf_counter()
found = scratchml.select_features(X, y, 10, "classification", int(sys.argv[1]))
print(json.dumps([time.perf_counter() - start, np.mean(found.predict(X_test) == y_test)]))
"""


def wide_tables():
    for name in "wide/COIL20", "wide/Prostate-GE", "wide/TOX-171", "tables/colon":
        if path := shared(f"{name}.mat"):
            file = loadmat(path)
            yield path.stem, file["X"].astype(float), file["Y"].ravel()
    options = {"n_informative": 5, "n_redundant": 15, "n_clusters_per_class": 16}
    yield "Clusters", *make_classification(2000, 500, **options, random_state=0)


def splits(X, y, quick):
    count = 1 if quick else 10 if len(X) < 150 else 3
    return [train_test_split(X, y, stratify=y, random_state=seed) for seed in range(count)]


def ours(split, seed, **options):
    return once(partial(select_features, split[0], split[2], 10, "classification", seed, **options))


def against_release(folder, split, seed):
    np.savez(Path(folder) / "split.npz", *split)
    printed = subprocess.check_output([sys.executable, "-c", IN_RELEASE, str(seed)], cwd=folder)
    seconds, accuracy = json.loads(printed)
    run = ours(split, seed)
    run.value = np.mean(run.value.predict(split[1]) == split[3])
    return run, Run(seconds, None, accuracy)


def eliminate(X, y):
    kept = np.arange(X.shape[1])
    while len(kept) > 10:
        importance = ExtraTreesClassifier(random_state=0).fit(X[:, kept], y).feature_importances_
        kept = kept[np.argsort(-importance)[: max(10, int(0.6 * len(kept)))]]
    return np.sort(kept)


def against_trees(split, seed):
    X, X_test, y, y_test = split
    peer = once(partial(eliminate, X, y))
    run = ours(split, seed, time_limit=peer.seconds / 2)
    for side, columns in (run, run.value.features), (peer, peer.value):
        trees = ExtraTreesClassifier(random_state=0).fit(X[:, columns], y)
        side.value = trees.score(X_test[:, columns], y_test)
    return run, peer


def comparison(peer_name, compare, quick, speed, slack):
    scores, ratios = [], []
    for name, X, y in wide_tables():
        pairs = [compare(split, seed) for seed, split in enumerate(splits(X, y, quick))]
        run, peer = map(median_run, zip(*pairs, strict=True))
        scores.append([np.mean(run.value), np.mean(peer.value)])
        ratios.append(peer.seconds / run.seconds)
        case = f"{name}, {len(X):,}×{X.shape[1]:,}, against {peer_name}"
        yield Row(case, run, peer, "{:.3f} / {:.3f}".format(*scores[-1]))
    (mine, theirs), ratio = np.mean(scores, axis=0), statistics.geometric_mean(ratios)
    note, target = f"{mine:.3f} / {theirs:.3f}, {ratio:.1f}× faster", f"{speed}×"
    target += f", within {slack}" if slack else ", no lower"
    yield Row(
        f"All, against {peer_name}",
        None,
        None,
        note,
        target,
        ratio >= speed and mine >= theirs - slack,
    )


def rows(quick):
    if not quick:
        archive = subprocess.check_output(
            ["git", "archive", RELEASE], cwd=Path(__file__).parents[1]
        )
        with (
            tempfile.TemporaryDirectory() as folder,
            tarfile.open(fileobj=io.BytesIO(archive)) as tar,
        ):
            tar.extractall(folder, filter="data")
            yield from comparison("0.1.0", partial(against_release, folder), quick, 10, 0.01)
    yield from comparison("trees", against_trees, quick, 2, 0)
