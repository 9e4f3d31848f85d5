"""Check gradients against finite differences: the library's, or those of your own code.

>>> import numpy as np
>>> parameters = {"w": np.array([1.0, 2.0])}
>>> cost = lambda p: np.sum(p["w"] ** 2)
>>> check_gradients(cost, parameters, {"dw": np.array([2.0, 4.0])}).ok
True
>>> print(check_gradients(cost, parameters, {"dw": np.array([-2.0, -4.0])}))
dw: WRONG. The worst entry, [1], is -4 but should be 4. The sign is flipped.
"""

import copy
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from .arrays import Array, as_floats, positive_number, whole_number


@dataclass(frozen=True)
class Finding:
    """The verdict on one array of gradients."""

    ok: bool
    message: str
    worst_entry: tuple[int, ...] | None = None


@dataclass(frozen=True)
class Report:
    findings: dict[str, Finding]  # by the gradient's name

    @property
    def ok(self) -> bool:
        return all(finding.ok for finding in self.findings.values())

    def __bool__(self) -> bool:
        return self.ok

    def __str__(self) -> str:
        return "\n".join(
            f"{name}: {'ok' if finding.ok else 'WRONG'}. {finding.message}"
            for name, finding in self.findings.items()
        )


def check_gradients(
    cost_of_parameters: Callable[[Any], float],
    parameters: Mapping[str, Any],
    grads: Mapping[str, Any],
    tolerance: float = 1e-5,
    max_entries: int = 100,
    seed: int = 0,
) -> Report:
    """Compare `grads["dW"]` with the measured slope of the cost along each `parameters["W"]`.

    `tolerance` is relative. An array with more than `max_entries` entries has that many checked
    at random, and the whole of it is then searched for a wrong entry that the sample missed.
    """
    if not isinstance(parameters, Mapping) or not isinstance(grads, Mapping) or not parameters:
        raise TypeError('parameters and grads must be dicts, such as {"w": w} and {"dw": dw}.')
    positive_number("tolerance", tolerance)
    whole_number("max_entries", max_entries)
    point: Any = copy.copy(parameters)  # of the same type, so it keeps its activations
    point.update({name: as_floats(name, p).astype(np.float64) for name, p in parameters.items()})
    rng, findings = np.random.default_rng(seed), {}
    for name in parameters:
        key = name if name in grads and "d" + name not in grads else "d" + name
        if fault := _malformed(grads.get(key), name, point[name].shape):
            findings[key] = Finding(False, fault)
        else:
            probe = _Probe(cost_of_parameters, point, name, np.asarray(grads[key]), tolerance)
            findings[key] = _judge(probe, max_entries, rng)
    return Report(findings)


class _Probe:
    """Measures the slope of the cost along the entries of one array, numbered in flat order."""

    def __init__(
        self, cost: Callable[[Any], float], point: Any, name: str, given: Array, tolerance: float
    ) -> None:
        self.cost, self.point, self.name = cost, point, name
        self.shape = point[name].shape
        self.given = given.astype(np.float64).ravel()
        centre = np.asarray(cost(point | {name: point[name].copy()}))
        if centre.size != 1 or not np.isfinite(centre).all():
            raise ValueError(f"cost_of_parameters must return one finite number, not {centre!r}.")
        self.centre = centre.item()
        # Single precision, in the cost or in the gradient, calls for a coarser comparison.
        single = centre.dtype == np.float32
        self.steps = (1e-2, 1e-3, 1e-4) if single else (1e-5, 1e-6, 1e-7, 1e-8)
        self.rounding = 8 * (1e-7 if single else 2e-16) * max(abs(self.centre), 1e-3)
        self.tolerance = max(tolerance, 1e-3) if single else tolerance
        self.floor = 1e-5 * abs(self.given).max() if given.dtype == np.float32 else 0.0

    def slopes(self, entries: Any, direction: Any, h: float) -> tuple[float, float]:
        """The slopes just before and just after the point. Their mean is the central difference."""
        costs = []
        for step in -h, h:
            moved = self.point[self.name].copy()
            moved.reshape(-1)[entries] += step * direction
            costs.append(np.asarray(self.cost(self.point | {self.name: moved})).item())
        return (self.centre - costs[0]) / h, (costs[1] - self.centre) / h

    def measure(self, entry: int) -> tuple[float, str]:
        """The slope along one entry, and a verdict on the given one: right, wrong or kink."""
        given, sides = self.given[entry], []
        allowed = self.tolerance * abs(given) + self.rounding / self.steps[0] + self.floor
        for h in self.steps:  # a shorter step avoids a kink or a sharp bend nearby
            sides.append(self.slopes(entry, 1.0, h))
            if abs(np.mean(sides[-1]) - given) <= allowed:
                return float(np.mean(sides[-1])), "right"

        central, gap = np.mean(sides, axis=1), np.ptp(sides, axis=1)
        doubt = 2 * abs(np.diff(central)) + self.rounding / np.array(self.steps[:-1])
        i = int(doubt.argmin())  # the step whose slope is most nearly confirmed by the next
        error = abs(central[i] - given)
        if error <= allowed + doubt[i]:
            return central[i], "right"
        # On a smooth cost the two sides meet as the step shrinks. On a kink they never do.
        on_kink = gap[i + 1] > gap[i] / 2 > self.rounding / self.steps[i]
        far_off = error > 20 * gap[i] or np.isclose(sides[i], -given, rtol=1e-4, atol=0).any()
        return central[i], "kink" if on_kink and (given == 0 or not far_off) else "wrong"

    def suspect(self, rng: "np.random.Generator") -> int:
        """Move many entries at once, and keep the half that agrees less, until one is left."""

        def disagreement(entries: Array) -> float:
            direction = rng.choice([-1.0, 1.0], len(entries))
            measured = np.mean(self.slopes(entries, direction, self.steps[2]))
            return abs(measured - self.given[entries] @ direction)

        entries = rng.permutation(self.given.size)
        while len(entries) > 1:
            entries = max(np.array_split(entries, 2), key=disagreement)
        return int(entries[0])


