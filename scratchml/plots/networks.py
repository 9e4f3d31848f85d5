"""Figures for the textbook level."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure

from ..arrays import Array
from ..files import PathLike
from .figure import drawable, finish, new_figure


def learning_curves(
    costs: Mapping[str, Sequence[float]],
    path: PathLike | None = None,
    title: str | None = None,
    every: int = 100,
) -> Figure:
    """One curve for each named list of costs, recorded once in `every` iterations."""
    figure = new_figure(7, 4.2, title)
    axes = figure.subplots()
    lines = [axes.plot(every * np.arange(len(c)), c, marker=".")[0] for c in costs.values()]
    names, style = drawable(list(costs), instead=range(1, len(costs) + 1))
    for text in axes.legend(lines, names).get_texts():
        text.set(**style)
    axes.set(xlabel="iteration", ylabel="cost", ylim=(0, None))
    return finish(figure, path)


def photo_grid(
    images: Sequence[Array] | Array,
    captions: Sequence[str],
    path: PathLike | None = None,
    title: str | None = None,
    wrong: Sequence[bool] | Array | None = None,
) -> Figure:
    """Photos in rows of ten. Those marked `wrong` get a red caption with a cross."""
    columns, rows = min(len(images), 10), -(-len(images) // 10)
    figure = new_figure(max(1.1 * columns, 6), 1.3 * rows + 0.7, title)
    captions, style = drawable(captions, instead=range(1, len(images) + 1))
    for i, (image, caption) in enumerate(zip(images, captions, strict=True)):
        axes = figure.add_subplot(rows, columns, i + 1)
        axes.imshow(image)
        axes.set_axis_off()
        mark, colour = ("× ", "tab:red") if wrong is not None and wrong[i] else ("", "black")
        axes.set_title(mark + caption, color=colour, fontsize=8, pad=3, **style)
    return finish(figure, path)


def decision_boundaries(
    models: Mapping[str, Callable[[Array], Array]],
    X: Array,
    Y: Array,
    path: PathLike | None = None,
    title: str | None = None,
) -> Figure:
    """A panel for each model: a function from points (2, m) to labels (1, m)."""
    X, labels = np.asarray(X), np.ravel(Y)
    columns, rows = min(len(models), 3), -(-len(models) // 3)
    figure = new_figure(3.2 * columns, 3.3 * rows, title)
    margin = 0.08 * np.ptp(X, axis=1)
    grid = np.meshgrid(*np.linspace(X.min(axis=1) - margin, X.max(axis=1) + margin, 300).T)
    names, style = drawable(list(models), instead=range(1, len(models) + 1))
    colours = {"cmap": "coolwarm", "vmin": 0, "vmax": max(labels.max(), 1)}
    for i, (name, predict) in enumerate(zip(names, models.values(), strict=True)):
        axes = figure.add_subplot(rows, columns, i + 1, xticks=[], yticks=[])
        regions = predict(np.reshape(grid, (2, -1))).reshape(grid[0].shape)
        axes.pcolormesh(*grid, regions, alpha=0.25, rasterized=True, **colours)
        axes.scatter(X[0], X[1], c=labels, s=9, **colours)
        axes.set_title(name, fontsize=10, **style)
    return finish(figure, path)
