"""Locates a spot in each image of a stack of photon counts, with all fits in one kernel."""

from typing import Any

import inlace
import numpy as np


def spot(pixel: Any, height: Any, x0: Any, y0: Any, width: Any, floor: Any) -> Any:
    y, x = pixel
    return height * np.exp(-((x - x0) ** 2 + (y - y0) ** 2) / (2 * width**2)) + floor


rng = np.random.default_rng(0)
pixels = tuple(np.indices((7, 7)))
x0, y0 = rng.uniform(2.5, 3.5, (2, 10_000, 1, 1))
images = rng.poisson(spot(pixels, 200, x0, y0, 1.2, 5)).astype(np.float32)

fits = inlace.fit_batch(spot, pixels, images, start=[150, 3, 3, 1, 3], loss="poisson")

scatter, reported = np.std(fits["x0"] - x0.ravel()), fits.sd[:, 1].mean()
print(f"{fits.converged.mean():.2%} converged; x0 is off by {scatter:.4f}, reported {reported:.4f}")
assert fits.converged.mean() > 0.999
assert abs(scatter / reported - 1) < 0.05
