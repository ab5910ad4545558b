#!/usr/bin/env bash
# Runs the fuzzers side by side, for ten minutes or the given number of seconds. ./dev fuzz builds them first.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
tree=$root/build/fuzz

pids=()
mkdir -p "$tree"/corpus-{atp,json,records,capture}
cp "$root"/tests/fixtures/*.capture "$tree/corpus-capture/"
for name in atp json records; do
    for sample in "$root"/tests/fixtures/import/*; do
        cp "$sample" "$tree/corpus-$name/"
        gzip -c "$sample" >"$tree/corpus-$name/${sample##*/}.gz"
        iconv -t UTF-16 "$sample" >"$tree/corpus-$name/${sample##*/}.utf16"
    done
done
for name in atp json records capture; do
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
