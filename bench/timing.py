"""Times a peer by the same rule as timing.hpp times inlace, and reads what that file prints."""

import statistics
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

ENOUGH_SECONDS = 0.3
LONG_SECONDS = 1.5


class Timed(NamedTuple):
    seconds: float
    results: NDArray[Any]

    def error(self, reference: NDArray[Any]) -> float:
        """The largest relative one among the first results, as many as the reference has."""
        return float(np.max(abs(self.results[: len(reference)] / reference - 1)))

    def check(self, other: "Timed", tolerance: float) -> None:
        np.testing.assert_allclose(self.results, other.results, rtol=tolerance, equal_nan=False)


def timed(work: Callable[[], Any]) -> Timed:
    """The median wall time after one warm-up run, and what the last run returned."""
    results = work()
    runs: list[float] = []
    total = 0.0
    while len(runs) < (5 if total < LONG_SECONDS else 3) or total < ENOUGH_SECONDS:
        start = time.perf_counter()
        results = work()
        runs.append(time.perf_counter() - start)
        total += runs[-1]
    return Timed(statistics.median_high(runs), results)


def median_seconds(work: Callable[[], object]) -> float:
    return timed(work).seconds


def parse_sums(output: str) -> dict[tuple[str, str], Timed]:
    """By workload and variant, from the lines of print_sums()."""
    lines = (line.split() for line in output.splitlines())
    return {(w, v): Timed(float(t), np.array(sums, float)) for w, v, t, *sums in lines}
