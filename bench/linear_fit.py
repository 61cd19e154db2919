"""One large linear fit: inlace beside building the matrix and calling lstsq."""

import importlib.util
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.polynomial.chebyshev import chebvander
from numpy.typing import NDArray
from report import Comparison, Setting
from timing import median_seconds

POINTS = 10_000_000
TERMS = 16

Vector = NDArray[np.float64]
Timed = tuple[float, Vector]
"""The seconds of one fit, and its coefficients."""


def timed(fit: Callable[[], Any]) -> Timed:
    return median_seconds(fit), fit()


def numpy_lstsq(x: Vector, y: Vector) -> Timed:
    return timed(lambda: np.linalg.lstsq(chebvander(x, TERMS - 1), y, rcond=None)[0])


def torch_qr(x: Vector, y: Vector) -> Timed:
    """torch.linalg.lstsq fails in cuSOLVER at this size. This is the same QR, with less work."""
    import torch

    device_x, device_y = torch.from_numpy(x).cuda(), torch.from_numpy(y).cuda()

    def fit() -> Any:
        # Column by column, which is the layout that the factorisation works in.
        columns = device_x.new_empty((TERMS + 1, POINTS))
        columns[0], columns[1], columns[TERMS] = 1, device_x, device_y
        for k in range(2, TERMS):
            torch.addcmul(-columns[k - 2], device_x, columns[k - 1], value=2, out=columns[k])
        factor = np.triu(torch.geqrf(columns.T)[0][:TERMS].cpu().numpy())
        return np.linalg.solve(factor[:, :TERMS], factor[:, TERMS])

    return timed(fit)


def error_of(coefficients: Vector, x: Vector, y: Vector) -> float:
    """The largest change that a Newton step would make. This basis is well conditioned."""
    matrix = chebvander(x, TERMS - 1)
    step = np.linalg.solve(matrix.T @ matrix, matrix.T @ (y - matrix @ coefficients))
    return float(np.max(abs(step)))


def compare(setting: Setting) -> Iterator[Comparison]:
    random = np.random.default_rng(TERMS)
    x = random.uniform(-1, 1, POINTS)
    y = np.sin(9 * x) + np.exp(x) + random.normal(0, 0.1, POINTS)
    points = setting.scratch / "fit_points.npy"
    np.save(points, np.column_stack([x, y]))

    rows = [("cpu", "numpy.linalg.lstsq", numpy_lstsq)]
    if "cuda" in setting.gpus and importlib.util.find_spec("torch"):
        rows.insert(0, ("cuda", "torch.geqrf", torch_qr))
    for device, name, peer in rows:
        seconds, *ours = map(float, setting.run("bench_linear_fit", device, TERMS, points).split())
        peer_seconds, theirs = peer(x, y)
        np.testing.assert_allclose(ours, theirs, rtol=0, atol=1e-11, equal_nan=False)
        errors = error_of(np.array(ours), x, y), error_of(theirs, x, y)
        workload = f"linear fit, {POINTS:,} points x {TERMS} terms, f64"
        yield Comparison(workload, device, name, seconds, peer_seconds, 4, errors)
