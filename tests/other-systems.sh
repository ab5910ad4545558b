#!/usr/bin/env bash
# Builds and tests Gapline on another Debian release, for another architecture, or with the oldest compiler that it
# supports. Run it as root on Debian 12.
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
preset=${GAPLINE_PRESET:-dev}

usage() {
    cat >&2 <<TEXT
$0 debian13 FOLDER [CTEST OPTION...]   ./dev test in a clean clone of the last commit, with the window
$0 arm64 FOLDER [FILTER]               a cross-build, and the GoogleTest tests that match, under qemu-user with PoCL
$0 gcc11                               the command line built with GCC 11, and the test of its installation
$0 fetch debian13|arm64 FOLDER         only make the system

A system is made in FOLDER, or found there from an earlier run.
GAPLINE_PRESET chooses the build: dev (the default), or quick, which is not optimised and compiles sooner.
TEXT
    exit 2
}

# Without recommended packages, since one of them would register qemu with the kernel.
need() {
    dpkg-query -s "$@" &>/dev/null || apt-get install -y -qq --no-install-recommends "$@"
}

# inside SYSTEM COMMAND...: runs a command in the system's clone. Under chroot alone, the kernel would refuse the user
# namespace that Gapline's sandbox needs.
inside() {
    # shellcheck disable=SC2016
    unshare --mount sh -ec 'mount --bind "$0" "$0"
        for path in /proc /sys /dev; do mount --rbind $path "$0$path"; done
        cd "$0"
        pivot_root . mnt
        exec "$@"' \
        "$1" env -i -C /gapline HOME=/root PATH=/usr/sbin:/usr/bin GAPLINE_PRESET="$preset" "${@:2}"
}

fetch_debian13() {
    local system=$1
    need mmdebstrap
    if [[ ! -d $system ]]; then
        mmdebstrap --variant=minbase --dpkgopt=force-unsafe-io trixie "$system"
        cp /etc/hosts /etc/resolv.conf "$system/etc/"
        # No daemon may start in there.
        printf '#!/bin/sh\nexit 101\n' | install /dev/stdin "$system/usr/sbin/policy-rc.d"
    fi
    rm -rf "$system/gapline"
    git clone --quiet "$root" "$system/gapline"
    inside "$system" ./dev prepare
}

# The packages are unpacked, and none of their scripts is run.
unpack_arm64() {
    local system=$1 link
    local packages=(dash bash coreutils sed grep binutils libc6-dev libgcc-12-dev libsqlite3-dev libfmt-dev libcli11-dev
        libmsgpack-dev libre2-dev libutf8proc-dev libxxhash-dev libyaml-dev rapidjson-dev libdw-dev zlib1g-dev
        opencl-clhpp-headers ocl-icd-opencl-dev llvm-dev libclang-dev libclang-cpp-dev libgtest-dev pocl-opencl-icd sqlite3)
    mmdebstrap --variant=extract --arch=arm64 --include="${packages[*]}" \
        bookworm "$system"

    # qemu looks for each path in the system first, and then on this machine. So a link must not lead out of the
    # system, a program must be in the first folder of the PATH that has it here, and only one /tmp may exist.
    find "$system" -type l -lname '/*' -print0 | while read -rd '' link; do
        ln -sfnr "$system$(readlink "$link")" "$link"
    done
    cp -aln "$system/bin/." "$system/usr/bin/"
    rm -rf "${system:?}"/{dev,proc,run,sys,tmp,var}
}

fetch_arm64() {
    local system=$1
    need mmdebstrap qemu-user g++-11-aarch64-linux-gnu
    [[ -d $system ]] || unpack_arm64 "$system"
    aarch64-linux-gnu-gcc-11 -O1 -Wall -Wextra -shared -fPIC -DSYSTEM="\"$system\"" \
        -o "$system/usr/lib/qemu-exec.so" "$root/tests/support/qemu_exec.c"
}

debian13() {
    fetch_debian13 "$1"
    inside "$1" ./dev test "${@:2}"
}

arm64() {
    local system=$1 filter=${2:-*} tree=$root/build/arm64 suite status=0
    fetch_arm64 "$system"
    PKG_CONFIG_SYSROOT_DIR=$system PKG_CONFIG_LIBDIR=$system/usr/lib/aarch64-linux-gnu/pkgconfig \
        cmake -S "$root" --preset "$preset" -B "$tree" -DGAPLINE_GUI=OFF -DCMAKE_SYSTEM_NAME=Linux \
        -DCMAKE_SYSTEM_PROCESSOR=aarch64 -DCMAKE_SYSROOT="$system" -DCMAKE_FIND_ROOT_PATH_MODE_PROGRAM=NEVER \
        -DCMAKE_C_COMPILER=aarch64-linux-gnu-gcc-11 -DCMAKE_CXX_COMPILER=aarch64-linux-gnu-g++-11
    cmake --build "$tree" --target model-tests collector-tests
    for suite in model collector; do
        GAPLINE_EMULATED=1 qemu-aarch64 -L "$system" -E LD_PRELOAD=/usr/lib/qemu-exec.so \
            "$tree/tests/$suite-tests" --gtest_filter="$filter" || status=1
    done
    return $status
}

gcc11() {
    local tree=$root/build/gcc11
    need g++-11
    cmake -S "$root" --preset "$preset" -B "$tree" -DGAPLINE_GUI=OFF -DGAPLINE_TESTS=OFF \
        -DCMAKE_C_COMPILER=gcc-11 -DCMAKE_CXX_COMPILER=g++-11
    cmake --build "$tree"
    "$root/tests/install-test.sh" "$tree"
}

case ${1:-}:${2:-} in
debian13:?* | arm64:?*) "$1" "$(realpath -m "$2")" "${@:3}" ;;
gcc11:) gcc11 ;;
fetch:debian13 | fetch:arm64) "fetch_$2" "$(realpath -m "${3:?}")" ;;
*) usage ;;
esac
