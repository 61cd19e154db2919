"""Coulomb sums to a tolerance, beside fast multipole codes and beside the direct sum."""

import gc
import itertools
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import chart
import numpy as np
import table
from gbis import path_of
from numpy.typing import NDArray
from pair_jobs import placed
from report import SOURCES, Missing, Setting, Trial
from rows import Goal, Helped, Peer, Row
from timing import Timed, timed

CHECKED_ROWS = 200
PROTEIN = "misc/fas2.pqr"
PROBE_RADIUS = 1.4


def uniform(random: np.random.Generator, size: int) -> NDArray[Any]:
    return random.random((size, 3))


def directions(random: np.random.Generator, size: int) -> NDArray[Any]:
    vectors = random.standard_normal((size, 3))
    return vectors / np.sqrt((vectors**2).sum(axis=1, keepdims=True))  # type: ignore[no-any-return]


def plummer(random: np.random.Generator, size: int) -> NDArray[Any]:
    """Without the last thousandth of its mass, as is usual."""
    radii = (random.uniform(0, 0.999, (size, 1)) ** (-2 / 3) - 1) ** -0.5
    return radii * directions(random, size)  # type: ignore[no-any-return]


def surface(random: np.random.Generator, size: int) -> NDArray[Any]:
    """That which a molecule of water can reach."""
    lines = path_of(PROTEIN).read_text().splitlines()
    atoms = np.array([line.split()[-5:] for line in lines if line.startswith("ATOM")], float)
    centres, radii = atoms[:, :3], atoms[:, 4] + PROBE_RADIUS
    parts: list[NDArray[Any]] = []
    while sum(map(len, parts)) < size:
        for centre, radius in zip(centres, radii):
            offsets = centres - centre
            gaps = (offsets**2).sum(axis=1)
            near = (gaps > 0) & (gaps < (radii + radius) ** 2)
            points = radius * directions(random, round(100 * radius**2))
            is_outside = 2 * points @ offsets[near].T < radius**2 + gaps[near] - radii[near] ** 2
            parts.append(centre + points[is_outside.all(axis=1)])
    return random.permutation(np.concatenate(parts))[:size]


SHAPES = {"uniform": uniform, "Plummer": plummer, "protein's surface": surface}


def coulomb(xi: Any, xj: Any, qj: Any) -> Any:
    return qj / np.linalg.norm(xi - xj)


