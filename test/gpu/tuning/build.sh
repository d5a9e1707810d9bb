#!/bin/sh
# Usage: build.sh TOOL SPEC [OPTION]...
#
# Builds a spec's candidates for Hopper. Unlike the tuner, it fails if any of them does not build.
set -eu

tool=$1
spec=$2
shift 2

if summary=$("$tool" tune "$spec" --only build --target sm_90a "$@") &&
    [ -z "${summary##*, 0 failed.}" ]; then
    echo "ok   $spec"
else
    printf '%s\nFAIL %s\n' "$summary" "$spec"
    exit 1
fi
