"""A network with one hidden layer, trained by backpropagation.

    X   (n_x, m)    m examples, one per column
    Y   (n_y, m)    their targets
    W1  (n_h, n_x)  b1  (n_h, 1)    the hidden layer, of n_h units
    W2  (n_y, n_h)  b2  (n_y, 1)    the output layer

No line separates the ones of XOR from its zeros, but a hidden layer does:

>>> X, Y = [[0, 0, 1, 1], [0, 1, 0, 1]], [[0, 1, 1, 0]]
>>> parameters = nn_model(X, Y, n_h=4, num_iterations=1000, seed=0)
>>> predict(parameters, X).tolist()
[[0.0, 1.0, 1.0, 0.0]]

`.mT` is the transpose, and `axis=-1` runs over the examples. Written so, the same lines also
train a whole stack of networks at once, which is how feature selection uses them.

`@checked` turns lists into arrays and explains mistakes. It changes none of the mathematics.
"""

import numpy as np

from .activations import ACTIVATIONS
from .arrays import Array, Arrays
from .checks import checked
from .losses import OUTPUTS, Cost, binary_cross_entropy, l2_gradient, l2_penalty, output_error
from .optim.full_batch import train
from .optim.rules import gradient_descent
from .parameters import Parameters

__all__ = [
    "Parameters",
    "backward_propagation",
    "compute_cost",
    "forward_propagation",
    "gradient",
    "initialize_parameters",
    "nn_model",
    "optimize",
    "predict",
    "propagate",
    "update_parameters",
]


@checked
def initialize_parameters(
    n_x: int,
    n_h: int,
    n_y: int,
    activation: str = "tanh",
    output: str = "sigmoid",
    seed: "int | np.random.Generator | None" = None,
) -> Parameters:
    """Draw random weights: units that start alike get the same gradient and stay alike for ever.

    The weights shrink with the number of inputs, so that Z starts near 1 in size.
    `activation` is "sigmoid", "tanh", "relu", "leaky_relu" or "identity".
    `output` is "sigmoid" for labels 0 and 1, "softmax" for classes or "linear" for quantities.
    """
    rng = np.random.default_rng(seed)
    gain = ACTIVATIONS[activation].gain
    W1 = rng.standard_normal((n_h, n_x)) * np.sqrt(gain / n_x)
    b1 = np.zeros((n_h, 1))
    W2 = rng.standard_normal((n_y, n_h)) * np.sqrt(1 / n_h)
    b2 = np.zeros((n_y, 1))
    return Parameters({"W1": W1, "b1": b1, "W2": W2, "b2": b2}, activation, output)


@checked
def forward_propagation(X: Array, parameters: Parameters) -> tuple[Array, Arrays]:
    """Return the output A2, and a cache of the steps for backpropagation to use."""
    W1, b1, W2, b2 = parameters["W1"], parameters["b1"], parameters["W2"], parameters["b2"]
    g1 = ACTIVATIONS[parameters.activation].function
    g2 = OUTPUTS[parameters.output].function

    Z1 = W1 @ X + b1  # (n_h, m)
    A1 = g1(Z1)  # (n_h, m)
    Z2 = W2 @ A1 + b2  # (n_y, m)
    A2 = g2(Z2)  # (n_y, m)
    return A2, {"Z1": Z1, "A1": A1, "Z2": Z2, "A2": A2}


@checked
def compute_cost(
    A2: Array, Y: Array, parameters: Parameters | None = None, lambd: float = 0.0
) -> Cost:
    """The mean loss of the outputs A2. Without `parameters` they are taken to be a sigmoid's.

    A probability that has rounded to 0 or 1 no longer says how wrong it is. Its loss here is
    large but finite; `propagate` works from the logits, and gives the exact one.
    """
    if parameters is None:
        return binary_cross_entropy(OUTPUTS["sigmoid"].logits(A2), Y)
    return _cost(parameters, OUTPUTS[parameters.output].logits(A2), Y, lambd)


def _cost(parameters: Parameters, Z2: Array, Y: Array, lambd: float) -> Cost:
    """The mean loss, plus an L2 penalty of strength `lambd` on the weights but not the biases."""
    m = Y.shape[-1]
    loss = OUTPUTS[parameters.output].cost(Z2, Y)
    return loss + l2_penalty(parameters["W1"], lambd, m) + l2_penalty(parameters["W2"], lambd, m)