class Charges(NamedTuple):
    """Of both signs, which is the harder case. All numbers are exact in f32, and no points equal."""

    x: NDArray[Any]
    q: NDArray[Any]

    @classmethod
    @cache
    def of(cls, shape: str, size: int) -> "Charges":
        random = np.random.default_rng(size)
        x = SHAPES[shape](random, size + size // 1000).astype(np.float32)
        words = x.view(np.uint32).astype(np.uint64).T
        hashes = (words[0] << 32 | words[1]) * 0x9E3779B97F4A7C15 + words[2]
        firsts = np.unique(hashes, return_index=True)[1]
        x = x[np.sort(firsts)[:size]]
        return cls(x.astype(float), random.standard_normal(size, np.float32).astype(float))

    def exact(self, setting: Setting) -> NDArray[Any]:
        """The first rows."""
        inlace = setting.package()
        rows, own = self.x[:CHECKED_ROWS], [(k, k) for k in range(CHECKED_ROWS)]
        job = inlace.pairs(coulomb, inlace.rows(rows), inlace.cols(self.x, self.q), device="cpu")
        return np.asarray(job.exclude(own).sum())


def error_of(results: NDArray[Any], exact: NDArray[Any]) -> float:
    return float(np.linalg.norm(results[: len(exact)] - exact) / np.linalg.norm(exact))


def inlace_times(
    setting: Setting, device: str, charges: Charges, tolerance: float | None
) -> tuple[Timed, float]:
    """With a new tree each time, and the seconds with the tree kept. In f32 on a GPU."""
    inlace, nudged = setting.package(), charges.x.copy()
    nudged[-1] *= 1 + 2**-22
    arrays = [charges.x, nudged, charges.q]
    x, other, q = arrays if device == "cpu" else placed(setting, device, *arrays)
    wait = setting.torch_on_cuda().cuda.synchronize if device == "cuda" else lambda: None

    def call(x: Any) -> Any:
        job = inlace.pairs(coulomb, inlace.rows(x), inlace.cols(x, q), device=device).skip_self()
        return ((job.tolerance(tolerance) if tolerance else job).sum(), wait())[0]

    places = itertools.cycle([other, x])
    moving = timed(lambda: call(next(places)))
    kept = timed(lambda: call(x)) if tolerance else moving
    results: Any = kept.results
    return Timed(
        moving.seconds, results if device == "cpu" else results.cpu().numpy()
    ), kept.seconds


def fmm3d(setting: Setting, charges: Charges, tolerance: float, exact: NDArray[Any]) -> Peer:
    """It compiles nothing, and one run is long enough."""
    start = time.perf_counter()
    done = setting.module("fmm3dpy").lfmm3d(
        eps=tolerance, sources=charges.x.T, charges=charges.q, pg=1
    )
    return Peer("fmm3dpy", time.perf_counter() - start, error_of(4 * np.pi * done.pot, exact))


JAXFMM = {"kifmm": "jaxFMM's `kifmm`", "uniform": "jaxFMM's Laplace kernel"}
ORDERS = {("kifmm", 3e-4): 4, ("kifmm", 3e-6): 6, ("uniform", 3e-4): 5}
"""The lowest that come near a tolerance on uniform points."""


@cache
def jaxfmm_sum(
    engine: str, shape: str, size: int, tolerance: float, setting: Setting
) -> Callable[[], Any]:
    """With its tree kept. `kifmm` needs f64 for its far field, and keeps the near field in f32."""
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    jax, module = setting.module("jax"), setting.module(f"jaxfmm.{engine}")
    if jax.default_backend() != "gpu":
        raise Missing("this JAX has no CUDA")

    @contextmanager
    def precisely() -> Iterator[None]:
        with jax.enable_x64(engine == "kifmm"), jax.default_matmul_precision("highest"):
            yield

    with precisely():
        x, q = map(jax.numpy.asarray, Charges.of(shape, size))
        evaluate = module.compile_evaluator(module.setup(x, p=ORDERS[engine, tolerance]))

    @precisely()
    def work() -> Any:
        return evaluate(q).block_until_ready()

    work()
    return work


def trial(engine: str, shape: str, size: int, tolerance: float, goal: Goal | None) -> Trial:
    device = "cuda" if engine in JAXFMM else "cpu"
    prepared = partial(jaxfmm_sum, engine, shape, size, tolerance)

    def rows(setting: Setting) -> Iterator[Row]:
        charges = Charges.of(shape, size)
        exact = charges.exact(setting)
        ours, kept = inlace_times(setting, device, charges, tolerance)
        error = error_of(ours.results, exact)
        np.testing.assert_array_less(error, tolerance)
        if engine in JAXFMM:
            setting.module("jaxfmm")
            seconds, sums = timed(prepared(setting))
            theirs = error_of(4 * np.pi * np.asarray(sums), exact)
            np.testing.assert_array_less(theirs, 2 * tolerance)
            peer = Peer(f"{JAXFMM[engine]}, tree kept", seconds, theirs)
        else:
            peer = fmm3d(setting, charges, tolerance, exact)
        title = f"Coulomb sum at {table.error_text(tolerance)}, {size:,} points, {shape}"
        title += ", f64" if device == "cpu" else ", f32"
        title += "" if goal else ", beside a code for 1/r alone"
        helped = Helped("tree kept", kept, peer.seconds / kept)
        yield Row(title, device, ours.seconds, peer, goal, error=error, helped=helped)

    return Trial(device, rows, prepared if engine in JAXFMM else None)


TRIALS = [
    *[trial("kifmm", shape, 10**6, eps, Goal(6, 30)) for shape in SHAPES for eps in (3e-4, 3e-6)],
    trial("kifmm", "uniform", 10**7, 3e-4, Goal(6, 30)),
    trial("uniform", "uniform", 10**6, 3e-4, None),
    *[trial("fmm3dpy", shape, 10**6, 1e-3, Goal(2, 6)) for shape in SHAPES],
]


def bytes_in_use(setting: Setting, device: str) -> int:
    gc.collect()
    if device == "cuda":
        free, total = setting.torch_on_cuda().cuda.mem_get_info()
        return int(total - free)
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")


def print_sizes(setting: Setting) -> None:
    """Time and a plan's memory against the number of points. The CPU's go into the manual."""
    longest_seconds, sizes = 6, [round(10 ** (k / 2)) for k in range(7, 15)]
    inlace = setting.package()
    print(f"\n{table.header(['device', 'tolerance', 'points', 'time', 'MiB'])}")
    for device in (device for device in setting.devices if device != "opencl"):
        curves: dict[str, dict[int, float]] = {}
        for tolerance in (None, 1e-6 if device == "cpu" else 3e-6, 1e-3):
            label = f"tolerance {table.error_text(tolerance)}" if tolerance else "direct"
            seconds = curves[label] = {}
            for size in sizes:
                if tolerance != 1e-3 and max(seconds.values(), default=0) > longest_seconds:
                    break
                charges = Charges.of("uniform", size)
                arrays = [charges.x, charges.x[::-1].copy(), charges.q]
                x, other, q = arrays if device == "cpu" else placed(setting, device, *arrays)
                job = inlace.pairs(coulomb, inlace.rows(x), inlace.cols(x, q), device=device)
                job = job.skip_self().tolerance(tolerance) if tolerance else job.skip_self()
                before, plan = bytes_in_use(setting, device), job.plan("sum")
                runs: list[float] = []
                for y in itertools.cycle([x, other]):
                    start = time.perf_counter()
                    float(plan(inlace.rows(y), inlace.cols(y, q))[0])
                    runs.append(time.perf_counter() - start)
                    if len(runs) > 1 and sum(runs[1:]) > 1:
                        break
                seconds[size], used = min(runs), bytes_in_use(setting, device) - before
                del plan
                cells = [device, label, f"{size:,}", table.duration(min(runs)), f"{used >> 20}"]
                print(table.line(cells), flush=True)
        if device == "cpu":
            chart.draw_times(curves, SOURCES.parent / "docs" / "tolerance.svg")
