#!/bin/bash
# wheel.sh SOURCE FOLDER   builds a wheel into FOLDER, with the shared libraries that it needs
#                          and their licences. SOURCE is what pip takes: a checkout or git URL.
set -euo pipefail

# The Debian packages whose code the wheel holds, as a shared library or compiled in.
included=(libcli11-dev libcsv-dev libeigen3-dev libfmt-dev libsleef-dev libtbb-dev libxxhash-dev
  libzstd-dev llvm-19-dev nlohmann-json3-dev opencl-c-headers)

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

python3 -m venv "$work/tools"
PATH=$work/tools/bin:$PATH
pip install --quiet --no-compile auditwheel nanobind patchelf wheel
pip wheel --quiet --no-deps --wheel-dir "$work/plain" "$1"
wheel unpack --dest "$work/unpacked" "$work"/plain/*.whl >/dev/null

licenses=$(echo "$work"/unpacked/*/*.dist-info)/licenses
for package in "${included[@]}"; do
  install -D --mode=644 "/usr/share/doc/$package/copyright" "$licenses/bundled/${package%-dev}"
done
# Debian's files only refer to the long texts.
grep -ohP '/usr/share/common-licenses/[\w.-]*\w' "$licenses"/bundled/* | sort -u |
  xargs install -D --mode=644 --target-directory="$licenses/common-licenses"
cp "$work"/tools/lib/*/site-packages/nanobind-*.dist-info/licenses/LICENSE "$licenses/bundled/nanobind"

wheel pack --dest-dir "$work" "$work"/unpacked/* >/dev/null
auditwheel repair --wheel-dir "$2" "$work"/*.whl
