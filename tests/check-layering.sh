#!/usr/bin/env bash
# Fails if a folder includes from one that it may not use (docs/architecture.md).
set -euo pipefail
cd "$(dirname "$0")/.."

status=0
forbid() {
    if grep -rnE "^#include [\"<]($2)" "$1"; then
        echo "$1 may not include this" >&2
        status=1
    fi
}
forbid model 'collector/|views/|app/|tests/|Q[A-Z]'
forbid collector 'views/|app/|tests/|Q[A-Z]'
forbid collector/tracer 'model/|collector/(launch|intake|ingest|symbols)/'
forbid collector/wire 'model/|collector/[^w]'
forbid views 'collector/|app/|tests/'
forbid app/cli 'views/|tests/|Q[A-Z]'
exit $status