def _judge(probe: _Probe, max_entries: int, rng: "np.random.Generator") -> Finding:
    size = probe.given.size
    entries = np.arange(size)
    if size > max_entries:
        suspects = [probe.suspect(rng) for _ in range(3)]
        entries = np.union1d(rng.choice(size, max_entries, replace=False), suspects)
    measured, verdicts = map(np.array, zip(*map(probe.measure, entries.tolist()), strict=True))

    if "wrong" not in verdicts:
        kinks = np.sum(verdicts == "kink")
        message = f"{len(entries) - kinks} of {size} entries compared."
        if kinks:
            message += f" {kinks} more lie on a kink, where the cost has no single slope."
        return Finding(True, message)

    worst = np.argmax(abs(probe.given[entries] - measured) * (verdicts == "wrong"))
    index = tuple(int(i) for i in np.unravel_index(entries[worst], probe.shape))
    smooth = verdicts != "kink"
    message = (
        f"{f'The worst entry, {list(index)},' if index else 'It'} is "
        f"{probe.given[entries[worst]]:.6g} but should be {measured[worst]:.6g}. "
        + _slip(probe.given.reshape(probe.shape), entries[smooth], measured[smooth])
    )
    return Finding(False, message.strip(), index)


def _malformed(given: Any, name: str, shape: tuple[int, ...]) -> str | None:
    if given is None:
        return f"It is missing from grads, which needs a gradient for {name}."
    found = np.shape(given)
    if found != shape and not (shape == () and np.size(given) == 1):
        hint = "A wrong broadcast? Check each sum's axis and keepdims=True, and the shape of Y."
        if found == shape[::-1]:
            hint = "It is transposed."
        return f"It has shape {found}, but {name} has shape {shape}. {hint}"
    if not np.isfinite(given).all():
        return "It holds NaN or infinity."
    return None


def _slip(given: Array, entries: Array, measured: Array) -> str:
    """Name the usual mistake that would turn the measured slopes into the given ones, if any."""

    def matches(candidate: Array) -> bool:
        return bool(np.linalg.norm(candidate - measured) < 0.01 * np.linalg.norm(measured))

    sample = given.ravel()[entries]
    if matches(-sample):
        return "The sign is flipped."
    if given.shape == given.shape[::-1] and matches(given.T.ravel()[entries]):
        return "It is transposed."
    if not given.any():
        return "It is all zeros."
    factor = (sample @ measured) / (measured @ measured) if measured.any() else 0.0
    if factor and matches(sample / factor):
        size, flipped = abs(factor), " The sign is flipped too." if factor < 0 else ""
        if size > 1.5 and abs(size - round(size)) < 0.002 * size:
            return f"It is {round(size)} times too large: is a 1/m missing?{flipped}"
        if size < 0.7 and abs(1 / size - round(1 / size)) < 0.002 / size:
            return f"It is {round(1 / size)} times too small: is 1/m applied twice?{flipped}"
        if len(entries) > 1:
            return f"Every entry is {factor:.4g} times what it should be."
    if given.size > 1 and np.ptp(given) == 0:
        return "All its entries are equal: was a sum over every axis broadcast back?"
    return ""
