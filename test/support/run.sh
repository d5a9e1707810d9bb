#!/bin/sh
# Runs each test program given, and fails at the end if any did. Of a program that passes, only the
# count and the reasons for its skips are shown.
set -u

log=$(mktemp)
trap 'rm -f "$log"' EXIT
failed=

for program; do
    name=${program##*/test/}
    if timeout "${TEST_TIMEOUT:-300}" "$program" >"$log" 2>&1; then
        printf 'ok   %-32s %3d passed\n' "$name" "$(grep -c '^\[       OK \]' "$log")"
        sed -n 's/^skipped: /     &/p' "$log"
    else
        cat "$log"
        echo "FAIL $name"
        failed="$failed $name"
    fi
done

if [ -n "$failed" ]; then
    echo "failed:$failed"
    exit 1
fi
