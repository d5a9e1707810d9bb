#!/bin/sh
# totals.sh FILE: sums up what run.sh and skip.sh added to FILE, and fails if any program did.
trap 'rm -f "$1"' EXIT
awk '
    { passed += $2; skipped += $3 }
    $1 != "ok" { failures++; names = names " " $4 }
    END {
        printf "%d tests passed, %d skipped; %d programs failed%s\n", passed, skipped, failures,
            failures ? ":" names : ""
        exit failures > 0
    }' "$1"
