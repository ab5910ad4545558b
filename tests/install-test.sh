#!/usr/bin/env bash
# install-test.sh BUILD: installs outside the checkout and moves the tree. With the build folder hidden, it then profiles,
# tries a fix, compares two commands, tunes a kernel and draws the window. It does the same with the contents of
# the Debian packages.
set -euo pipefail
build=$1
root=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
export XDG_CACHE_HOME=$scratch/cache

# Without Qt, the command line is still configured, and none of its build mentions Qt.
cmake -S "$root" -B server -G Ninja -DCMAKE_DISABLE_FIND_PACKAGE_Qt6=ON >configured 2>&1
grep -q 'The window needs Qt' configured
ninja -C server -t commands all >steps
grep -q -- '-o bin/gapline ' steps
if grep -E -m 1 '/qt6|libQt6' steps; then exit 1; fi

# Other tests use the build folder meanwhile, so it is hidden from this command alone.
without_build() {
    # shellcheck disable=SC2016
    unshare --map-root-user --mount sh -c 'mount -t tmpfs none "$0" && exec "$@"' "$build" "$@"
}
if ! without_build true; then
    echo 'this system allows no mount namespace, so the build folder stays in view'
    without_build() { "$@"; }
fi

cmake --install "$build" --prefix first >/dev/null
mv first 'my tools'

use() {
    local gapline=$1/bin/gapline examples=$1/lib/gapline/examples
    local program=$examples/sync_after_each
    rm -f t.gapline t.png
    without_build "$gapline" --version | grep '^gapline [0-9]'
    without_build "$gapline" profile -o t.gapline -- "$examples/leak" | grep '400 buffers never released'

    # Not every system allows a sandbox. No check here depends on which side is faster.
    without_build "$gapline" try --allow-side-effects --json --runs 1 --rule sync-after-each -- "$program" >tried
    grep '"applied": [1-9]' tried
    grep '"results": "same"' tried
    without_build "$gapline" compare --allow-side-effects --json --runs 1 --commands "'$program'" "'$program' --fixed" |
        grep '"results": "same"'
    without_build "$gapline" tune --allow-side-effects --time-limit 0.1 -- "$program" >tuned
    grep 'The replay matches' tuned
    grep 'Runs Flops' tuned

    if [[ -e $build/bin/gapline-gui ]]; then
        QT_QPA_PLATFORM=offscreen without_build "$1/bin/gapline-gui" t.gapline --screenshot t.png
        test -s t.png
    fi
}
use "$scratch/my tools"

# The manual's command gives a virtual environment the Python module, which then works traced and untraced.
/usr/bin/python3 -m venv --without-pip venv
PATH="$scratch/venv/bin:$scratch/my tools/bin:$PATH" sh -ec "$(sed -n '/^cp /,/^ /p' "$root/docs/phases.md")"
script=$'import gapline\nwith gapline.phase("from Python"): pass'
venv/bin/python -c "$script"
without_build 'my tools/bin/gapline' record -o phases.gapline -- venv/bin/python -c "$script"
sqlite3 phases.gapline 'SELECT text FROM phases JOIN names ON names.id = name_id' | grep 'from Python'

# The man page has every command and option, and completion offers them.
gapline="$scratch/my tools/bin/gapline"
# shellcheck source=resources/completion.sh
source 'my tools/share/bash-completion/completions/gapline'
offered() {
    COMP_WORDS=(gapline "$@")
    COMP_CWORD=$#
    _gapline "$gapline" || true
    echo "${COMPREPLY[*]}"
}
[[ $(offered re) == 'record report resume' && $(offered try --ru) == '--rule --runs' && $(offered compare --fail-ov) == --fail-over && $(offered export --format p) == perfetto ]]
manual=$(sed 's/\\-/-/g' 'my tools/share/man/man1/gapline.1')
for command in $(offered ''); do
    for word in $command $([[ $command == -* ]] || offered "$command" --); do
        [[ $manual == *"$word"* ]] || { echo "the man page lacks $word" && exit 1; }
    done
done

command -v dpkg-shlibdeps >/dev/null || exit 0
cpack --config "$build/CPackConfig.cmake" -B packages -D CPACK_DEBIAN_COMPRESSION_TYPE=gzip -D CPACK_STRIP_FILES=ON >/dev/null
depends=$(dpkg-deb -f packages/gapline_*.deb Depends)
[[ $depends == *libsqlite3* && $depends == *opencl* && $depends != *qt* ]]
for package in packages/*.deb; do
    dpkg-deb -x "$package" root
done
use "$scratch/root/usr"
test -s root/usr/lib/python3/dist-packages/gapline.py
if [[ -e $build/bin/gapline-gui ]]; then
    [[ $(dpkg-deb -f packages/gapline-gui_*.deb Depends) == *'gapline (= '*libqt6charts* ]]
    desktop-file-validate root/usr/share/applications/gapline.desktop
    test -s root/usr/share/mime/packages/gapline.xml -a -s root/usr/share/icons/hicolor/scalable/apps/gapline.svg
fi
