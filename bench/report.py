"""What a benchmark is given, and what it gives back."""

import importlib
import importlib.metadata
import importlib.util
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from limits import Ceilings, Limit, Work
from rows import Row

SOURCES = Path(__file__).resolve().parent
ONE_CORE = "one core"
NATIVE = ("-march=native", "-mprefer-vector-width=512")


class Missing(Exception):
    """A peer, a device or some data is absent. That leaves rows out, and is no failure."""


@dataclass(frozen=True, eq=False)
class Setting:
    programs: Path
    scratch: Path
    gpus: frozenset[str]
    """The back ends whose first device is a GPU."""
    devices: tuple[str, ...]
    """Those to be measured."""
    names: dict[str, str]
    """What each back end calls its first device."""
    ceilings: dict[str, Ceilings] = field(default_factory=dict)
    """By back end, and for ONE_CORE."""
    versions: dict[str, str] = field(default_factory=dict)
    """Of the peers used since it was last cleared."""

    def run(self, program: str, *arguments: object, cache: Path | None = None) -> str:
        """The output of one of our programs. Without a cache, it starts with an empty one."""
        cache = cache or Path(tempfile.mkdtemp(dir=self.scratch))
        variables = ("INLACE_CACHE_DIR", "CUDA_CACHE_PATH", "POCL_CACHE_DIR")
        environment = os.environ | {name: str(cache / name) for name in variables}
        command = [str(word) for word in (self.programs / program, *arguments)]
        return subprocess.check_output(command, env=environment, text=True)

    def run_cuda(self, program: str) -> str:
        """The output of a program that is only built where there is nvcc."""
        if not (self.programs / program).exists():
            raise Missing(f"{program} is not built, since CMake found no nvcc")
        return self.run(program)

    def compile(self, source: str, *flags: str, is_library: bool = False) -> Path:
        """A program of bench/ under g++ with OpenMP, for the machine at hand."""
        built = self.scratch / Path(source).stem
        common = ["g++", "-std=c++20", "-fopenmp", f"-I{SOURCES.parent / 'include'}"]
        shared = ["-shared", "-fPIC"] * is_library
        # Linking with -Ofast would make the whole process flush subnormals, NumPy included.
        subprocess.check_call(
            [*common, *shared, *flags, "-c", SOURCES / source, "-o", f"{built}.o"]
        )
        subprocess.check_call([*common, *shared, f"{built}.o", "-o", built])
        return built

    def module(self, name: str) -> Any:
        """A peer that is a Python package."""
        package = name.partition(".")[0]
        if not importlib.util.find_spec(package):
            raise Missing(f"{package} is not installed")
        stated = getattr(importlib.import_module(package), "__version__", None)
        self.versions[package] = stated or importlib.metadata.version(package)
        return importlib.import_module(name)

    def package(self) -> Any:
        """inlace's own Python package, from the same build as the programs."""
        if "inlace" not in sys.modules:
            os.environ["INLACE_CACHE_DIR"] = str(self.scratch / "python-kernels")
            sys.path.insert(0, str(self.programs.parent / "python"))
        return importlib.import_module("inlace")

    def torch_on_cuda(self) -> Any:
        torch = self.module("torch")
        if not torch.cuda.is_available():
            raise Missing("this PyTorch has no CUDA")
        return torch

    def limit(self, hardware: str, work: Work) -> Limit | None:
        return self.ceilings[hardware].limit(work) if hardware in self.ceilings else None


@dataclass(frozen=True)
class Trial:
    """Rows that fail or are left out together."""

    device: str
    measure: Callable[[Setting], Iterable[Row]]
    prepare: Callable[[Setting], object] | None = None
    """Slow work whose result is cached. All of it runs side by side, before anything is timed."""


@contextmanager
def on_one_core() -> Iterator[None]:
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)
