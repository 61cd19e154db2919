"""Times inlace beside the peers that are installed, and writes the table and the chart."""

import argparse
import datetime
import sys
import tempfile
import time
import traceback
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import batch_fits
import binding
import elementwise
import far_fields
import fixed_costs
import gbis
import genz
import genz_torchquad
import global_fit
import hoisted_rule
import linear_fit
import machine
import neighbors
import page
import pair_sums
import point_clouds
import product_rules
import python_calls
import scaling
import scipy_calls
import table
import wide_records
from report import SOURCES, Missing, Setting, Trial
from rows import Record, path_of

PARTS: dict[str, Sequence[Trial]] = {
    "pairs": pair_sums.TRIALS,
    "clouds": point_clouds.TRIALS,
    "neighbors": neighbors.TRIALS,
    "wide": wide_records.TRIALS,
    "far": far_fields.TRIALS,
    "elementwise": elementwise.TRIALS,
    "gbis": gbis.TRIALS,
    "binding": binding.TRIALS,
    "quadrature": [*product_rules.TRIALS, *hoisted_rule.TRIALS],
    "genz": [*genz.TRIALS, *genz_torchquad.TRIALS],
    "batches": batch_fits.TRIALS,
    "global": global_fit.TRIALS,
    "linear": linear_fit.TRIALS,
    "scipy": scipy_calls.TRIALS,
    "costs": fixed_costs.TRIALS,
}
# These print tables of their own, and run only when they are named.
EXTRAS: dict[str, Callable[[Setting], None]] = {
    "growth": scaling.print_growth,
    "memory": scaling.print_memory,
    "million": gbis.print_million,
    "python": python_calls.print_table,
    "shapes": fixed_costs.print_shapes,
    "sizes": far_fields.print_sizes,
}
# What a record can be of, in the order of the table.
PLACES = [
    (part, device)
    for part, trials in PARTS.items()
    for device in machine.DEVICES
    if any(trial.device == device for trial in trials)
]


class Run:
    """Goes on after a failure, and remembers that there was one."""

    def __init__(self, setting: Setting, folder: Path) -> None:
        self.setting = setting
        self.folder = folder
        self.has_failed = False
        self.ceiling_gaps: dict[str, list[str]] = {device: [] for device in setting.devices}

    @contextmanager
    def attempt(self, gaps: list[str]) -> Iterator[None]:
        try:
            yield
        except Missing as reason:
            gaps.append(str(reason))
            print(f"left out: {reason}", file=sys.stderr)
        except Exception as error:  # noqa: BLE001
            gaps.append(f"failed with {type(error).__name__}")
            traceback.print_exc()
            self.has_failed = True

    def prepare(self, places: Sequence[tuple[str, str]]) -> None:
        trials = [each for part, device in places for each in PARTS[part] if each.device == device]
        # Whatever fails here fails again in its trial, which reports it.
        with ThreadPoolExecutor() as pool:
            for prepare in {trial.prepare for trial in trials if trial.prepare}:
                pool.submit(prepare, self.setting)
        for device in dict.fromkeys(device for _, device in places):
            with self.attempt(self.ceiling_gaps[device]):
                machine.measure_ceilings(self.setting, device)
        for hardware, ceilings in self.setting.ceilings.items():
            print(f"- {hardware}: {ceilings}")

    def measure(self, part: str, device: str) -> None:
        setting = self.setting
        today = datetime.date.today().isoformat()
        record = Record(part, device, today, machine.describe(setting, device))
        record.gaps += self.ceiling_gaps[device]
        setting.versions.clear()
        for trial in (trial for trial in PARTS[part] if trial.device == device):
            with self.attempt(record.gaps):
                for row in trial.measure(setting):
                    print(table.row_text(row), flush=True)
                    record.rows.append(row)
        record.versions |= setting.versions
        record.save(self.folder)


@contextmanager
def stopwatch(what: str) -> Iterator[None]:
    start = time.perf_counter()
    yield
    print(f"{what} took {time.perf_counter() - start:.0f} s", file=sys.stderr)


def measure(run: Run, parts: Sequence[str]) -> None:
    setting = run.setting
    for device in setting.devices:
        print(f"- {device}: {setting.names[device]}")
    places = [place for place in PLACES if place[0] in parts and place[1] in setting.devices]
    if places:
        with stopwatch("preparing"):
            run.prepare(places)
        print(f"\n{table.header()}", flush=True)
    for part, device in places:
        with stopwatch(f"{part}/{device}"):
            run.measure(part, device)
    for part in (part for part in parts if part in EXTRAS):
        with run.attempt([]):
            EXTRAS[part](setting)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("programs", type=Path, help="the folder of the built programs")
    add("--only", choices=[*PARTS, *EXTRAS], action="append", help="a part; the rest are kept")
    add("--device", choices=machine.DEVICES, action="append", help="a device; the rest are kept")
    add("--results", type=Path, help="the folder of the records; bench-results beside the programs")
    add("--stored", action="store_true", help="measure nothing, and write from the records")
    add("--replace-page", action="store_true", help="write the docs even if rows are absent")
    return parser.parse_args()


def main() -> int:
    arguments = parse_arguments()
    programs = arguments.programs.resolve()
    folder = arguments.results or programs.parent / "bench-results"
    parts = arguments.only or list(PARTS)
    has_failed = False
    if not arguments.stored:
        with tempfile.TemporaryDirectory() as scratch:
            setting = machine.find(programs, Path(scratch), arguments.device or machine.DEVICES)
            if absent := set(arguments.device or ()) - set(setting.devices):
                raise SystemExit(f"this machine has no GPU for {' or '.join(sorted(absent))}")
            # An old record must not stand in for a device that is gone, or a run that is cut short.
            for part, device in PLACES:
                if part in parts and device in (arguments.device or machine.DEVICES):
                    path_of(folder, part, device).unlink(missing_ok=True)
            run = Run(setting, folder)
            measure(run, parts)
            has_failed = run.has_failed
    if any(part in PARTS for part in parts):
        records = [Record.load(folder, *place) for place in PLACES]
        print(f"\n{page.write(records, folder, SOURCES.parent, arguments.replace_page)}")
    return int(has_failed)


if __name__ == "__main__":
    sys.exit(main())
