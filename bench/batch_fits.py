"""Batches of spots beside Gpufit and Cpufit, on the workload of Gpufit's own benchmark.

The peers are used if the dynamic loader finds libGpufit.so and libCpufit.so.
"""

import ctypes
import math
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from limits import Work
from numpy.typing import NDArray
from report import ONE_CORE, Missing, Setting, Trial, on_one_core
from rows import Goal, Helped, Peer, Row
from timing import median_seconds

Floats = NDArray[np.float32]

NOISE = 2 * math.pi * 500 / 4.292**2 / 10
# The peers stop on this relative change in chi-square.
TOLERANCE = 1e-4
MOST_ITERATIONS = 10
LEAST_SQUARES = 0


@dataclass(frozen=True)
class Model:
    """Its parameters are a height, x0, y0, one width or two or a depth, and a floor."""

    name: str
    title: str
    peer_id: int
    parameters: int
    profile: Callable[[Any], Any] | None
    """Along one axis, of the distance in widths. Without one it is a spline."""
    per_point: tuple[int, int, int]
    """The operations, exps and roots of a point's residual and slopes."""


def bell(u: Any) -> Any:
    return np.exp(-(u**2) / 2)


# Two offsets, two for the exponent, two for the residual, and one for each slope that is not the
# exponential itself or 1. Constant factors can be taken out of the sums.
ROUND = Model("round", "Gaussian spots", 1, 5, bell, (9, 1, 0))
ELLIPTIC = Model("elliptic", "elliptic Gaussian spots", 2, 6, bell, (10, 1, 0))
# The two factors and their product take 3, and the reciprocal of each factor 1.
CAUCHY = Model("cauchy", "Cauchy spots", 4, 6, lambda u: 1 / (1 + u**2), (13, 0, 1))
# The 64 coefficients meet the weights along z and their slopes, 3 x 16 sums those along y, and 4 x 4
# those along x. The residual takes 2 more.
SPLINE = Model("spline", "tricubic spline spots", 10, 5, None, (194, 0, 0))
KNOTS_BEYOND, DEPTHS = 2, 41


@dataclass(frozen=True)
class Batch:
    model: Model
    side: int
    count: int

    def work(self, iterations: float, memory: str) -> Work:
        """Each of inlace's iterations, and its start, sums a triangle of the products of the slopes
        and the residual. The small solves are not counted."""
        pixels, parameters = self.side**2, self.model.parameters
        operations, exps, roots = self.model.per_point
        # The slope by the floor is 1, whose square needs no sum.
        operations += (parameters + 1) * (parameters + 2) // 2 - 1
        given, returned = 4 * (pixels + parameters), 4 * (2 * parameters + 5)
        return Work(
            "f32",
            self.count * pixels * (iterations + 1),
            operations,
            exps,
            roots,
            memory=self.count * (given + returned),
            transfer=self.count * given * (memory == "host"),
        )


@dataclass(frozen=True)
class Spots:
    batch: Batch
    starts: Floats
    images: Floats
    path: Path
    """Of both, for bench_batch_fits."""
    psf: tuple[Path, ...] = ()
    """For a spline, the file of its values."""
    user_info: Floats = field(default_factory=lambda: np.zeros(0, np.float32))
    """And the same spline, as the peers take it."""


@dataclass(frozen=True)
class Fitted:
    seconds: float
    rss: Floats
    converged: NDArray[np.bool_]
    iterations: NDArray[Any]


def saved(batch: Batch, starts: Floats, images: Floats, setting: Setting) -> Spots:
    path = setting.scratch / f"{batch.model.name}-{batch.side}-{batch.count}.npy"
    np.save(path, np.hstack([starts, images]))
    return Spots(batch, starts, images, path)


def astigmatic(x: Any, y: Any, z: Any) -> tuple[Any, Any]:
    """The factors along x and y. z runs from -1 to 1."""
    wide, high = (1.2 * np.hypot(1, 1.5 * (z - focus)) for focus in (-0.4, 0.4))
    return bell(x / wide) / wide, bell(y / high) / high


