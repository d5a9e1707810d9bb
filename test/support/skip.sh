#!/bin/sh
# skip.sh REASON: says that a whole goal is skipped, which with REQUIRE_ALL=1 is a failure.
echo "skipped: $1"
[ -z "${TEST_TOTALS:-}" ] || echo "ok 0 1 goal" >>"$TEST_TOTALS"
if [ "${REQUIRE_ALL:-}" = 1 ]; then
    echo 'REQUIRE_ALL=1 allows no skip' >&2
    exit 1
fi
