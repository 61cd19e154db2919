"""Runs libFuzzer on each parser: the same few inputs every time, or a search for some seconds."""

import argparse
import os
import re
import resource
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from seeds import SEEDS, dictionary

SHORT_RUNS = 10_000
# Neither the clock nor an address in a comparison may steer the short run.
REPEATABLE = ["-seed=1", "-reload=0", "-purge_allocator_interval=-1", "-use_cmp=0"]
# An input of a few KiB that needs more time or memory than this is a finding.
LIMITS = ["-max_len=4096", "-timeout=20", "-malloc_limit_mb=64", "-rss_limit_mb=1024"]
# Sanitizers make stack frames several times larger.
STACK_BYTES = 64 << 20


def fuzz(program: Path, target: str, seconds: int) -> bool:
    """A search keeps its corpus for the next one. The short run starts from the seeds alone."""
    folder = program.parent / ("search" if seconds else "short") / target
    if not seconds:
        shutil.rmtree(folder, ignore_errors=True)
    (folder / "corpus").mkdir(parents=True, exist_ok=True)
    for k, seed in enumerate(SEEDS[target]):
        (folder / f"corpus/seed{k}").write_bytes(seed)
    (folder / "words").write_text(dictionary(target))

    short = [f"-runs={SHORT_RUNS}", *REPEATABLE]
    length = [f"-max_total_time={seconds}"] if seconds else short
    run = subprocess.run(
        [program, "corpus", "-dict=words", *LIMITS, *length],
        cwd=folder,
        env=os.environ | {"INLACE_FUZZ_TARGET": target, "UBSAN_OPTIONS": "print_stacktrace=1"},
        stderr=subprocess.PIPE,
        errors="replace",
        check=False,
    )
    if done := re.search(r"#(\d+)\s+DONE\s+cov: (\d+)", run.stderr):
        print(f"{target}: {done[1]} inputs reached {done[2]} edges", flush=True)
    if run.returncode != 0:
        print(re.split(r"\n#\d+\t.*", run.stderr)[-1])
        print(f"{target} FAILED. To repeat it, in {folder}:")
        print(f"  INLACE_FUZZ_TARGET={target} {program} FILE", flush=True)
    return run.returncode == 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("--seconds", type=int, default=0, help="of search, for each parser")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--parser", choices=SEEDS, action="append")
    arguments = parser.parse_args()
    program = arguments.program.resolve()
    _, hard_limit = resource.getrlimit(resource.RLIMIT_STACK)
    resource.setrlimit(resource.RLIMIT_STACK, (STACK_BYTES, hard_limit))
    with ThreadPoolExecutor(arguments.jobs) as pool:
        targets = arguments.parser or SEEDS
        passed = list(pool.map(lambda target: fuzz(program, target, arguments.seconds), targets))
    sys.exit(not all(passed))


if __name__ == "__main__":
    main()
