"""Tries the installed package and its command. With --wheel, all must come from the wheels."""

import math
import re
import subprocess
import sys
from pathlib import Path

import inlace

package = Path(inlace.__file__).parent
assert package.is_relative_to(sys.prefix)
assert (package / "py.typed").exists() and (package / "_native.pyi").exists()

# On the CPU sin comes from SLEEF and hypot from the C library.
found = inlace.map(lambda x: inlace.math.hypot(inlace.math.sin(x), 1), [0.5], device="cpu")
assert math.isclose(found[0], math.hypot(math.sin(0.5), 1), rel_tol=1e-14)

Path("x.csv").write_text("x\n0.5\n")
printed = subprocess.check_output(
    ["inlace", "map", "--device", "cpu", "x.csv", "sin(x)"], text=True
)
assert "0.479425" in printed, printed
assert subprocess.check_output(["inlace", "--version"], text=True).split()[-1] == inlace.__version__
assert subprocess.run(["inlace", "map"], capture_output=True, check=False).returncode == 2

if "--wheel" in sys.argv:
    # Only a stand-in for the driver is at hand, but that is all that the search for NVRTC needs.
    assert any(device.id == "cuda:0" for device in inlace.devices())
    assert "cuda:0" in subprocess.check_output(["inlace", "devices"], text=True)

    loaded = set(re.findall(r"/\S+", Path("/proc/self/maps").read_text()))
    for name in ("sleef", "tbb", "fmt", "csv", "xxhash", "nvrtc", "nvrtc-builtins"):
        paths = [path for path in loaded if f"/lib{name}" in path and "malloc" not in path]
        assert paths and all(path.startswith(sys.prefix) for path in paths), (name, paths)
    assert not any("LLVM" in path for path in loaded)

    licenses = next(package.parent.glob("inlace-*.dist-info")) / "licenses"
    libraries = [re.split(r"[-.]", path.name)[0] for path in package.parent.glob("inlace.libs/*")]
    assert "libcsv" in libraries
    for name in (*libraries, "llvm-19", "nanobind"):
        assert (licenses / "bundled" / name).stat().st_size > 0
    assert any((licenses / "common-licenses").glob("LGPL*"))
