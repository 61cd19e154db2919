#!/bin/bash
# chemfiles.sh FOLDER   puts the library that reads NetCDF, XTC and TRR into FOLDER, unless it is
#                       there. Debian lacks it, so it comes from its makers' wheel on PyPI.
set -euo pipefail

folder=$1
[[ ! -e $folder/libchemfiles.so ]] || exit 0

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

echo "Fetching chemfiles from PyPI"
echo "chemfiles==0.10.4 --hash=sha256:ef8f2b9fa65885658088180bb33971d1337bc8542220c710d1f6f3c1a6d661d4" >"$work/requirements.txt"
# Debian's wheel of pip runs as it is, which spares the seconds that an environment takes.
wheels=(/usr/share/python-wheels/pip-*.whl)
pip=(python3 -m pip)
[[ ! -e ${wheels[0]} ]] || pip=(python3 "${wheels[0]}/pip")
"${pip[@]}" download --quiet --disable-pip-version-check --no-deps --only-binary :all: \
  --requirement "$work/requirements.txt" --dest "$work"
python3 -m zipfile --extract "$work"/*.whl "$work/unpacked"
install -D --mode=644 "$work"/unpacked/*.dist-info/LICENSE "$folder/LICENSE.chemfiles"
install "$work/unpacked/chemfiles/libchemfiles.so" "$folder"
