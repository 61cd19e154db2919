"""Genz's families: inlace beside the faster of Cuba's Cuhre and Vegas, to the same true error."""

import ctypes.util
import os
import sys
from collections.abc import Iterator

from report import Comparison, Setting

FLOORS = {"cpu": 5, "cuda": 100}


def compare(setting: Setting) -> Iterator[Comparison]:
    library = os.environ.get("INLACE_CUBA") or ctypes.util.find_library("cuba")
    if not library:
        print("Cuba's rows are left out: set INLACE_CUBA to its libcuba.so", file=sys.stderr)
        return
    for line in setting.run("bench_genz", library, *sorted(setting.gpus), "cpu").splitlines():
        workload, device, peer, *numbers = line.split("\t")
        ours, theirs, our_error, their_error = map(float, numbers)
        errors = (our_error, their_error)
        yield Comparison(workload, device, peer, ours, theirs, FLOORS.get(device), errors)
