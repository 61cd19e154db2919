"""What a call costs before or beside its work. These rows have a time as their goal, and no peer."""

import os
import statistics
import tempfile
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache, partial
from pathlib import Path

from limits import Work
from machine import DEVICES
from report import Setting, Trial
from rows import Goal, Row
from timing import Timed, parse_sums

FIRST_CALL = {"cuda": Goal(0.3, 0.08), "cpu": Goal(0.1, 0.02)}
AGAIN = {"cuda": Goal(20e-6, 8e-6), "cpu": Goal(2e-6, 0.3e-6)}
UNITS = {"s": 1, "µs": 1e-6}
PROCESSES = 3
CORES_PER_COMPILER = 4
TOLERANCE = 1e-11


def call_seconds(setting: Setting, device: str) -> list[float]:
    lines = setting.run("bench_costs", device, "calls").splitlines()
    return [float(number) * UNITS[unit] for *_, number, unit in map(str.split, lines)]


def small_calls(device: str, setting: Setting) -> Iterator[Row]:
    """A first call happens once in a process, so the median is over processes."""
    runs = [call_seconds(setting, device) for _ in range(PROCESSES)]
    pair_sum, next_map, again = map(statistics.median, zip(*runs, strict=True))
    integral = float(setting.run("bench_quadrature", device, "small"))

    # OpenCL has no goals of its own.
    first, goal = FIRST_CALL.get(device), AGAIN.get(device)
    row = partial(Row, device=device, role="target" if goal else "detail")
    yield row("first call of a small pair sum", seconds=pair_sum, goal=first)
    yield row("first call of a small map after it", seconds=next_map, goal=first)
    limit = setting.limit(device, Work("f32", 64, operations=1, exps=1))
    yield row("a plan for a map of 64, run again", seconds=again, goal=goal, limit=limit)
    # W0 at one point has nothing to hoist: it takes the regulator's exp too.
    limit = setting.limit(device, Work("f64", 32, operations=18, exps=3, roots=4))
    yield row("a plan for W0 at one point, run again", seconds=integral, goal=goal, limit=limit)


def large_call(setting: Setting, device: str, cache: Path) -> Timed:
    (run,) = parse_sums(setting.run("bench_quadrature", device, "large", cache=cache)).values()
    return run


@cache
def first_large_calls(setting: Setting) -> dict[str, tuple[Path, Future[Timed]]]:
    """Nearly all their time is a compiler's, so they run side by side if there are cores to spare."""
    caches = {device: Path(tempfile.mkdtemp(dir=setting.scratch)) for device in setting.devices}
    with ThreadPoolExecutor(max(len(os.sched_getaffinity(0)) // CORES_PER_COMPILER, 1)) as pool:
        return {
            device: (cache, pool.submit(large_call, setting, device, cache))
            for device, cache in caches.items()
        }


def large_calls(device: str, setting: Setting) -> Iterator[Row]:
    calls = first_large_calls(setting)
    cache, call = calls[device]
    first, cached = call.result(), large_call(setting, device, cache)
    cached.check(first, 0)
    for other in calls.keys() - {device}:
        first.check(calls[other][1].result(), TOLERANCE)
    yield Row("first call of 50,000 operations", device, first.seconds, goal=Goal(60, 10))
    yield Row("50,000 operations from the disk cache", device, cached.seconds, goal=Goal(1, 1))


def print_shapes(setting: Setting) -> None:
    print("\n| cost | device | measured |\n| --- | --- | --- |")
    for device in setting.devices:
        for line in setting.run("bench_costs", device).splitlines():
            cost, measured = line.split("\t")
            print(f"| {cost} | {device} | {measured} |", flush=True)


TRIALS = [
    Trial(device, partial(costs, device))
    for device in DEVICES
    for costs in (small_calls, large_calls)
]
