#!/bin/sh
# Usage: abi.sh check|record LIBRARY FILE
#
# Holds the library's functions and types against those recorded in FILE, or records them.
set -eu

here=$(dirname "$0")
if [ "$(uname -m)" != x86_64 ]; then
    exec test/support/skip.sh "the ABI is recorded for x86-64"
fi
# Without it, abidiff would compare the names of the functions alone.
if ! readelf --sections "$2" | grep -q debug_info; then
    echo "$2 has no debug information; build it with -g" >&2
    exit 1
fi

describe() {
    abidw --exported-interfaces-only --headers-dir include --drop-private-types \
        --suppressions "$here/private.abignore" --no-corpus-path --no-comp-dir-path \
        --no-show-locs --no-elf-needed --type-id-style hash "$1"
}

if [ "$1" = record ]; then
    describe "$2" >"$3"
    exit 0
fi

present=$(mktemp)
trap 'rm -f "$present"' EXIT
describe "$2" | awk -F"'" -f "$here/trim_growth.awk" "$3" - >"$present"
if abidiff --no-added-syms "$3" "$present"; then
    echo "ok   abi: $(grep -c '<elf-symbol ' "$3") released functions are unchanged"
else
    echo "FAIL abi: programs built against a release would break"
    exit 1
fi
