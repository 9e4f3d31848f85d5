"""A network's weights, together with the activations that give them their meaning."""

from collections.abc import Mapping
from typing import Any

from .activations import ACTIVATIONS, Activation
from .losses import OUTPUTS, Output


class Parameters(dict[str, Any]):
    """A dict of W1, b1, W2, b2... that remembers its activations.

    The same weights are a different function under tanh than under ReLU, so the two travel
    together: through `copy`, `pickle` and `parameters | {"W1": other}`.
    """

    def __init__(
        self,
        arrays: Mapping[str, Any],
        activation: str | Activation,
        output: str | Output = "sigmoid",
    ) -> None:
        super().__init__(arrays)
        self.activation, self.output = activation, output  # as given: a name, or the user's own
        if not isinstance(activation, Activation):
            _known("activation", activation, ACTIVATIONS, "Activation(function, slope)")
        if not isinstance(output, Output):
            _known("output", output, OUTPUTS, "Output(function, logits, cost, error)")

    @property
    def hidden(self) -> Activation:
        """The hidden layers' function and its slope."""
        return ACTIVATIONS[self.activation] if isinstance(self.activation, str) else self.activation

    @property
    def final(self) -> Output:
        """The last layer's function and its cost."""
        return OUTPUTS[self.output] if isinstance(self.output, str) else self.output

    def copy(self) -> "Parameters":
        return Parameters(self, self.activation, self.output)

    def __or__(self, changes: Mapping[str, Any]) -> "Parameters":  # type: ignore[override]
        return Parameters({**self, **changes}, self.activation, self.output)

    def __repr__(self) -> str:
        return f"Parameters({dict(self)}, activation={self.activation!r}, output={self.output!r})"


def _known(option: str, name: Any, table: Mapping[str, Any], own: str) -> None:
    if not isinstance(name, str) or name not in table:
        names = ", ".join(map(repr, table))
        raise ValueError(f"{option} must be one of {names} or an {own}, not {name!r}.")
