#!/bin/sh
# Runs each test program given, and fails at the end if any did. Of a program that passes, only the
# count, its figures and the reasons for its skips are shown. $EMULATOR runs programs for another CPU.
set -u

log=$(mktemp)
trap 'rm -f "$log"' EXIT
failed=

for program; do
    name=${program##*/test/}
    # shellcheck disable=SC2086
    if timeout "${TEST_TIMEOUT:-300}" ${EMULATOR:-} "$program" >"$log" 2>&1; then
        printf 'ok   %-32s %3d passed\n' "$name" "$(grep -c '^\[       OK \]' "$log")"
        sed -n 's/^skipped: /     &/p; s/^figure: /     /p' "$log"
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
