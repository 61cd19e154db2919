"""Locates spots in three dimensions, under a point-spread function that is known only as a stack
of images. It is astigmatic: a spot's shape tells its depth."""

from typing import Any

import inlace
import numpy as np


def microscope(y: Any, x: Any, z: Any) -> Any:
    """Stands in for the instrument. x and y are in pixels, and z in nanometres."""
    wide, high = (1.2 * np.hypot(1, (z - focus) / 400) for focus in (-250, 250))
    return np.exp(-((x / wide) ** 2 + (y / high) ** 2) / 2) / (2 * np.pi * wide * high)


# The calibration: images of a bead at 41 depths. Spots differ most in z, so that axis comes last.
across, depths = inlace.Grid.linear(33, -8, 8), inlace.Grid.linear(41, -600, 600)
stack = microscope(*np.ix_(across.points, across.points, depths.points))
psf = inlace.Interpolator([across, across, depths], stack, spline=True)


def spot(pixel: Any, photons: Any, x0: Any, y0: Any, z0: Any, floor: Any) -> Any:
    y, x = pixel
    return photons * psf(y - y0, x - x0, z0) + floor


rng = np.random.default_rng(0)
y, x = pixels = tuple(np.indices((13, 13)))
x0, y0, z0 = rng.uniform([5.5, 5.5, -400], [6.5, 6.5, 400], (5_000, 3)).T[:, :, None, None]
images = rng.poisson(3000 * microscope(y - y0, x - x0, z0) + 10).astype(np.float32)

fits = inlace.fit_batch(spot, pixels, images, start=[2000, 6, 6, 0, 5], loss="poisson")

errors = fits["z0"] - z0.ravel()
print(f"{fits.converged.mean():.2%} converged; z0 is off by {errors.std():.1f} nm")
assert fits.converged.mean() > 0.999
assert abs(np.std(errors / fits.sd[:, 3]) - 1) < 0.05
