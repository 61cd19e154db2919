"""Times inlace beside the peers that are installed, and prints Markdown tables."""

import argparse
import importlib.util
import json
import tempfile
from dataclasses import replace
from pathlib import Path

import batch_fits
import gbis
import genz
import linear_fit
import pair_sums
import product_rules
import python_calls
from report import Comparison, Setting

COMPARISONS = {
    "batches": batch_fits.compare,
    "pairs": pair_sums.compare,
    "gbis": gbis.compare,
    "genz": genz.compare,
    "quadrature": product_rules.compare,
    "linear": linear_fit.compare,
}
OPTIONAL_PEERS = ("openmm", "pykeops", "torch")


def find_gpus(setting: Setting) -> Setting:
    devices = json.loads(setting.run("inlace", "devices", "--json"))["devices"]
    for device in devices:
        print(f"- {device['id']}: {device['name']}")
    for peer in OPTIONAL_PEERS:
        if not importlib.util.find_spec(peer):
            print(f"- {peer} is not installed, so its rows are left out")
    gpus = frozenset(device["id"].split(":")[0] for device in devices if device["gpu"])
    return replace(setting, gpus=gpus)


def print_costs(setting: Setting) -> None:
    print("\n| cost | device | measured |\n| --- | --- | --- |")
    for device in [*sorted(setting.gpus), "cpu"]:
        for line in setting.run("bench_costs", device).splitlines():
            cost, measured = line.split("\t")
            print(f"| {cost} | {device} | {measured} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=Path, help="the folder of the built programs")
    parser.add_argument(
        "--only", choices=[*COMPARISONS, "million", "costs", "python"], action="append"
    )
    arguments = parser.parse_args()
    parts = arguments.only or [*COMPARISONS, "million", "costs", "python"]

    with tempfile.TemporaryDirectory() as scratch:
        setting = find_gpus(Setting(arguments.programs, Path(scratch)))
        for name, compare in COMPARISONS.items():
            if name in parts:
                print(f"\n{Comparison.HEADER}")
                for comparison in compare(setting):
                    print(comparison, flush=True)
        if "million" in parts:
            gbis.print_million(setting)
        if "quadrature" in parts:
            product_rules.print_costs(setting)
        if "costs" in parts:
            print_costs(setting)
        if "python" in parts:
            python_calls.print_table(setting)


if __name__ == "__main__":
    main()
