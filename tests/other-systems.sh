#!/usr/bin/env bash
# Builds and tests Gapline in a root of another Debian release or architecture. It needs root and debootstrap.
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
system=${2:-}

make_system() {
    [[ -x $system/usr/bin/apt-get ]] || debootstrap --variant=minbase "$@" "$system"
    cp /etc/hosts /etc/resolv.conf "$system/etc/"
    # No daemon may start in there.
    printf '#!/bin/sh\nexit 101\n' | install /dev/stdin "$system/usr/sbin/policy-rc.d"
}

# Runs a shell command in the system, which sees this checkout at its own path.
inside() {
    mkdir -p "$system$root"
    # shellcheck disable=SC2016
    unshare --mount sh -c 'for path in /proc /sys /dev "$2"; do mount --rbind "$path" "$1$path"; done
        exec chroot "$1" env -i HOME=/root PATH=/usr/sbin:/usr/bin DEBIAN_FRONTEND=noninteractive sh -ec "$3"' \
        sh "$system" "$root" "$1"
}

release() {
    make_system "$1"
    rm -rf "$system/gapline"
    git clone --quiet "$root" "$system/gapline"
    inside 'cd /gapline; ./dev run; ./dev test'
}

arm64() {
    local tree=$root/build/arm64 suite
    suite=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
    make_system --arch=arm64 "$suite"
    inside 'apt-get install -y -qq --no-install-recommends g++ symlinks libsqlite3-dev libfmt-dev libcli11-dev \
            libmsgpack-dev libre2-dev libutf8proc-dev libxxhash-dev libyaml-dev \
            rapidjson-dev libdw-dev zlib1g-dev opencl-clhpp-headers ocl-icd-opencl-dev libgtest-dev pocl-opencl-icd \
            sqlite3 locales clpeak clblast-tests python3-pyopencl openssh-client openssh-server openmpi-bin
        symlinks -rc /usr/lib >/dev/null'
    PKG_CONFIG_SYSROOT_DIR=$system PKG_CONFIG_LIBDIR=$system/usr/lib/aarch64-linux-gnu/pkgconfig \
        cmake -S "$root" --preset dev -B "$tree" -DGAPLINE_GUI=OFF -DCMAKE_SYSTEM_NAME=Linux \
        -DCMAKE_SYSTEM_PROCESSOR=aarch64 -DCMAKE_SYSROOT="$system" -DCMAKE_FIND_ROOT_PATH_MODE_PROGRAM=NEVER \
        -DCMAKE_C_COMPILER=aarch64-linux-gnu-gcc -DCMAKE_CXX_COMPILER=aarch64-linux-gnu-g++
    cmake --build "$tree" --target collector-tests
    inside "GAPLINE_EMULATED=1 '$tree/tests/collector-tests' --gtest_filter='${GTEST_FILTER:-*}'"
}

case ${1:-}:$# in
debian13:2) release trixie ;;
arm64:2) arm64 ;;
*)
    cat >&2 <<TEXT
$0 debian13 FOLDER   ./dev run and ./dev test in a clean clone of the last commit
$0 arm64 FOLDER      a cross-build, and the collector's suite under qemu-user with PoCL

The system is made in FOLDER, or found there from an earlier run.
TEXT
    exit 2
    ;;
esac
