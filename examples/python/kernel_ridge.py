"""Kernel ridge regression by conjugate gradients, without ever storing the kernel matrix."""

from typing import Any

import numpy as np
from inlace import cols, pairs, rows


def gaussian(xi: Any, xj: Any, weight: Any, width: Any) -> Any:
    return weight * np.exp(-np.sum((xi - xj) ** 2) / (2 * width**2))


def target(x: Any) -> Any:
    return np.sin(4 * x[:, 0]) * np.cos(3 * x[:, 1])


rng = np.random.default_rng(0)
x, x_new = rng.random((2000, 2)), rng.random((500, 2))
y = target(x) + 0.1 * rng.normal(size=len(x))
width, ridge = 0.3, 0.1

# Solves (K + ridge I) weights = y. A plan traces the function only once.
times_kernel = pairs(gaussian, rows(x), cols(x, y), width).plan("sum")
weights, residual, direction = np.zeros_like(y), y, y
while residual @ residual > 1e-12 * (y @ y):
    image = times_kernel(rows(x), cols(x, direction), width) + ridge * direction
    before = residual @ residual
    step = before / (direction @ image)
    weights, residual = weights + step * direction, residual - step * image
    direction = residual + (residual @ residual) / before * direction

predicted = times_kernel(rows(x_new), cols(x, weights), width)
error = np.sqrt(np.mean((predicted - target(x_new)) ** 2))
print(f"rms error {error:.3f} at new points, from data with noise 0.1")
assert error < 0.02