def make_spline_spots(batch: Batch, setting: Setting) -> Spots:
    """At depths all over the middle two thirds of the stack. Each starts within half a pixel."""
    spline = setting.module("scipy.interpolate").CubicSpline
    side, random = batch.side, np.random.default_rng(batch.side)
    middle, focus = side // 2 + KNOTS_BEYOND, DEPTHS // 2
    knots = np.arange(-middle, middle + 1)
    across, down = astigmatic(*np.ix_(knots, knots, np.linspace(-1, 1, DEPTHS)))
    cubics = stack = across * down
    for _ in range(3):  # The first axis becomes a last pair: the interval, and the power.
        powers = spline(np.arange(len(cubics)), cubics, bc_type="natural").c[::-1]
        cubics = np.moveaxis(powers, (1, 0), (-2, -1))
    cubics = cubics.transpose(0, 2, 4, 1, 3, 5)
    user_info = np.r_[side, side, 1, cubics.shape[:3], cubics.ravel()].astype(np.float32)

    def around(values: Any, reach: Any) -> Any:
        return (values + reach * random.uniform(-1, 1, (batch.count, 5))).astype(np.float32)

    usual = np.array([1000, -KNOTS_BEYOND, -KNOTS_BEYOND, -focus, 10])
    truth = around(usual, np.array([100, 0.5, 0.5, DEPTHS / 3, 1]))
    height, x0, y0, z0, floor = truth.T[:, :, None]
    pixels = np.arange(side, dtype=np.float32) - middle
    across, down = astigmatic(pixels - x0, pixels - y0, -z0 / focus - 1)
    images = height * (down[:, :, None] * across[:, None, :]).reshape(batch.count, -1) + floor
    images += np.float32(NOISE) * random.standard_normal(images.shape, np.float32)
    spots = saved(batch, around(truth, np.array([100, 0.5, 0.5, 3, 1])), images, setting)
    psf = spots.path.with_suffix(".psf.npy")
    np.save(psf, stack.reshape(-1, DEPTHS))
    return replace(spots, psf=(psf,), user_info=user_info)


