"""A network's weights, together with the activations that give them their meaning."""

from collections.abc import Mapping
from typing import Any

from .activations import ACTIVATIONS
from .arrays import one_of
from .losses import OUTPUTS


class Parameters(dict[str, Any]):
    """A dict of W1, b1, W2 and b2 that remembers its activations.

    The same weights are a different function under tanh than under ReLU, so the two travel
    together: through `copy`, `pickle` and `parameters | {"W1": other}`.
    """

    def __init__(self, arrays: Mapping[str, Any], activation: str, output: str = "sigmoid") -> None:
        one_of("activation", activation, ACTIVATIONS)
        one_of("output", output, OUTPUTS)
        super().__init__(arrays)
        self.activation = activation
        self.output = output

    def copy(self) -> "Parameters":
        return Parameters(self, self.activation, self.output)

    def __or__(self, changes: Mapping[str, Any]) -> "Parameters":  # type: ignore[override]
        return Parameters({**self, **changes}, self.activation, self.output)

    def __repr__(self) -> str:
        return f"Parameters({dict(self)}, activation={self.activation!r}, output={self.output!r})"
