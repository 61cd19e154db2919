#!/usr/bin/env python3
"""Runs the reference cases through the command, on each back end and in both precisions."""

import argparse
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import fit_cases
import gbis_cases
import integrate_cases
from harness import Case, CommandError, Deviation, Target, run_json

# Each reads the folder of its name under CASES.
SUITES = {
    "fit": fit_cases.load_cases,
    "gbis": gbis_cases.load_cases,
    "integrate": integrate_cases.load_cases,
}
PRECISIONS = ("f64", "f32")


@dataclass(frozen=True)
class Outcome:
    case: str
    verdict: str
    detail: str = ""
    deviations: list[Deviation] = field(default_factory=list)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="the inlace command")
    parser.add_argument("cases", type=Path, help="the folder that holds gbis/cases.json")
    parser.add_argument("--suite", action="append", choices=SUITES, help="default: all")
    parser.add_argument("--device", action="append", help="default: one of each back end")
    parser.add_argument("--precision", action="append", choices=PRECISIONS, help="default: both")
    parser.add_argument("--fast", action="store_true", help="pass --fast to the command")
    parser.add_argument("--jobs", type=int, default=1, help="how many cases run at once")
    return parser.parse_args()


def choose_devices(listed: list[dict]) -> list[str]:
    """One device of each back end, a GPU if it has one."""
    chosen = {}
    for device in sorted(listed, key=lambda device: not device["gpu"]):
        chosen.setdefault(device["id"].partition(":")[0], device["id"])
    return list(chosen.values())


def run_case(target: Target, case: Case) -> Outcome:
    if case.skip_reason:
        return Outcome(case.name, "skipped", case.skip_reason)
    try:
        deviations = case.measure(target)
    except CommandError as error:
        return Outcome(case.name, "failed", str(error))
    misses = [
        f"{miss.quantity} is off by {miss.error:.1e}, over {miss.tolerance:.0e}"
        for miss in deviations
        if not miss.error <= miss.tolerance
    ]
    return Outcome(case.name, "failed" if misses else "passed", "; ".join(misses), deviations)


def print_worst(outcomes: list[Outcome]) -> None:
    measured = [(each, outcome.case) for outcome in outcomes for each in outcome.deviations]
    for quantity in dict.fromkeys(each.quantity for each, _ in measured):
        worst, case = max(
            (pair for pair in measured if pair[0].quantity == quantity),
            key=lambda pair: pair[0].error / pair[0].tolerance,
        )
        print(f"  worst {quantity:<10} {worst.error:.1e} of {worst.tolerance:.0e}  ({case})")


def run_suite(suite: str, cases: list[Case], target: Target, jobs: int) -> Counter:
    start = time.monotonic()
    with ThreadPoolExecutor(jobs) as pool:
        outcomes = list(pool.map(partial(run_case, target), cases))
    print(f"{suite} on {target}: {len(cases)} cases in {time.monotonic() - start:.0f} s")
    for outcome in outcomes:
        if outcome.verdict != "passed":
            print(f"  {outcome.verdict} {outcome.case}: {outcome.detail}")
    print_worst(outcomes)
    sys.stdout.flush()
    return Counter(outcome.verdict for outcome in outcomes)


def run_all(arguments: argparse.Namespace) -> Counter:
    suites = {name: SUITES[name](arguments.cases / name) for name in arguments.suite or SUITES}
    program = arguments.program.resolve()
    listed = run_json(program, "devices")["devices"]
    without_double = {device["id"] for device in listed if not device["double"]}
    counts = Counter()
    for device in arguments.device or choose_devices(listed):
        for precision in arguments.precision or PRECISIONS:
            target = Target(program, device, precision, arguments.fast)
            for suite, every_case in suites.items():
                cases = [case for case in every_case if precision in case.precisions]
                if not cases:
                    continue
                if precision == "f64" and device in without_double:
                    print(f"{suite} on {target}: skipped, since the device has no f64")
                    counts["skipped"] += len(cases)
                else:
                    counts += run_suite(suite, cases, target, arguments.jobs)
    return counts


def main() -> int:
    counts = Counter()
    try:
        counts = run_all(parse_arguments())
    except (OSError, CommandError) as error:
        print(f"no case ran: {error}", file=sys.stderr)
    print(f"{counts['passed']} passed, {counts['failed']} failed, {counts['skipped']} skipped")
    return 0 if counts["passed"] > 0 and counts["failed"] == 0 else 1


if __name__ == "__main__":
    sys.exit(main())