@cache
def make_spots(batch: Batch, setting: Setting) -> Spots:
    model, side, count = batch.model, batch.side, batch.count
    if model.profile is None:
        return make_spline_spots(batch, setting)
    random = np.random.default_rng(side)
    usual = np.array([500, side // 2, side // 2, *[side / 5] * (model.parameters - 4), 10])
    truth = (usual * random.uniform(0.9, 1.1, (count, model.parameters))).astype(np.float32)
    starts = (truth * random.uniform(0.9, 1.1, truth.shape)).astype(np.float32)
    height, x0, y0, *widths, floor = truth.T[:, :, None]
    pixels = np.arange(side, dtype=np.float32)
    across = model.profile((pixels - x0) / widths[0])
    down = model.profile((pixels - y0) / widths[-1])
    images = height * (down[:, :, None] * across[:, None, :]).reshape(count, -1) + floor
    images += np.float32(NOISE) * random.standard_normal(images.shape, np.float32)
    return saved(batch, starts, images, setting)


def inlace(setting: Setting, spots: Spots, device: str, memory: str, option: str) -> Fitted:
    batch, result = spots.batch, setting.scratch / "fits.npy"
    arguments = (device, memory, batch.side, option, spots.path, result, batch.model.name)
    seconds = float(setting.run("bench_batch_fits", *arguments, *spots.psf))
    _, rss, converged, iterations = np.load(result).T
    return Fitted(seconds, rss, converged == 1, iterations)


def call(
    function: Any, spots: Spots, images: int, info: int, starts: list[int], results: list[int]
) -> None:
    """Of the peers' three entry points, the one for device memory fits its start in place."""
    size, address, model = ctypes.c_size_t, ctypes.c_void_p, spots.batch.model
    status = function(
        *map(size, spots.images.shape),
        address(images),
        None,
        model.peer_id,
        *map(address, starts),
        ctypes.c_float(TOLERANCE),
        MOST_ITERATIONS,
        (ctypes.c_int * model.parameters)(*[1] * model.parameters),
        LEAST_SQUARES,
        size(spots.user_info.nbytes),
        address(info if spots.user_info.size else None),
        *map(address, results),
    )
    if status != 0:
        raise RuntimeError(f"{function.__name__} failed")


def empty_results(spots: Spots) -> list[NDArray[Any]]:
    """Parameters, states, chi-squares and iterations."""
    kinds = (np.int32, np.float32, np.int32)
    return [np.zeros_like(spots.starts), *(np.zeros(len(spots.starts), kind) for kind in kinds)]


def peer_on_host(function: Any, spots: Spots) -> Fitted:
    _, states, rss, iterations = results = empty_results(spots)
    arrays = (spots.images, spots.user_info, spots.starts, *results)
    images, info, starts, *rest = (array.ctypes.data for array in arrays)
    seconds = median_seconds(lambda: call(function, spots, images, info, [starts], rest))
    return Fitted(seconds, rss, states == 0, iterations)


def peer_on_device(torch: Any, function: Any, spots: Spots) -> Fitted:
    arrays = (spots.images, spots.user_info, spots.starts, *empty_results(spots))
    images, info, starts, *results = (torch.from_numpy(array).cuda() for array in arrays)

    def fit() -> None:
        results[0].copy_(starts)
        addresses = [result.data_ptr() for result in results]
        call(function, spots, images.data_ptr(), info.data_ptr(), [], addresses)
        torch.cuda.synchronize()

    seconds = median_seconds(fit)
    _, states, rss, iterations = (result.cpu().numpy() for result in results)
    return Fitted(seconds, rss, states == 0, iterations)


PEERS = {"cuda": "Gpufit", "cpu": "Cpufit"}


def find(device: str) -> Any:
    try:
        return ctypes.CDLL(f"lib{PEERS[device]}.so")
    except OSError as error:
        raise Missing(f"the loader does not find lib{PEERS[device]}.so") from error


def prepare(batch: Batch, device: str, setting: Setting) -> None:
    find(device)
    make_spots(batch, setting)


def errors(ours: Fitted, theirs: Fitted) -> tuple[float, float]:
    """The most by which a side's chi-square exceeds the other's."""
    both = ours.converged & theirs.converged
    if both.mean() < 0.999:
        shares = f"{ours.converged.mean():.3%} and {theirs.converged.mean():.3%}"
        raise RuntimeError(f"only {shares} of inlace's fits and of the peer's converged")
    np.testing.assert_allclose(
        ours.rss[both], theirs.rss[both], rtol=3 * TOLERANCE, equal_nan=False
    )
    ratios = ours.rss[both].astype(float) / theirs.rss[both]
    return float(max(ratios.max() - 1, 0)), float(max(1 / ratios.min() - 1, 0))


def compare(
    batch: Batch, device: str, memory: str, goal: Goal | None, setting: Setting
) -> Iterator[Row]:
    library, spots = find(device), make_spots(batch, setting)
    with on_one_core() if device == "cpu" else nullcontext():
        if device == "cpu":
            where, theirs = ONE_CORE, peer_on_host(library.cpufit, spots)
        elif memory == "host":
            where, theirs = "host to host", peer_on_host(library.gpufit, spots)
        else:
            torch, function = setting.torch_on_cuda(), library.gpufit_cuda_interface
            where, theirs = "on the device", peer_on_device(torch, function, spots)
        ours = inlace(setting, spots, device, memory, "default")
        loose = inlace(setting, spots, device, memory, "loose")
    our_error, their_error = errors(ours, theirs)
    errors(loose, theirs)
    work = batch.work(float(ours.iterations.mean(dtype=float)), memory)
    yield Row(
        f"{batch.count:,} {batch.model.title} of {batch.side}x{batch.side}, f32, {where}",
        device,
        ours.seconds,
        Peer(PEERS[device], theirs.seconds, their_error),
        goal,
        setting.limit(ONE_CORE if device == "cpu" else device, work),
        our_error,
        "target" if goal else "untuned",
        Helped("`tolerance` 1e-2", loose.seconds, theirs.seconds / loose.seconds),
    )


def trial(batch: Batch, device: str, memory: str, goal: Goal | None = None) -> Trial:
    return Trial(device, partial(compare, batch, device, memory, goal), preparation(batch, device))


@cache
def preparation(batch: Batch, device: str) -> Callable[[Setting], None]:
    """One for all trials of a batch, so that two do not write its file at once."""
    return partial(prepare, batch, device)


TRIALS = [
    trial(Batch(ROUND, 5, 1_000_000), "cuda", "device", Goal(30, 100)),
    trial(Batch(ROUND, 15, 1_000_000), "cuda", "device", Goal(20, 60)),
    trial(Batch(ROUND, 5, 1_000_000), "cuda", "host", Goal(4, 12)),
    *(trial(Batch(model, 7, 1_000_000), "cuda", "device") for model in (ELLIPTIC, CAUCHY)),
    trial(Batch(SPLINE, 13, 1_000_000), "cuda", "device", Goal(5, 20)),
    trial(Batch(ROUND, 5, 40_000), "cpu", "host", Goal(20, 60)),
    *(trial(Batch(model, 7, 20_000), "cpu", "host") for model in (ELLIPTIC, CAUCHY)),
    trial(Batch(SPLINE, 13, 4_000), "cpu", "host"),
]
