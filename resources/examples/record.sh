#!/usr/bin/env bash
# record.sh BUILD [EXAMPLE...]: records the traces that the window shows where a driver does not have an example's fault.
# A trace is replaced only if it shows its fault. It keeps no path, host name or device id of this machine.
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
root=$(cd "$here/../.." && pwd)
tree=$1
shift
(($#)) || set -- missing_flush sync_after_each leak create_kernel zeroing
declare -A rules=([missing_flush]=missing-flush [sync_after_each]=sync-after-each [leak]=leak
    [create_kernel]=create-kernel-in-loop [zeroing]=slowed-by-predecessor)

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
neutral() {
    local quote=\'
    echo "replace(replace($1, '${tree//$quote/$quote$quote}', '/opt/gapline'), '${root//$quote/$quote$quote}', '/usr/src/gapline')"
}

status=0
for name in "$@"; do
    trace=$scratch/$name.gapline
    driver=()
    # No driver at hand holds commands back until a flush.
    [[ $name != missing_flush ]] || driver=(OCL_ICD_VENDORS="$tree/tests/fake-vendors/" GAPLINE_FAKE=lazy)
    env "${driver[@]}" "$tree/bin/gapline" record -o "$trace" -- "$tree/lib/gapline/examples/$name" >/dev/null
    if [[ $("$tree/bin/gapline" export --format csv --table findings -o - "$trace") != *$'\n'"${rules[$name]},problem,"* ]]; then
        echo "$name does not show ${rules[$name]} on this device, so its saved trace is kept" >&2
        status=1
        continue
    fi
    sqlite3 "$trace" "UPDATE names SET text = $(neutral text); UPDATE meta SET value = $(neutral value);
        UPDATE processes SET command_line = $(neutral command_line); UPDATE hosts SET name = 'gpu-host';
        UPDATE host_lines SET file = $(neutral file); UPDATE devices SET identity = 'index:' || id; VACUUM"
    mv "$trace" "$here/"
done
exit $status
