"""Batched product rules against the same functors under nvcc, Thrust and g++."""

import os
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from report import Comparison, Setting

TITLES = {
    "W0": "W0, 65,536 points x 32 nodes",
    "W1": "W1, 65,536 points x 256 nodes",
    "W1-fine": "W1, 256 points x 4096 nodes",
    "W2": "W2, 96 points x 16,384 nodes",
}
GPU_FLOORS = {"W0": 1.5, "W1": 1.5, "W2": 1.2}
CPU_FLOOR = 4
THRUST_FLOOR = 100
TOLERANCE = 1e-11


class Timed(NamedTuple):
    seconds: float
    sums: list[float]


def parse(output: str) -> dict[tuple[str, str], Timed]:
    """By workload and variant, from the lines of print_sums()."""
    lines = (line.split() for line in output.splitlines())
    return {(w, v): Timed(float(t), [float(s) for s in sums]) for w, v, t, *sums in lines}


def distance(ours: Timed, peer: Timed) -> float:
    distances = [abs(a / b - 1) for a, b in zip(ours.sums, peer.sums, strict=True)]
    if not all(each <= TOLERANCE for each in distances):
        raise SystemExit(f"two programs' sums differ by more than {TOLERANCE}")
    return max(distances)


def row(
    title: str, device: str, ours: Timed, name: str, peer: Timed, floor: float | None
) -> Comparison:
    """The peer is the reference, so its own error shows as 0."""
    errors = (distance(ours, peer), 0.0)
    return Comparison(title, device, name, ours.seconds, peer.seconds, floor, errors)


def compare_on_cuda(setting: Setting) -> Iterator[Comparison]:
    ours = parse(setting.run("bench_quadrature", "cuda", "flows"))
    for mode, flag in (("precise", ""), ("fast", " --use_fast_math")):
        peers = parse(setting.run(f"bench_flow_kernels_{mode}"))
        for workload, title in TITLES.items():
            own = ours[workload, mode]
            peer, scheme = min((peers[workload, s], s) for s in ("two-launches", "fused"))
            floor = GPU_FLOORS.get(workload)
            yield row(f"{title}, {mode}", "cuda", own, f"nvcc{flag}, {scheme}", peer, floor)
            if thrust := peers.get((workload, "thrust")):
                yield row(f"{title}, {mode}", "cuda", own, "Thrust per point", thrust, THRUST_FLOOR)


def compare_on_cpu(setting: Setting) -> Iterator[Comparison]:
    here = Path(__file__).parent
    program = setting.scratch / "flow_loop"
    command = ["g++", "-O3", "-march=native"]
    flags = ["-std=c++20", "-fopenmp", f"-I{here.parent / 'include'}", "-o", str(program)]
    subprocess.check_call([*command, *flags, str(here / "peers" / "flow_loop.cpp")])
    peers = parse(subprocess.check_output([program], text=True))
    ours = parse(setting.run("bench_quadrature", "cpu", "flows"))
    for workload, title in TITLES.items():
        own, peer = ours[workload, "precise"], peers[workload, "loop"]
        yield row(f"{title}, precise", "cpu", own, " ".join(command), peer, CPU_FLOOR)


def compare(setting: Setting) -> Iterator[Comparison]:
    if "cuda" in setting.gpus and (setting.programs / "bench_flow_kernels_fast").exists():
        yield from compare_on_cuda(setting)
    yield from compare_on_cpu(setting)


def print_costs(setting: Setting) -> None:
    print("\n| quadrature's cost | device | measured | floor |\n| --- | --- | --- | --- |")
    program = setting.programs / "bench_quadrature"
    reference = None
    for device in ["cpu", *sorted(setting.gpus)]:
        again = float(setting.run("bench_quadrature", device, "small")) * 1e6
        floor = {"cpu": "2 µs", "cuda": "20 µs"}.get(device, "")
        print(f"| W0 at one point again, to the host | {device} | {again:.2f} µs | {floor} |")
        cache = tempfile.mkdtemp(dir=setting.scratch)
        environment = os.environ | {"INLACE_CACHE_DIR": cache, "CUDA_CACHE_PATH": f"{cache}/driver"}
        for call, floor in (("first call", "60 s"), ("from the disk cache", "1 s")):
            output = subprocess.check_output([program, device, "large"], env=environment, text=True)
            (timed,) = parse(output).values()
            reference = reference or timed
            distance(timed, reference)
            print(f"| 50,000 operations, {call} | {device} | {timed.seconds:.2f} s | {floor} |")
