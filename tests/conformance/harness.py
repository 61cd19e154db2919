"""What every suite shares: calling the command, and the outcome of a case."""

import json
import math
import subprocess
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path


class CommandError(Exception):
    """The command gave no result."""


def run_json(program: Path, *arguments: str, may_fail: bool = False) -> dict:
    """With `may_fail`, exit status 1 is allowed, if the result says that it has not converged."""
    command = [str(program), *arguments, "--json"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if may_fail and done.returncode in (0, 1):
        result = json.loads(done.stdout)
        if result["converged"] == (done.returncode == 0):
            return result
        raise CommandError(f"exit status {done.returncode} contradicts the result")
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

    def run(self, *arguments: str, may_fail: bool = False) -> dict:
        options = ["--device", self.device, "--precision", self.precision]
        options += ["--fast"] if self.fast else []
        return run_json(self.program, *arguments, *options, may_fail=may_fail)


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