@checked
def backward_propagation(
    parameters: Parameters, cache: Arrays, X: Array, Y: Array, lambd: float = 0.0
) -> Arrays:
    """The chain rule, from the cost back to each parameter. dV is the cost's derivative by V."""
    W1, W2, A1, A2 = parameters["W1"], parameters["W2"], cache["A1"], cache["A2"]
    slope = ACTIVATIONS[parameters.activation].slope
    m = X.shape[-1]

    dZ2 = output_error(A2, Y)  # (n_y, m): (A2 - Y) / m
    dW2 = dZ2 @ A1.mT + l2_gradient(W2, lambd, m)  # (n_y, n_h)
    db2 = dZ2.sum(axis=-1, keepdims=True)  # (n_y, 1)
    dZ1 = (W2.mT @ dZ2) * slope(A1)  # (n_h, m)
    dW1 = dZ1 @ X.mT + l2_gradient(W1, lambd, m)  # (n_h, n_x)
    db1 = dZ1.sum(axis=-1, keepdims=True)  # (n_h, 1)
    return {"dW1": dW1, "db1": db1, "dW2": dW2, "db2": db2}


@checked
def update_parameters(parameters: Parameters, grads: Arrays, learning_rate: float) -> Parameters:
    """One step downhill: W1 - learning_rate * dW1, and likewise for the others."""
    return parameters | gradient_descent(learning_rate)(parameters, grads)


@checked
def propagate(
    parameters: Parameters, X: Array, Y: Array, lambd: float = 0.0
) -> tuple[Arrays, Cost]:
    """Go forward and back. Returns the gradients and the cost."""
    _, cache = forward_propagation(X, parameters)
    cost = _cost(parameters, cache["Z2"], Y, lambd)
    grads = backward_propagation(parameters, cache, X, Y, lambd)
    return grads, cost


@checked
def gradient(parameters: Parameters, X: Array, Y: Array, lambd: float = 0.0) -> Arrays:
    """The gradients alone, which are all that a step of descent needs."""
    _, cache = forward_propagation(X, parameters)
    return backward_propagation(parameters, cache, X, Y, lambd)


@checked
def optimize(
    parameters: Parameters,
    X: Array,
    Y: Array,
    num_iterations: int,
    learning_rate: float,
    print_cost: bool = False,
    lambd: float = 0.0,
) -> tuple[Parameters, Arrays, list[float]]:
    """Repeat forward propagation, backward propagation and a step downhill.

    Returns the new parameters, the last step's gradients, and the cost at every 100th iteration.
    """

    def cost(parameters: Parameters, X: Array, Y: Array, lambd: float) -> float:
        _, cache = forward_propagation(X, parameters)
        return _cost(parameters, cache["Z2"], Y, lambd)

    return train(gradient, cost, parameters, X, Y, lambd, num_iterations, learning_rate, print_cost)


@checked
def nn_model(
    X: Array,
    Y: Array,
    n_h: int,
    num_iterations: int = 10000,
    print_cost: bool = False,
    learning_rate: float = 1.2,
    seed: int | None = None,
    activation: str = "tanh",
    output: str = "sigmoid",
    lambd: float = 0.0,
) -> Parameters:
    """Make a network of `n_h` hidden units that fits the shapes of X and Y, and train it."""
    start = initialize_parameters(len(X), n_h, len(Y), activation, output, seed)
    start |= {name: array.astype(X.dtype) for name, array in start.items()}
    parameters, _, _ = optimize(start, X, Y, num_iterations, learning_rate, print_cost, lambd)
    return parameters


@checked
def predict(parameters: Parameters, X: Array) -> Array:
    """Labels 0 and 1 from a sigmoid, class numbers from a softmax, or a linear output itself."""
    A2, _ = forward_propagation(X, parameters)
    if parameters.output == "sigmoid":
        return (A2 > 0.5).astype(X.dtype)  # (n_y, m)
    if parameters.output == "softmax":
        return A2.argmax(axis=-2, keepdims=True)  # (1, m)
    return A2  # (n_y, m)
