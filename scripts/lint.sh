#!/bin/bash
# lint.sh FOLDER JOBS   runs every linter, even after one has failed, with FOLDER for their files
set -euo pipefail

folder=$1
jobs=$2
venv=$folder/venv
requirements=scripts/lint-requirements.txt
folders=(bench cli examples include python scripts src tests)

sources() { find "${folders[@]}" -type f -regextype posix-extended -regex ".*\.($1)" | sort; }

status=0
run() {
  echo "== $1"
  "$@" || status=1
}

if ! cmp --silent "$requirements" "$venv/requirements.txt"; then
  /usr/bin/python3 -m venv --clear "$venv"
  "$venv/bin/pip" install --quiet --requirement "$requirements"
  cp "$requirements" "$venv/requirements.txt"
fi
PATH=$venv/bin:$PATH

# A configuration of its own lists every translation unit, whatever the main build leaves out.
cmake -B "$folder" --log-level=WARNING -DINLACE_BUILD_TESTS=ON -DINLACE_BUILD_BENCHMARKS=ON \
  -DINLACE_BUILD_PYTHON=ON -DPython_EXECUTABLE="$(realpath "$venv")/bin/python"

mapfile -t formatted < <(sources 'cpp|hpp|h|cu|cuh|cl')
mapfile -t python < <(sources 'pyi?')
mapfile -t typed < <(sources 'pyi?' | grep -Ev '(^|/)tests/')

run clang-format --dry-run --Werror "${formatted[@]}"
run ruff check --config scripts/ruff.toml --no-cache "${python[@]}"
run ruff format --config scripts/ruff.toml --no-cache --check "${python[@]}"
run mypy --config-file scripts/mypy.ini --cache-dir "$folder/mypy" "${typed[@]}"
# Version 22 passes over system headers, which halves its time. It cannot read the CUDA toolkit's,
# so .cu files are only formatted.
echo "== clang-tidy"
sed -En 's/^ *"file": "(.*\.(cpp|cxx))",?$/\1/p' "$folder/compile_commands.json" | sort -u |
  xargs -d '\n' -n 1 -P "$jobs" clang-tidy-22 -p "$folder" --config-file=.clang-tidy --quiet 2>&1 |
  sed -E '/^[0-9]+ warnings? generated\.$/d' || status=1
exit "$status"
