#!/bin/bash
# sanitize.sh PROGRAMS PYTHON   runs the CUDA tests in that folder under compute-sanitizer, and
# those of wide records, which are in Python
set -euo pipefail

# Left out: the jobs of billions of terms, an allocation that fails on purpose, and a count of
# allocations that the sanitizer's own would spoil.
filter='*/cuda:*/cuda_*:-*Large.*:*AFullDevice*:*NeitherCompileNorAllocate*'
export INLACE_TEST_REQUIRE=cuda
export GTEST_TOTAL_SHARDS=${SHARDS:-1}

check() {
  GTEST_SHARD_INDEX=$4 compute-sanitizer --tool "$2" --error-exitcode 1 --print-limit 5 \
    "$1/$3_test" --gtest_brief=1 --gtest_filter="$filter" 2>&1 | sed "s/^/$2 $3: /"
  return "${PIPESTATUS[0]}"
}
export -f check
export filter

for tool in memcheck racecheck; do
  for program in runtime gbis pairs spatial tolerance ir math frontend fit batch quadrature integrate; do
    for ((shard = 0; shard < GTEST_TOTAL_SHARDS; ++shard)); do echo "$tool $program $shard"; done
  done
done | xargs -L 1 -P "$(nproc)" bash -c 'check "$@"' check "$1"

for tool in memcheck racecheck; do
  PYTHONPATH=$1/../python compute-sanitizer --tool $tool --error-exitcode 1 --print-limit 5 \
    "$2" -m pytest -q python/tests/test_wide_records.py -k cuda
done
