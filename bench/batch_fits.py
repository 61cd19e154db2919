"""Batches of Gaussian spots beside Gpufit and Cpufit, on the workload of Gpufit's own benchmark.

The peers are used if the dynamic loader finds libGpufit.so and libCpufit.so.
"""

import ctypes
import functools
import math
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from report import Comparison, Setting
from timing import median_seconds

Floats = NDArray[np.float32]

NOISE = 2 * math.pi * 500 / 4.292**2 / 10
# The peers stop on this relative change in chi-square. inlace's tolerance is on its root.
TOLERANCE = 1e-4
MOST_ITERATIONS = 10
GAUSS_2D, LEAST_SQUARES = 1, 0


@dataclass(frozen=True)
class Spots:
    truth: Floats
    starts: Floats
    images: Floats


@dataclass(frozen=True)
class Fitted:
    seconds: float
    x0: Floats
    rss: Floats
    converged: NDArray[np.bool_]

    def quality(self, spots: Spots) -> str:
        chi_square = self.rss.mean(dtype=float) / (spots.images.shape[1] - 5) / NOISE**2
        return f"{self.converged.mean():.4%} converged, chi²/dof {chi_square:.5f}"

    def error(self, spots: Spots) -> float:
        return float(np.sqrt(np.mean((self.x0 - spots.truth[:, 1]) ** 2)))


@functools.lru_cache(maxsize=1)
def make_spots(side: int, count: int) -> Spots:
    random = np.random.default_rng(side)
    usual = np.array([500, side // 2, side // 2, side / 5, 10])
    truth = (usual * random.uniform(0.9, 1.1, (count, 5))).astype(np.float32)
    starts = (truth * random.uniform(0.9, 1.1, (count, 5))).astype(np.float32)
    height, x0, y0, width, floor = truth.T[:, :, None]
    pixels = np.arange(side, dtype=np.float32)
    across, down = (np.exp(-((pixels - middle) ** 2) / (2 * width**2)) for middle in (x0, y0))
    images = height * (down[:, :, None] * across[:, None, :]).reshape(count, -1) + floor
    images += np.float32(NOISE) * random.standard_normal(images.shape, np.float32)
    return Spots(truth, starts, images)


def inlace(setting: Setting, spots: Spots, device: str, memory: str) -> Fitted:
    given, result = setting.scratch / "spots.npy", setting.scratch / "fits.npy"
    np.save(given, np.hstack([spots.starts, spots.images]))
    side = math.isqrt(spots.images.shape[1])
    seconds = setting.run("bench_batch_fits", device, memory, side, TOLERANCE**0.5, given, result)
    x0, rss, converged, _ = np.load(result).T
    return Fitted(float(seconds), x0, rss, converged == 1)


def call(function: Any, spots: Spots, images: int, starts: list[int], results: list[int]) -> None:
    """Of the peers' three entry points, the one for device memory fits its start in place."""
    size, address = ctypes.c_size_t, ctypes.c_void_p
    status = function(
        *map(size, spots.images.shape),
        address(images),
        None,
        GAUSS_2D,
        *map(address, starts),
        ctypes.c_float(TOLERANCE),
        MOST_ITERATIONS,
        (ctypes.c_int * 5)(1, 1, 1, 1, 1),
        LEAST_SQUARES,
        size(0),
        None,
        *map(address, results),
    )
    if status != 0:
        raise RuntimeError(f"{function.__name__} failed")


def empty_results(spots: Spots) -> list[NDArray[Any]]:
    """Parameters, states, chi-squares and iterations."""
    kinds = (np.int32, np.float32, np.int32)
    return [np.zeros_like(spots.starts), *(np.zeros(len(spots.starts), kind) for kind in kinds)]


def peer_on_host(function: Any, spots: Spots) -> Fitted:
    params, states, rss, _ = results = empty_results(spots)
    images, starts, *rest = (each.ctypes.data for each in (spots.images, spots.starts, *results))
    seconds = median_seconds(lambda: call(function, spots, images, [starts], rest))
    return Fitted(seconds, params[:, 1], rss, states == 0)


def peer_on_device(function: Any, spots: Spots) -> Fitted:
    import torch

    arrays = (spots.images, spots.starts, *empty_results(spots))
    images, starts, *results = (torch.from_numpy(array).cuda() for array in arrays)

    def fit() -> None:
        results[0].copy_(starts)
        call(function, spots, images.data_ptr(), [], [result.data_ptr() for result in results])
        torch.cuda.synchronize()

    seconds = median_seconds(fit)
    params, states, rss, _ = (result.cpu().numpy() for result in results)
    return Fitted(seconds, params[:, 1], rss, states == 0)


@contextmanager
def on_one_core() -> Iterator[None]:
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def find(name: str) -> Any:
    try:
        return ctypes.CDLL(f"lib{name}.so")
    except OSError:
        print(f"| {name} is not installed, so its rows are left out |")
        return None


def row(
    spots: Spots, where: str, device: str, name: str, ours: Fitted, theirs: Fitted, floor: float
) -> Comparison:
    both = ours.converged & theirs.converged
    np.testing.assert_allclose(ours.rss[both], theirs.rss[both], rtol=3 * TOLERANCE)
    count, pixels = spots.images.shape
    side = math.isqrt(pixels)
    return Comparison(
        f"{count:,} spots of {side}x{side}, {where} ({ours.quality(spots)})",
        device,
        f"{name} ({theirs.quality(spots)})",
        ours.seconds,
        theirs.seconds,
        floor,
        (ours.error(spots), theirs.error(spots)),
    )


def compare(setting: Setting) -> Iterator[Comparison]:
    if "cuda" in setting.gpus and (gpufit := find("Gpufit")):
        for side, memory, floor in ((5, "device", 30), (5, "host", 2), (15, "device", 20)):
            spots = make_spots(side, 1_000_000)
            ours = inlace(setting, spots, "cuda", memory)
            if memory == "host":
                theirs = peer_on_host(gpufit.gpufit, spots)
            else:
                theirs = peer_on_device(gpufit.gpufit_cuda_interface, spots)
            yield row(spots, f"in {memory} memory", "cuda", "Gpufit", ours, theirs, floor)
    if cpufit := find("Cpufit"):
        spots = make_spots(5, 40_000)
        with on_one_core():
            ours, theirs = inlace(setting, spots, "cpu", "host"), peer_on_host(cpufit.cpufit, spots)
        yield row(spots, "one core", "cpu", "Cpufit", ours, theirs, 20)
