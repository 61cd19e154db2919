"""Least squares: NIST's reference sets in fit/cases.json, from each start, with default settings."""

import csv
import json
import math
from functools import partial
from pathlib import Path

from harness import Case, Deviation, Target, largest_error

PARAMETER_TOLERANCE = 1e-6
SD_TOLERANCE = 1e-4
RSS_TOLERANCE = 1e-6

# In three sets the residuals are at most the rounding of the printed data, and a double resolves
# them only to a share of the data. fit/SPEC.md has these compared absolutely.
LARGEST_EXACT_RSS = 1e-20
EXACT_RESIDUAL_TOLERANCE = 1e-15  # of the length of y
EXACT_SD_TOLERANCE = 1e-10  # of the parameter


def load_cases(folder: Path) -> list[Case]:
    cases = []
    for entry in json.loads((folder / "cases.json").read_text()):
        for number, start in enumerate(entry["starts"] or [{}], 1):
            name = f"{entry['name']} from start {number}" if start else entry["name"]
            run = partial(measure, folder / entry["file"], entry, start)
            cases.append(Case(name, run, precisions=("f64",)))
    return cases


def measure(path: Path, entry: dict, start: dict, target: Target) -> list[Deviation]:
    starts = [f"--start={name}={value!r}" for name, value in start.items()]
    result = target.run("fit", str(path), entry["model"], "--y", entry["y"], *starts)
    certified = entry["certified"]
    parameters = [(result["parameters"][name], b, abs(b)) for name, b in certified.items()]
    errors = [(result["sd"][name], entry["certified_sd"][name], b) for name, b in certified.items()]
    deviations = [Deviation("parameters", largest_error(parameters), PARAMETER_TOLERANCE)]

    if entry["rss"] > LARGEST_EXACT_RSS:
        sd = largest_error((actual, expected, expected) for actual, expected, _ in errors)
        rss = largest_error([(result["rss"], entry["rss"], entry["rss"])])
        deviations.append(Deviation("sd", sd, SD_TOLERANCE))
        deviations.append(Deviation("rss", rss, RSS_TOLERANCE))
    else:
        rows = csv.DictReader(path.read_text().splitlines())
        length = math.hypot(*(float(row["y"]) for row in rows))
        sd = largest_error((actual, expected, abs(b)) for actual, expected, b in errors)
        residual = abs(math.sqrt(result["rss"]) - math.sqrt(entry["rss"])) / length
        deviations.append(Deviation("exact sd", sd, EXACT_SD_TOLERANCE))
        deviations.append(Deviation("exact rss", residual, EXACT_RESIDUAL_TOLERANCE))
    return deviations
