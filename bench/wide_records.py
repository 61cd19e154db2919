"""Jobs on many features, beside KeOps, matrix products in chunks, and kernels for one formula."""

import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

import numpy as np
from contest import Contest, trial
from limits import Limit
from numpy.typing import NDArray
from pair_jobs import (
    KEOPS_GAUSSIAN,
    TOLERANCE,
    gaussian,
    keops_routine,
    placed,
    squared_distance,
    squared_distances,
)
from report import SOURCES, Setting, Trial
from rows import Goal, Row
from timing import median_seconds

# The pairs in a chunk: enough to fill a GPU, and few enough for a processor's cache.
CHUNKS = {"cuda": 1 << 28, "cpu": 1 << 22}
CLUSTERS = 100
CLUSTER_RADIUS = 0.05
NEIGHBOURS = 10
TEMPERATURE = 0.1
# Of a squared distance between records of norm 1 whose product is taken in TF32.
TF32_ERROR = 2e-3

Peers = dict[str, Callable[[], Any]]


@dataclass(frozen=True)
class Records:
    """Random ones whose norms are about 1."""

    features: int
    rows: int
    columns: int
    precision: str = "f32"
    is_clustered: bool = False
    """Two points of one cluster are too close for a matrix product to give their distance."""

    def __str__(self) -> str:
        size = f"{self.rows:,}" + ("²" if self.rows == self.columns else f" x {self.columns:,}")
        clusters = f" in {CLUSTERS} clusters" * self.is_clustered
        return f"{self.features} features{clusters}, {size}, {self.precision}"

    def draw(self, outputs: int = 1) -> tuple[NDArray[Any], ...]:
        """Rows, columns and weights, in f32."""
        random = np.random.default_rng(self.features)

        def normal(count: int) -> Any:
            return random.standard_normal((count, self.features), np.float32) / self.features**0.5

        points = normal(self.rows + self.columns)
        if self.is_clustered:
            points = CLUSTER_RADIUS * points + random.choice(normal(CLUSTERS), len(points))
        weights = random.random((self.columns, outputs), np.float32)
        return points[: self.rows], points[self.rows :], weights

    def limit(
        self, setting: Setting, device: str, depth: int, is_choice: bool = False
    ) -> Limit | None:
        """For `depth` multiply-adds per pair. A float takes three products of halves, though one
        is enough to rule a candidate out."""
        products = self.rows * self.columns * depth
        if device == "cpu":
            ceilings = setting.ceilings.get(device)
            return Limit(products / getattr(ceilings, self.precision), "FMA") if ceilings else None
        if self.precision == "f64":
            return Limit(products / matrix_rate(setting, "float64"), "tensor cores")
        products *= 1 if is_choice else 3
        return Limit(products / matrix_rate(setting, "float16"), "tensor cores")


@cache
def matrix_rate(setting: Setting, element: str) -> float:
    """The multiply-adds per second of cuBLAS. Zeros draw least power, so the clock stays up."""
    torch, size = setting.torch_on_cuda(), 8192
    matrix = torch.zeros(size, size, dtype=getattr(torch, element), device="cuda")
    return size**3 / median_seconds(lambda: (matrix @ matrix.T, torch.cuda.synchronize()))


def chunks(x: Any, y: Any, device: str) -> Iterator[Any]:
    rows = CHUNKS[device] // len(y)
    return (x[first : first + rows] for first in range(0, len(x), rows))


def by_products(library: Any, device: str, x: Any, y: Any, weights: Any) -> Any:
    """It expands the squared distance, which costs a Gaussian no digits on these points."""
    scaled = weights * library.exp(-(y * y).sum(1))[:, None]
    sums = []
    for part in chunks(x, y, device):
        products = (2 * part) @ y.T
        own = library.exp(-(part**2).sum(1))[:, None]
        sums.append(library.exp(products, out=products) @ scaled * own)
    return library.concatenate(sums)


