"""Integration to a tolerance: the integrals in integrate/cases.json."""

import json
import math
from functools import partial
from pathlib import Path

from harness import Case, CommandError, Deviation, Target


def load_cases(folder: Path) -> list[Case]:
    """Their tolerances are beyond f32."""
    entries = json.loads((folder / "cases.json").read_text())
    return [Case(entry["name"], partial(measure, entry), precisions=("f64",)) for entry in entries]


def as_arguments(entry: dict) -> list[str]:
    ranges = [f"--over={name}={low}:{high}" for name, (low, high) in entry["over"].items()]
    constants = [f"--set={name}={value}" for name, value in entry["params"].items()]
    return [entry["formula"], *ranges, *constants, f"--rtol={entry['rtol']}"]


def measure(entry: dict, target: Target) -> list[Deviation]:
    result = target.run("integrate", *as_arguments(entry), may_fail=True)
    exact = entry["exact"]
    if exact is None:
        if result["converged"]:
            raise CommandError(f"an integral that has no value converged to {result['value']}")
        return []
    if not result["converged"]:
        raise CommandError(result["reason"])
    # Section 6 of integrate/SPEC.md defines both.
    miss = abs(result["value"] - exact)
    return [
        Deviation("value", miss / abs(exact or 1), entry["rtol"]),
        Deviation("estimate", miss / (result["error"] + 4 * math.ulp(exact)), 1),
    ]
