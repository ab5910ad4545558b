#!/usr/bin/env bash
# Runs the fuzzers side by side, for ten minutes or the given number of seconds. ./dev fuzz builds them first.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
tree=$root/build/fuzz

pids=()
for name in atp json records; do
    mkdir -p "$tree/corpus-$name"
    for sample in "$root"/tests/fixtures/import/*; do
        cp "$sample" "$tree/corpus-$name/"
        gzip -c "$sample" >"$tree/corpus-$name/${sample##*/}.gz"
        iconv -t UTF-16 "$sample" >"$tree/corpus-$name/${sample##*/}.utf16"
    done
    TMPDIR=/dev/shm "$tree/tests/$name-fuzzer" -max_total_time="${1:-600}" -max_len=8192 -timeout=10 \
        -artifact_prefix="$tree/$name-" "$tree/corpus-$name" 2>"$tree/$name.log" &
    pids+=($!)
done
status=0
for pid in "${pids[@]}"; do
    wait "$pid" || status=1
done
tail -n 2 "$tree"/*.log
exit $status