def gaussian_sum(records: Records, device: str, setting: Setting, outputs: int = 1) -> Contest:
    inlace, host = setting.package(), records.draw(outputs)
    x, y, b = placed(setting, device, *host, dtype="f4" if records.precision == "f32" else "f8")
    peers: Peers = {"NumPy": partial(by_products, setting.module("numpy"), device, x, y, b)}
    if device == "cuda":
        routine = keops_routine(setting, KEOPS_GAUSSIAN, records.features, outputs)
        peers = {
            "PyTorch": partial(by_products, setting.torch_on_cuda(), device, x, y, b),
            "KeOps": partial(routine, x, y, b),
        }

    def ours(**options: Any) -> Any:
        return inlace.pairs(gaussian, inlace.rows(x), inlace.cols(y, b), **options).sum()

    title = f"Gaussian sum, {records}" if outputs == 1 else f"{outputs} Gaussian sums, {records}"
    exact = np.exp(-squared_distances(*host[:2])) @ host[2]
    limit = records.limit(setting, device, records.features + (outputs if outputs > 1 else 0))
    return Contest(title, device, ours, peers, exact, TOLERANCE, tries_fast=False, limit=limit)


def gradients(records: Records, device: str, setting: Setting) -> Contest:
    inlace, torch, host = setting.package(), setting.torch_on_cuda(), records.draw()
    x, y, b = inputs = [array.requires_grad_() for array in placed(setting, device, *host)]
    routine = keops_routine(setting, KEOPS_GAUSSIAN, records.features)

    def backward(sums: Any) -> Any:
        return torch.cat([a.ravel() for a in torch.autograd.grad(sums.sum(), inputs)])

    def ours(**options: Any) -> Any:
        return backward(inlace.pairs(gaussian, inlace.rows(x), inlace.cols(y, b), **options).sum())

    terms = np.exp(-squared_distances(*host[:2])) * host[2].T
    exact = 2 * (terms @ host[1] - terms.sum(axis=1, keepdims=True) * host[0][: len(terms)])
    title = f"Gaussian sum and all its gradients, {records}"
    peers = {"KeOps": lambda: backward(routine(x, y, b))}
    # The distances for the value, again for the gradients, and a product for each side's.
    limit = records.limit(setting, device, 4 * records.features)
    return Contest(title, device, ours, peers, exact, TOLERANCE, tries_fast=False, limit=limit)


def logsumexp(records: Records, device: str, setting: Setting) -> Contest:
    inlace, host = setting.package(), records.draw()[:2]
    x, y = placed(setting, device, *host)
    kernels = setting.module("flash_sinkhorn.kernels.sinkhorn_flashstyle_sqeuclid")

    def theirs() -> Any:
        potential = kernels.flashsinkhorn_lse(x, y, -(y * y).sum(1) / TEMPERATURE, TEMPERATURE)
        return -(potential + (x * x).sum(1)) / TEMPERATURE

    def exponent(xi: Any, xj: Any) -> Any:
        return -squared_distance(xi, xj) / TEMPERATURE

    def ours(**options: Any) -> Any:
        return inlace.pairs(exponent, inlace.rows(x), inlace.cols(y), **options).logsumexp()

    title, peers = f"logsumexp, {records}", {"flash-sinkhorn in TF32": theirs}
    exact = np.log(np.exp(-squared_distances(*host) / TEMPERATURE).sum(axis=1))
    limit = records.limit(setting, device, records.features)
    return Contest(title, device, ours, peers, exact, 2e-2, tries_fast=False, limit=limit)


def nearest(records: Records, device: str, setting: Setting, k: int = NEIGHBOURS) -> Contest:
    inlace, torch, host = setting.package(), setting.torch_on_cuda(), records.draw()[:2]
    x, y = placed(setting, device, *host)

    def by_topk() -> Any:
        norms = (y * y).sum(1)
        parts = (torch.addmm(norms, part, y.T, alpha=-2) for part in chunks(x, y, device))
        least = torch.cat([part.topk(k, largest=False).values for part in parts])
        return least + (x * x).sum(1, keepdim=True)

    def ours(**options: Any) -> Any:
        job = inlace.pairs(squared_distance, inlace.rows(x), inlace.cols(y), **options)
        return job.k_smallest(k).values

    routine = keops_routine(
        setting, "SqDist(x,y)", records.features, reduction_op="KMin_ArgKMin", opt_arg=k
    )
    peers: Peers = {"PyTorch, not exact": by_topk}
    # KeOps 2.3 fails to compile a search for 100.
    if k <= NEIGHBOURS:
        peers["KeOps"] = lambda: routine(x, y)[0]
    title, exact = f"{k} nearest, {records}", np.sort(squared_distances(*host))[:, :k]
    limit = records.limit(setting, device, records.features, is_choice=True)
    return Contest(title, device, ours, peers, exact, 1e-3, tries_fast=False, limit=limit)


