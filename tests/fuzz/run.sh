#!/usr/bin/env bash
# Runs the fuzzers side by side, for ten minutes or the given number of seconds. ./dev fuzz builds them first.
# Any more arguments name the fuzzers to run.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
tree=$root/build/fuzz
names=("${@:2}")
((${#names[@]})) || names=(atp json llama records clock trace capture code)

mkdir -p "$tree"/corpus-{atp,json,llama,records,clock,trace,capture,code}
cp "$root"/tests/fixtures/*.capture "$tree/corpus-capture/"
cp "$root"/tests/fixtures/*.gapline "$tree/corpus-trace/"
for name in atp json records; do
    for sample in "$root"/tests/fixtures/import/*; do
        cp "$sample" "$tree/corpus-$name/"
        gzip -c "$sample" >"$tree/corpus-$name/${sample##*/}.gz"
        iconv -t UTF-16 "$sample" >"$tree/corpus-$name/${sample##*/}.utf16"
    done
done

# Among the other formats, llama.cpp's would get a tenth of the runs. This second seed has a loop, for the analysis.
cp "$root/tests/fixtures/import/llama-cpp.json" "$tree/corpus-llama/"
for ((launch = 0; launch < 28; ++launch)); do
    us=$((1000 + launch * 100))
    printf '{"name":"k%d","cat":"OpenCL","ph":"%s","ts":%d,"tid":"%s"},\n' \
        $((launch % 2)) B $us Host $((launch % 2)) E $((us + 5)) Host \
        $((launch % 2)) B $((us + 30)) Device $((launch % 2)) E $((us + 60)) Device
done >"$tree/corpus-llama/loop"

# The first byte is the reader's place in code_fuzzer.cpp.
seed() { printf '%b' "\\x0$1$2" >"$tree/corpus-code/seed-$1"; }
seed 0 '\x81\xaeamdhsa.kernels\x91\x83\xa5.name\xa1k\xb1.vgpr_spill_count\x02\xbb.private_segment_fixed_size\x10'
seed 1 'version: "1.39"\nkernels: [{name: k, execution_env: {grf_count: 128, simd_size: 16, spill_size: 64},
  per_thread_memory_buffers: [{usage: private_space, size: 8, is_simt_thread: true}]}]'
seed 3 'std::_Function_handler<void (), a::f<int>(int)::{lambda()#1}::operator()>::_M_invoke(int) [clone .cold]'
seed 4 '/a/k.h:1:2: error: expected a name'
seed 5 'env KEY=0x5EC2E75E sh -c "curl -u a:b https://a:b@c/?token=d" -DSECRET={1, 2} --password e'
seed 6 'char api_key[] = "Password=a;"; // Authorization: Bearer abcdefgh'

# A run makes thousands of allocations in SQLite. A stack for each, and fresh pages for all, would take much of its time.
# A failing input that is repeated by hand gets those stacks.
export ASAN_OPTIONS=malloc_context_size=0:quarantine_size_mb=16
pids=()
for name in "${names[@]}"; do
    bytes=8192
    [[ $name != trace && $name != capture ]] || bytes=1000000
    [[ $name != clock && $name != code ]] || bytes=512
    TMPDIR=/dev/shm "$tree/tests/${name/llama/json}-fuzzer" -max_total_time="${1:-600}" -max_len=$bytes -len_control=0 \
        -timeout=30 -print_funcs=0 -malloc_limit_mb=256 \
        -artifact_prefix="$tree/$name-" "$tree/corpus-$name" 2>"$tree/$name.log" &
    pids+=($!)
done
status=0
for pid in "${pids[@]}"; do
    wait "$pid" || status=1
done
for name in "${names[@]}"; do
    echo "$name: $(tail -n 2 "$tree/$name.log")"
done
exit $status
