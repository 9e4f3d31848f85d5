"""Putting columns on the scale that a network learns well from."""

import numpy as np

from ..arrays import Array

NEGLIGIBLE = 1e-9  # a variance that is only rounding, among standardized columns


def standardize(X: Array) -> tuple[Array, Array, Array]:
    """Return Z = (X - center) * gain, center and gain. A constant column gets a gain of 0."""
    Z = X - X[0]  # exactly 0 in a constant column, which a rounded mean would not leave
    shift = np.ones(len(Z), Z.dtype) @ Z / len(Z)
    Z -= shift
    spread = np.sqrt(np.einsum("ij,ij->j", Z, Z).astype(np.float64) / len(Z))
    if not np.isfinite(spread).all():
        raise ValueError(
            "Some values are too large to square. Rescale them, or remove the outliers."
        )
    center = X[0].astype(np.float64) + shift
    varies = spread > 2 * np.finfo(X.dtype).eps * abs(center)  # by more than rounding
    gain = np.divide(1, spread, out=np.zeros_like(spread), where=varies)
    Z *= gain.astype(Z.dtype)
    return Z, center, gain


def whitener(Z: Array) -> Array:
    """For standardized Z (..., n, m), the M that gives M @ Z uncorrelated rows of variance 1.

    Neighbouring wavelengths are nearly equal, and what they tell lies in their small differences.
    M magnifies those. Differences that are only rounding, as between repeated columns, it drops.
    """
    Z = Z.astype(np.float64, copy=False)
    variances, axes = np.linalg.eigh(Z @ Z.mT / Z.shape[-1])
    gains = (variances > NEGLIGIBLE) / np.sqrt(np.maximum(variances, NEGLIGIBLE))
    return (axes * gains[..., None, :]) @ axes.mT


def principal_axes(Z: Array) -> tuple[Array, Array]:
    """For centred Z (m, n), the directions (r, n) along which it varies, and its spread on each."""
    Z = Z.astype(np.float64, copy=False)
    wide = Z.shape[1] > len(Z)  # then the smaller of the two Gram matrices tells the same
    squares, vectors = np.linalg.eigh(Z @ Z.T if wide else Z.T @ Z)
    kept = squares > NEGLIGIBLE * len(Z)
    lengths, axes = np.sqrt(squares[kept]), vectors.T[kept]
    return axes @ Z / lengths[:, None] if wide else axes, lengths / np.sqrt(len(Z))