def assignment(records: Records, device: str, setting: Setting) -> Contest:
    inlace, host = setting.package(), records.draw()[:2]
    x, y = placed(setting, device, *host)
    assign = setting.module("flash_kmeans.assign_euclid_triton").euclid_assign_triton
    # k-means computes these once for all its steps.
    norms = (x * x).sum(1)[None]

    def ours(**options: Any) -> Any:
        return inlace.pairs(squared_distance, inlace.rows(x), inlace.cols(y), **options).argmin()

    exact = squared_distances(*host).min(axis=1)
    return Contest(
        f"nearest centre, {records}",
        device,
        ours,
        {"flash-kmeans, not exact": lambda: assign(x[None], y[None], norms)},
        exact,
        TF32_ERROR / exact.max(),
        tries_fast=False,
        limit=records.limit(setting, device, records.features, is_choice=True),
        measure=lambda chosen: ((host[0] - host[1][chosen]) ** 2).sum(axis=1),
    )


def first_gradients(setting: Setting) -> Iterator[Row]:
    setting.module("torch")
    script = SOURCES / "first_gradients.py"
    seconds = float(setting.run(sys.executable, script, setting.programs.parent / "python"))
    yield Row("first call with gradients, 784 features", "cpu", seconds, goal=Goal(1, 0.2))


def both_kinds(
    contest: Callable[[Records, str, Setting], Contest], records: Records, device: str, goal: Goal
) -> list[Trial]:
    """The goal is for uniform records. Clustered ones show what exact distances cost."""
    clustered = replace(records, is_clustered=True)
    return [
        trial(partial(contest, records), device, goal),
        trial(partial(contest, clustered), device),
    ]


SQUARE = Records(64, 65_536, 65_536)
TRIALS = [
    trial(partial(gaussian_sum, replace(SQUARE, features=16)), "cuda", Goal(4, 8)),
    *both_kinds(gaussian_sum, SQUARE, "cuda", Goal(10, 20)),
    trial(partial(gaussian_sum, replace(SQUARE, features=128)), "cuda", Goal(6, 14)),
    *both_kinds(gaussian_sum, Records(784, 32_768, 32_768), "cuda", Goal(2.5, 5)),
    # No tile divides these. Each has the goal of the next width above.
    trial(partial(gaussian_sum, Records(50, 60_001, 60_001)), "cuda", Goal(10, 20)),
    trial(partial(gaussian_sum, Records(100, 60_001, 60_001)), "cuda", Goal(6, 14)),
    trial(partial(gaussian_sum, Records(300, 30_001, 30_001)), "cuda", Goal(2.5, 5)),
    trial(partial(gaussian_sum, SQUARE, outputs=64), "cuda", Goal(5, 12)),
    trial(partial(gaussian_sum, replace(SQUARE, precision="f64")), "cuda", Goal(2.5, 5)),
    trial(partial(gradients, Records(64, 32_768, 32_768)), "cuda", Goal(8, 20)),
    *both_kinds(logsumexp, SQUARE, "cuda", Goal(0.7, 1.3)),
    *both_kinds(nearest, Records(784, 10_000, 60_000), "cuda", Goal(2, 6)),
    trial(partial(nearest, Records(128, 10_000, 1_000_000)), "cuda", Goal(6, 20)),
    trial(partial(nearest, Records(128, 10_000, 100_000), k=100), "cuda"),
    *both_kinds(assignment, Records(128, 1_000_000, 1024), "cuda", Goal(0.8, 1.5)),
    trial(partial(gaussian_sum, Records(64, 8192, 8192)), "cpu", Goal(2.5, 4)),
    *both_kinds(gaussian_sum, Records(128, 8192, 8192), "cpu", Goal(1.7, 2.5)),
    trial(partial(gaussian_sum, Records(784, 8192, 8192)), "cpu", Goal(1, 1.3)),
    trial(partial(gaussian_sum, Records(50, 8009, 8009)), "cpu", Goal(2.5, 4)),
    trial(partial(gaussian_sum, Records(100, 8009, 8009)), "cpu", Goal(1.7, 2.5)),
    trial(partial(gaussian_sum, Records(300, 8009, 8009)), "cpu", Goal(1, 1.3)),
    Trial("cpu", first_gradients),
]
