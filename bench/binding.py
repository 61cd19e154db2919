"""Binding energies of T4 lysozyme: the whole command beside AmberTools' MMPBSA.py."""

import json
import os
import re
import shutil
import struct
import subprocess
import time
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from report import Missing, Setting, Trial
from rows import Goal, Helped, Peer, Row
from timing import median_seconds

FRAMES = 1000
# The peer takes a second for each frame, so its time is extrapolated from two short runs.
PEER_FRAMES = (2, 12)
LIGAND = "TMP"
JIGGLE = 0.05
TOLERANCE = 0.01
AS_AMBER = ("--solvent-dielectric", "78.3", "--coulomb-constant", "332.0522", "--rgbmax", "25")
GOALS = {"cuda": Goal(500, 3000), "cpu": Goal(20, 60)}


def topology() -> Path:
    if "INLACE_T4L" not in os.environ:
        raise Missing("INLACE_T4L must name the prmtop of T4 lysozyme, with its .inpcrd beside it")
    return Path(os.environ["INLACE_T4L"]).resolve()


def record(payload: bytes) -> bytes:
    marker = struct.pack("i", len(payload))
    return marker + payload + marker


@cache
def trajectory(setting: Setting) -> Path:
    """The structure with every atom displaced at random, as DCD."""
    _, count, *lines = topology().with_suffix(".inpcrd").read_text().splitlines()
    atoms = int(count.split()[0])
    positions = np.array(" ".join(lines).split()[: 3 * atoms], float).reshape(atoms, 3)
    rng = np.random.default_rng(1)
    path = setting.scratch / "t4l.dcd"
    with path.open("wb") as file:
        file.write(record(b"CORD" + struct.pack("20i", FRAMES, 1, 1, *[0] * 16, 24)))
        file.write(record(struct.pack("i80s", 1, b"jiggled")) + record(struct.pack("i", atoms)))
        for _ in range(FRAMES):
            for axis in rng.normal(positions, JIGGLE).T:
                file.write(record(axis.astype(np.float32).tobytes()))
    return path


def inlace(setting: Setting, device: str, *options: str) -> Any:
    arguments = [topology(), trajectory(setting), "--ligand", LIGAND, "--device", device, *options]
    kernels = setting.scratch / "binding-kernels"
    return json.loads(setting.run("inlace", "binding", *arguments, "--json", cache=kernels))


@cache
def mmpbsa(setting: Setting) -> tuple[float, float, NDArray[Any]]:
    """Its seconds to start and for each frame, and vdw, coulomb and polar of the first frames."""
    if not shutil.which("MMPBSA.py") or "AMBERHOME" not in os.environ:
        raise Missing("MMPBSA.py is not on the PATH, or AMBERHOME is not set")
    folder = setting.scratch / "mmpbsa"
    folder.mkdir()
    run = partial(subprocess.check_output, cwd=folder, text=True)
    setting.versions["MMPBSA.py"] = run(["MMPBSA.py", "--version"]).split()[-1]
    run(["ante-MMPBSA.py", "-p", topology(), "-r", "receptor", "-l", "ligand", "-n", f":{LIGAND}"])
    files = ["-cp", topology(), "-rp", "receptor", "-lp", "ligand", "-y", trajectory(setting)]
    seconds = []
    for frames in PEER_FRAMES:
        (folder / "in").write_text(f"&general\n endframe={frames}, netcdf=1\n/\n&gb\n igb=5\n/\n")
        start = time.perf_counter()
        run(["MMPBSA.py", "-O", "-i", "in", *files, "-eo", "frames.csv"])
        seconds.append(time.perf_counter() - start)
    lines = (folder / "frames.csv").read_text().partition("DELTA Energy Terms")[2].splitlines()
    terms = np.loadtxt(lines[2 : 2 + PEER_FRAMES[-1]], delimiter=",", usecols=(1, 2, 3))
    each, start = np.polyfit(PEER_FRAMES, seconds, 1)
    return start, each, terms


def compare(device: str, setting: Setting) -> Iterator[Row]:
    title = f"binding energies, {FRAMES:,} frames of 2,621 atoms, the whole command"
    seconds = median_seconds(partial(inlace, setting, device))
    yield Row(f"{title}, without its peer", device, seconds, role="detail")
    start, each, theirs = mmpbsa(setting)
    ours = inlace(setting, device, *AS_AMBER, "--frames", f":{len(theirs)}")
    error = abs(np.transpose([ours[term] for term in ("vdw", "coulomb", "polar")]) - theirs).max()
    np.testing.assert_array_less(error, TOLERANCE)

    # As if MMPBSA.py.MPI shared the frames among the cores at no cost.
    cores = int(re.findall(r"(\d+) thread", setting.names["cpu"])[0])
    peer = Peer("MMPBSA.py, extrapolated", start + each * FRAMES / cores)
    rough = median_seconds(partial(inlace, setting, device, "--precision", "f32", "--fast"))
    helped = Helped("f32, `fast`", rough, peer.seconds / rough)
    yield Row(title, device, seconds, peer, GOALS[device], error=error, helped=helped)


TRIALS = [Trial(device, partial(compare, device)) for device in GOALS]
