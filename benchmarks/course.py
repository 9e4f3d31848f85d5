"""The peer for the textbook level: both models as plain NumPy loops, the way the course teaches.

Every step computes the cost from probabilities, then the gradients, then the update.
"""

import numpy as np


def logistic_step(w, b, X, Y):
    m = X.shape[1]
    A = 1 / (1 + np.exp(-(np.dot(w.T, X) + b)))
    cost = -np.sum(Y * np.log(A) + (1 - Y) * np.log(1 - A)) / m
    return np.dot(X, (A - Y).T) / m, np.sum(A - Y) / m, cost


def logistic_loop(w, b, X, Y, iterations, rate):
    for _ in range(iterations):
        dw, db, _ = logistic_step(w, b, X, Y)
        w, b = w - rate * dw, b - rate * db
    return {"w": w, "b": b}


def network_forward(p, X):
    Z1 = np.dot(p["W1"], X) + p["b1"]
    A1 = np.maximum(0, Z1) if p.activation == "relu" else np.tanh(Z1)
    return A1, 1 / (1 + np.exp(-(np.dot(p["W2"], A1) + p["b2"])))


def network_step(p, X, Y):
    m = X.shape[1]
    A1, A2 = network_forward(p, X)
    cost = -np.sum(Y * np.log(A2) + (1 - Y) * np.log(1 - A2)) / m
    dZ2 = A2 - Y
    dZ1 = np.dot(p["W2"].T, dZ2) * (A1 > 0 if p.activation == "relu" else 1 - A1**2)
    grads = {
        "W1": np.dot(dZ1, X.T) / m,
        "b1": np.sum(dZ1, axis=1, keepdims=True) / m,
        "W2": np.dot(dZ2, A1.T) / m,
        "b2": np.sum(dZ2, axis=1, keepdims=True) / m,
    }
    return grads, cost


def network_loop(p, X, Y, iterations, rate):
    p = p.copy()
    for _ in range(iterations):
        grads, _ = network_step(p, X, Y)
        for name, grad in grads.items():
            p[name] = p[name] - rate * grad
    return p


def deep_loop(p, X, Y, iterations, rate):
    """ReLU layers, then a sigmoid."""
    p, L, m = dict(p), len(p) // 2, X.shape[1]
    for _ in range(iterations):
        A = [X]
        for k in range(1, L + 1):
            Z = np.dot(p[f"W{k}"], A[-1]) + p[f"b{k}"]
            A.append(np.maximum(0, Z) if k < L else 1 / (1 + np.exp(-Z)))
        _cost = -np.sum(Y * np.log(A[L]) + (1 - Y) * np.log(1 - A[L])) / m
        dZ = A[L] - Y
        for k in range(L, 0, -1):
            dW, db = np.dot(dZ, A[k - 1].T) / m, np.sum(dZ, axis=1, keepdims=True) / m
            if k > 1:
                dZ = np.dot(p[f"W{k}"].T, dZ) * (A[k - 1] > 0)
            p[f"W{k}"], p[f"b{k}"] = p[f"W{k}"] - rate * dW, p[f"b{k}"] - rate * db
    return p
