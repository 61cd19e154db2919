#!/bin/bash
# wheel.sh SOURCE FOLDER   builds a wheel into FOLDER, with the shared libraries that it needs.
#                          SOURCE is what pip takes: a checkout or a git URL.
set -euo pipefail

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

python3 -m venv "$work/tools"
PATH=$work/tools/bin:$PATH
pip install --quiet --no-compile auditwheel patchelf
pip wheel --quiet --no-deps --wheel-dir "$work/plain" "$1"
auditwheel repair --wheel-dir "$2" "$work"/plain/*.whl
