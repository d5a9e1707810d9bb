#!/bin/sh
# Runs each test program given, and fails at the end if any did. Of a program that passes, only the
# count, its figures and the reasons for its skips are shown.
#
# $EMULATOR runs programs for another CPU. With REQUIRE_ALL=1, a program that skips a test fails.
# If $TEST_TOTALS names a file, the results go there, and totals.sh decides whether the run failed.
set -u

log=$(mktemp)
trap 'rm -f "$log"' EXIT
totals=${TEST_TOTALS:-}
unset TEST_TOTALS
failed=

for program; do
    name=${program##*/test/}
    result=ok
    # shellcheck disable=SC2086
    timeout "${TEST_TIMEOUT:-300}" ${EMULATOR:-} "$program" >"$log" 2>&1 || result=FAIL
    passed=$(grep -c '^\[       OK \]' "$log")
    skipped=$(grep -c '^skipped: ' "$log")
    if [ $result = FAIL ]; then
        cat "$log"
    elif [ "$skipped" -gt 0 ] && [ "${REQUIRE_ALL:-}" = 1 ]; then
        result=FAIL
    fi
    printf '%-4s %-40s %3d passed\n' $result "$name" "$passed"
    sed -n 's/^skipped: /     &/p; s/^figure: /     /p' "$log"
    [ $result = ok ] || failed="$failed $name"
    [ -z "$totals" ] || echo "$result $passed $skipped $name" >>"$totals"
done

if [ -n "$failed" ] && [ -z "$totals" ]; then
    echo "failed:$failed"
    exit 1
fi
