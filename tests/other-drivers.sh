#!/usr/bin/env bash
# Checks the collector beyond Debian's PoCL. Run ./dev test first.
# conda-forge has the drivers (pocl-cpu, intel-opencl-rt), NVIDIA's loader (cuda-opencl) and older versions of sqlite.
# Debian has rusticl (mesa-opencl-icd), piglit and clblast-tests. PyPI has the wheel of pyopencl.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
tree=$root/build/${GAPLINE_PRESET:-dev}

suite() {
    ctest --test-dir "$tree" -L collector -j "$(nproc)" --output-on-failure --timeout 300 --no-tests=error "$@"
}

verdict() {
    local output status=0
    output=$("$@" 2>/dev/null) || status=$?
    echo "status $status: $(grep -E '^PIGLIT:|test\(s\) (passed|failed)' <<<"$output" | tr '\n' ' ')"
}

# compare_verdicts "GAPLINE ARG..." TEST...
compare_verdicts() {
    local test bare changed arguments passing=0 different=0
    read -ra arguments <<<"$1"
    scratch=$(mktemp -d)
    trap 'rm -rf "$scratch"' EXIT
    cd "$scratch"
    for test in "${@:2}"; do
        bare=$(verdict "$test")
        changed=$(verdict "$tree/bin/gapline" "${arguments[@]}" -- "$test")
        [[ $bare != 'status 0'* || $bare == *'{"result": "skip" }'* ]] || ((++passing))
        if [[ $bare != "$changed" ]]; then
            ((++different))
            printf '%s\n  bare:    %s\n  Gapline: %s\n' "${test##*/}" "$bare" "$changed"
        fi
    done
    echo "$(($# - 1)) tests, of which $passing pass bare; $different differ under gapline $1"
    ((passing > 0 && different == 0))
}

guards() {
    local remedy status=0 all=drop-wait,add-flush,keep-program,keep-kernel,cache-builds,pool-buffers,skip-upload,stage-write,optimise-builds,fill-upload,borrow-queue
    for remedy in ${all//,/ } $all; do
        (compare_verdicts "try --everywhere $remedy" "$@") || status=1
    done
    return $status
}

case ${1:-}:${2:-} in
driver:?*) OCL_ICD_VENDORS=$2/etc/OpenCL/vendors/ LD_LIBRARY_PATH=$2/lib suite "${@:3}" ;;
rusticl:?*)
    mkdir -p "$tree/rusticl"
    echo "$2" >"$tree/rusticl/rusticl.icd"
    OCL_ICD_VENDORS=$tree/rusticl/ RUSTICL_ENABLE=llvmpipe LP_CL=1 suite "${@:3}"
    ;;
sqlite:?*) PATH=$2:$PATH ctest --test-dir "$tree" -R PlainSqlite --output-on-failure ;;
loader:?*) LD_LIBRARY_PATH=$2 suite "${@:3}" ;;
python:?*) GAPLINE_TEST_PYTHON=$2 ctest --test-dir "$tree" -R PyOpenCl --output-on-failure ;;
piglit:?*) compare_verdicts 'record --force -o t.gapline' "$2"/cl-api-* ;;
guards:?*) guards "${@:2}" ;;
*)
    cat >&2 <<TEXT
$0 driver PREFIX   the collector's suite on the driver that is installed under that prefix
$0 rusticl LIBRARY the same on Mesa's rusticl with llvmpipe
$0 loader FOLDER   the same through the libOpenCL.so.1 in that folder
$0 sqlite FOLDER   the views, read by the sqlite3 in that folder
$0 python PYTHON   the PyOpenCL test with that interpreter's own package, such as a wheel
$0 piglit FOLDER   the verdicts of the folder's cl-api-* tests, bare and traced
$0 guards TEST...  the verdicts of piglit's or CLBlast's tests, bare and with each remedy at every site

The first three pass further options to ctest, such as -R to choose tests.
TEXT
    exit 2
    ;;
esac
