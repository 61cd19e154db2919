"""What every suite shares: calling the command, and the outcome of a case."""

import json
import math
import subprocess
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path


class CommandError(Exception):
    """The command gave no result."""


def run_json(program: Path, *arguments: str) -> dict:
    command = [str(program), *arguments, "--json"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        last_line = done.stderr.strip().rpartition("\n")[2]
        raise CommandError(f"exit status {done.returncode}: {last_line}")
    return json.loads(done.stdout)


@dataclass(frozen=True)
class Target:
    """The command on one device in one precision."""

    program: Path
    device: str
    precision: str
    fast: bool

    def __str__(self) -> str:
        return f"{self.device} {self.precision}{' fast' if self.fast else ''}"

    def run(self, *arguments: str) -> dict:
        options = ["--device", self.device, "--precision", self.precision]
        return run_json(self.program, *arguments, *options, *(["--fast"] if self.fast else []))


@dataclass(frozen=True)
class Deviation:
    quantity: str
    error: float
    tolerance: float


@dataclass(frozen=True)
class Case:
    name: str
    measure: Callable[[Target], list[Deviation]]
    skip_reason: str | None = None
    precisions: tuple[str, ...] = ("f64", "f32")


def largest_error(triples: Iterable[tuple[float | None, float, float]]) -> float:
    """Of (actual, expected, scale). The command writes a number that is not finite as null."""
    return max(
        math.inf if actual is None else abs(actual - expected) / scale
        for actual, expected, scale in triples
    )
