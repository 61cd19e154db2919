"""The hardware that a run measures: its devices, their ceilings, and its description."""

import json
import re
import subprocess
from collections.abc import Sequence
from pathlib import Path

from limits import Ceilings
from report import NATIVE, ONE_CORE, Missing, Setting, on_one_core

DEVICES = ("cuda", "opencl", "cpu")


def find(programs: Path, scratch: Path, wanted: Sequence[str]) -> Setting:
    listing = json.loads(subprocess.check_output([programs / "inlace", "devices", "--json"]))
    names = {
        device["id"].removesuffix(":0"): device["name"]
        for device in listing["devices"]
        if device["gpu"] or device["id"] == "cpu"
    }
    names = {device: names[device] for device in DEVICES if device in names}
    chosen = tuple(device for device in names if device in wanted)
    return Setting(programs, scratch, frozenset(names) - {"cpu"}, chosen, names)


def measure_ceilings(setting: Setting, device: str) -> None:
    if device == "cpu":
        program = str(setting.compile("ceilings/cpu.cpp", "-O3", "-ffp-contract=fast", *NATIVE))
        setting.ceilings[device] = Ceilings.parse(setting.run(program))
        with on_one_core():
            setting.ceilings[ONE_CORE] = Ceilings.parse(setting.run(program))
        return
    if setting.names[device] != setting.names.get("cuda"):
        raise Missing("a GPU's ceilings are measured through CUDA")
    known = setting.ceilings.get("cuda")
    setting.ceilings[device] = known or Ceilings.parse(setting.run_cuda("bench_ceilings"))


def first_line(*command: str) -> str:
    return subprocess.check_output(command, text=True).partition("\n")[0]


def describe(setting: Setting, device: str) -> dict[str, str]:
    models = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    facts = {"CPU": ", ".join([*models[:1], setting.names["cpu"]])}
    if device == "cpu":
        facts["compiler of the CPU's peers"] = f"g++ {first_line('g++', '-dumpfullversion')}"
        titles = {device: "ceilings of the CPU", ONE_CORE: "ceilings of one core"}
    else:
        facts["GPU"] = setting.names[device]
        titles = {device: "ceilings of the GPU"}
    measured = setting.ceilings
    return facts | {title: str(measured[key]) for key, title in titles.items() if key in measured}
