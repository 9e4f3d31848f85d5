"""Which candidates are made for a table, and what share of the model each one wins."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from ..anneal import Deadline
from ..arrays import Array
from . import recipe as recipes
from .members import Candidate, Workshop
from .recipe import BUMPS, CURVES, LINE, SMOOTH, Recipe
from .spectra import SHORTEST, TREATMENTS, find_spectrum

PICKS = 12  # shares are twelfths: finer ones would only fit the noise in the held-out errors
EXACT = 1e-12  # an unexplained share that leaves nothing to gain
FEWEST_ROWS = 8  # with fewer, held-out rows can neither stop a network nor judge it
WINDOWS = (7, 15, 31)  # points for a derivative: sharp peaks want few, and noisy spectra many
LOGISTIC_PENALTIES = (3.0, 0.03)  # for noisy classes, and for clearly separate ones


def candidates(
    shop: Workshop, treatment: str, wishes: dict[str, Any], deadline: Deadline
) -> list[Candidate]:
    """By default every kind competes. `wishes` for a network leave the field to that network."""
    data = shop.data
    (m, n), n_y, quantity = data.X.shape, shop.Y.shape[1], data.target.classes is None
    tiny = m < FEWEST_ROWS
    lines_only, own_network = wishes == {"hidden": 0}, wishes not in ({}, {"hidden": 0})
    found: list[Candidate] = []

    def enter(recipe: Recipe) -> None:
        if not (found and deadline.passed()):
            found.append(shop.make(recipe))

    def best() -> Candidate:
        return min(found, key=shop.unexplained)

    spectrum = _spectrum(shop, treatment)
    affordable = min(m, n) <= recipes.MOST_INPUTS or m <= recipes.MANY_ROWS
    if spectrum or lines_only or affordable and not own_network:
        for recipe in _lines(spectrum, treatment):
            enter(recipe)
    # A spectrum goes to the networks with the treatment that served a line best.
    treated = best().recipe if spectrum else LINE
    treated = replace(SMOOTH, **{k: getattr(treated, k) for k in _ENCODING})
    network = recipes.network_for(m, n, n_y)
    if spectrum:
        network = replace(network, **{k: getattr(treated, k) for k in _ENCODING}, ramps=0)
    n_x = min(SMOOTH.directions, n + sum(map(len, data.features.levels.values())))
    sized = recipes.smooth_for(m, n_x, n_y) if quantity and (spectrum or n_x < 20) else None
    smooth = sized and replace(treated, hidden=sized.hidden)

    if own_network:
        solver = wishes.get("solver")
        chosen = [treated] if solver == "lm" else [network]
        if smooth and not wishes.keys() & {"solver", "learning_rate", "batch_size"}:
            chosen += [smooth] * (wishes.get("hidden", 0) <= 2 * smooth.hidden)
        if wishes.get("hidden") == 0 and not wishes.keys() & {
            "solver",
            "learning_rate",
            "batch_size",
        }:
            chosen = [smooth or replace(network, solver="lbfgs")]  # these converge on a line
        found.clear()
        for recipe in chosen:
            enter(_as_wished(recipe, wishes, m, tiny, smooth))
        return [best()]
    if lines_only:
        for lambd in () if quantity or tiny else LOGISTIC_PENALTIES:
            enter(replace(best().recipe, solver="lbfgs", lambd=lambd, steps=8))
        return [best()]
    if tiny:
        return found if quantity else [shop.make(replace(network, folds=0))]
    if found and (shop.unexplained(best()) < EXACT or not len(best().member.encoding.mean)):
        return [best()]

    if spectrum:
        if m <= recipes.MANY_ROWS:
            enter(replace(network, solver="ridge", hidden=0, bumps=BUMPS.bumps))
    elif affordable and m <= recipes.VERY_MANY_ROWS:
        curves = replace(CURVES, ramps=CURVES.ramps * (n <= recipes.MOST_RAMPED))
        enter(curves)
        if m <= recipes.MANY_ROWS:
            enter(replace(curves, bumps=BUMPS.bumps))
    if not (spectrum and smooth):
        enter(replace(network, noise=min(shop.unexplained(best()), 1) if found else 0.0))
    if smooth and (spectrum or shop.unexplained(best()) < recipes.LITTLE_NOISE):
        enter(smooth)
    return found


_ENCODING = "scaling", "spectrum", "treatment", "window"


def _spectrum(shop: Workshop, treatment: str) -> tuple[int, ...]:
    features = shop.data.features
    numbers = features.positions("number")
    spectrum = tuple(find_spectrum(shop.data.X, numbers, features.names).tolist())
    if spectrum or treatment in ("auto", "none"):
        return spectrum
    if len(numbers) < SHORTEST:
        raise ValueError(f"A treatment needs a spectrum of at least {SHORTEST} numeric columns.")
    return tuple(numbers)


def _lines(spectrum: tuple[int, ...], treatment: str) -> Iterator[Recipe]:
    if not spectrum:
        yield LINE
        return
    for name in TREATMENTS if treatment == "auto" else [treatment]:
        windows = [w for w in WINDOWS if w <= len(spectrum) / 2] if "d" in name else [0]
        for window in windows:
            for scaling in "centred", "standard":
                yield Recipe(scaling, spectrum=spectrum, treatment=name, window=window)


def _as_wished(
    recipe: Recipe, wishes: dict[str, Any], m: int, tiny: bool, smooth: Recipe | None
) -> Recipe:
    solver = wishes.get("solver", recipe.solver)
    changes: dict[str, Any] = {"hidden": recipe.hidden or (smooth.hidden if smooth else 3)}
    if solver in recipes.PLAIN_RULES:
        changes |= {
            "learning_rate": recipes.PLAIN_RATE,
            "steps": recipes.PLAIN_STEPS * recipe.steps,
        }
    if "lambd" in wishes:  # it is a penalty on the weights of the standardized columns
        changes |= {"scaling": "standard", "ramps": 0, "directions": 0, "root": False}
    if wishes.get("hidden") == 0:
        changes |= {"scaling": "standard", "ramps": 0, "root": False, "iterations": 50}
    if solver == "lbfgs":
        changes |= {"steps": 10}
    if "iterations" in wishes:  # they are then single steps, or passes through the rows
        batches = -(-m // wishes.get("batch_size", recipe.batch_size))
        changes |= {"steps": 1 if solver in ("lm", "lbfgs") else batches, "patience": 5}
    recipe = replace(recipe, **changes | wishes)
    if tiny or "folds" not in wishes and "lambd" in wishes and recipe.hidden == 0:
        recipe = replace(recipe, folds=0)  # a penalized line has one answer, and needs no stopping
    if recipe.folds == 0 and "networks" not in wishes:
        recipe = replace(recipe, networks=1)
    return recipe


def blend(shop: Workshop, found: list[Candidate]) -> tuple[Array, Array]:
    """Each candidate's share, and the blend's errors on the rows that all of them held out.

    Again and again, add the candidate that lowers the held-out error of the mean the most.
    """
    rows = ~np.isnan([candidate.held_out[:, 0] for candidate in found]).any(axis=0)
    errors = np.array([candidate.held_out[rows] - shop.Y[rows] for candidate in found])
    unit = np.ptp(shop.Y, axis=0) if shop.data.target.classes is None else 1.0
    weighted = errors / np.maximum(unit, 1e-300) * np.sqrt(shop.weights[rows, None])
    products = np.tensordot(weighted, weighted, ((1, 2), (1, 2)))
    picks = np.zeros(len(found))
    for _ in range(PICKS):
        picks[np.argmin(2 * products @ picks + np.diag(products))] += 1
    return picks / PICKS, np.tensordot(picks / PICKS, errors, 1)
