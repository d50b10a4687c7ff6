#!/usr/bin/env bash
# Usage: tests/fuzz/campaign.sh [TARGET...]
#
# Runs each target, by default all of them, under libFuzzer, ASan and UBSan. It needs clang.
# DURATION is the seconds for each and JOBS how many run at once. Corpora, logs and findings
# stay in $BUILD/campaign, so that a later campaign goes on from this one.
set -euo pipefail
cd "$(dirname "$0")/../.."

export BUILD=${BUILD:-build-fuzz} DURATION=${DURATION:-180}
# Up to clang 16, the leak check may crash on the thread-local storage of a library loaded late.
export ASAN_OPTIONS=intercept_tls_get_addr=0:${ASAN_OPTIONS:-}
jobs=${JOBS:-$(getconf _NPROCESSORS_ONLN)}

build() {
  local sanitize="-fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all"
  CC=clang cmake -S . -B "$BUILD" -DCMAKE_BUILD_TYPE=None -DFLAME_BUILD_TESTS=ON \
    -DCMAKE_C_FLAGS="-O1 -gline-tables-only $sanitize"
  cmake --build "$BUILD" --parallel "$jobs" --target flame_fuzz flame
}

# The runtimes' readers need a real process, whose memory they are given with damage.
run_runtime() {
  local folder=$BUILD/campaign/$1 outcome=passed
  mkdir -p "$folder"
  SECONDS=0
  FLAME_BUILD=$(realpath "$BUILD") FLAME_GARBLE_SECONDS=$DURATION nice /usr/bin/python3 -B -m pytest \
    -qs -p no:cacheprovider "tests/native/test_garbled.py::test_damaged_memory_does_no_harm[$1]" \
    >"$folder/log" || outcome="FAILED: see $folder/log"
  printf '%-13s %4d s %9s runs  %s\n' "$1" "$SECONDS" \
    "$(sed -n 's/ recordings$//p' "$folder/log")" "$outcome"
  [[ $outcome == passed ]]
}

run_target() {
  case $1 in python | node | java) run_runtime "$1"; return ;; esac
  local folder=$BUILD/campaign/$1 outcome=passed
  mkdir -p "$folder/corpus"
  "$BUILD/bin/flame_fuzz" "--$1" --seeds "$folder/corpus" || return 1
  SECONDS=0
  nice "$BUILD/bin/flame_fuzz" "--$1" "$folder/corpus" -max_total_time="$DURATION" -max_len=8192 \
    -timeout=20 -malloc_limit_mb=64 -print_final_stats=1 -artifact_prefix="$folder/" \
    -entropic=0 -len_control=100 -dict=tests/fuzz/edges.dict 2>"$folder/log" ||
    outcome="FAILED: see $folder/log"
  printf '%-13s %4d s %9s runs  %s\n' "$1" "$SECONDS" \
    "$(sed -n 's/^stat::number_of_executed_units: //p' "$folder/log")" "$outcome"
  [[ $outcome == passed ]]
}
export -f run_runtime run_target

build >&2
(($#)) || mapfile -t all < <("$BUILD/bin/flame_fuzz" && printf '%s\n' python node java)
# shellcheck disable=SC2016
printf '%s\n' "${all[@]}" "$@" | xargs -n 1 -P "$jobs" bash -c 'run_target "$1"' -
