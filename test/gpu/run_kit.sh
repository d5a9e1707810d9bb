#!/bin/sh
# Becomes `run` at the top of a GPU kit, and works from wherever the kit has been copied.
#
#     run test               the GPU tests
#     run bench              the benchmarks
#     run tilecache ARG...   the tool
set -eu

kit=$(dirname "$(realpath "$0")")
export LD_LIBRARY_PATH="$kit/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"

case ${1:-} in
test)
    exec "$kit/test/run.sh" "$kit"/test/gpu/*
    ;;
bench)
    for benchmark in "$kit"/test/bench/*; do
        "$benchmark"
    done
    ;;
tilecache)
    shift
    exec "$kit/tilecache" "$@"
    ;;
*)
    echo "usage: $0 test | bench | tilecache ARG..." >&2
    exit 2
    ;;
esac
