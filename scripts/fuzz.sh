#!/bin/sh
# Builds the fuzzers against a library that is already built, and runs each for a number of seconds.
# What they learn stays in build/fuzz/corpus, and an input that fails is written to build/fuzz.
set -eu

library=$1
seconds=$2
jobs=$3
shift 3

cmake -S tests/fuzz -B build/fuzz -G Ninja -DCMAKE_CXX_COMPILER="${CLANGXX:-clang++}" \
  -DNDLOOM_LIBRARY="$library" -DNDLOOM_PARSERS="$(echo "$@" | tr ' ' ';')"
cmake --build build/fuzz
cd build/fuzz
./write_seeds corpus

status=0
printf '%s\n' "$@" | xargs -P "$jobs" -I @ sh -c "./@_fuzzer corpus/@ -max_total_time=$seconds \
  -max_len=8192 -timeout=20 -malloc_limit_mb=64 -artifact_prefix=@- 2>@.log" || status=1
for parser in "$@"; do
  echo "$parser: $(tail -n 1 "$parser.log")"
done
exit $status
