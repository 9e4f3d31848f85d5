"""Figures for feature selection and predictions."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from ..arrays import Array
from ..files import PathLike
from ..selection import Selection
from .figure import drawable, finish, new_figure


def chosen_columns(
    X: Any, selection: Selection, path: PathLike | None = None, title: str | None = None
) -> Figure:
    """Up to 100 rows as spectra, with the chosen columns marked, over each column's usage."""
    rows, features = np.asarray(X, dtype=float), selection.features
    figure = new_figure(9, 5.5, title)
    spectra, usage = figure.subplots(2, sharex=True, height_ratios=[3, 1])
    spectra.plot(rows[:: -(-len(rows) // 100)].T, color="tab:blue", linewidth=0.5, alpha=0.4)
    spectra.set(ylabel="value")
    usage.vlines(np.arange(rows.shape[1]), 0, selection.usage, color="tab:grey", linewidth=3)
    usage.set(xlabel="column", ylabel="share of good\nsubsets", ylim=(0, 1.05))

    names, style = drawable(selection.feature_names or features.tolist(), features.tolist())
    # Neighbouring wavelengths are often chosen together, so their labels are pushed apart.
    gap = rows.shape[1] / 45 * np.arange(len(features))
    places = np.maximum.accumulate(features - gap) + gap
    for column, place, name in zip(features, places, names, strict=True):
        spectra.axvline(column, color="tab:red", linewidth=1)
        where = {"transform": spectra.get_xaxis_transform(), "rotation": 90, "ha": "center"}
        spectra.text(place, 1.01, name[:20], color="tab:red", va="bottom", **where, **style)
    return finish(figure, path)


def predicted_against_measured(
    measured: Any, predicted: Any, path: PathLike | None = None, title: str | None = None
) -> Figure:
    """A perfect model puts every point on the diagonal."""
    figure = new_figure(5.5, 5.3, title)
    axes = figure.subplots()
    axes.plot(np.squeeze(measured), np.squeeze(predicted), "o", markersize=4, alpha=0.7)
    ends = [np.min(measured), np.max(measured)]
    axes.plot(ends, ends, color="grey", linewidth=1, zorder=0)
    axes.set(xlabel="measured", ylabel="predicted")
    return finish(figure, path)


def confusion(
    true: Any, predicted: Any, path: PathLike | None = None, title: str | None = None
) -> Figure:
    """How often each class was taken for each other."""
    classes, codes = np.unique(np.concatenate([true, predicted]), return_inverse=True)
    counts = np.zeros((len(classes), len(classes)), int)
    np.add.at(counts, tuple(codes.reshape(2, -1)), 1)
    figure = new_figure(6, 5.3, title)
    axes = figure.subplots()
    figure.colorbar(axes.imshow(counts, cmap="Blues", vmin=0), label="rows")
    if len(classes) <= 20:
        names, style = drawable(classes.tolist(), instead=range(1, len(classes) + 1))
        axes.set_xticks(range(len(names)), names, rotation=45, ha="right", **style)
        axes.set_yticks(range(len(names)), names, **style)
        for (i, j), count in np.ndenumerate(counts):
            colour = "white" if count > counts.max() / 2 else "black"
            axes.text(j, i, str(count), ha="center", va="center", color=colour)
    axes.set(xlabel="predicted", ylabel="true")
    return finish(figure, path)


def chosen_pixels(
    images: Array,
    features: Sequence[int] | Array,
    path: PathLike | None = None,
    title: str | None = None,
) -> Figure:
    """Positions in flattened RGB images, marked in their channel's colour on up to four images."""
    shown = images[:4]
    figure = new_figure(max(2.6 * len(shown), 7), 3.4, title)
    y, x, channel = np.unravel_index(features, images.shape[1:])
    for axes, image in zip(figure.subplots(1, len(shown), squeeze=False)[0], shown, strict=True):
        axes.imshow(image)
        axes.scatter(x, y, s=60, c=np.eye(3)[channel], edgecolors="white", linewidths=1.5)
        axes.set_axis_off()
    return finish(figure, path)
