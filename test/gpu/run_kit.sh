#!/bin/sh
# Becomes `run` at the top of a GPU kit, and works from wherever the kit has been copied.
#
#     run test               the GPU tests
#     run memcheck           the same under compute-sanitizer, which must be on the PATH
#     run bench [PART...]    the benchmarks, or the parts that test/bench/run.sh names
#     run tilecache ARG...   the tool
set -eu

kit=$(dirname "$(realpath "$0")")
export LD_LIBRARY_PATH="$kit/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"

case ${1:-} in
test)
    cd "$kit"
    exec "$kit/test/run.sh" "$kit"/test/gpu/*
    ;;
memcheck)
    # Tests provoke failures of driver calls on purpose; a bad access is what must never happen.
    # Its tracking of children corrupts the heap of a program that starts one while exiting.
    export EMULATOR='compute-sanitizer --tool memcheck --report-api-errors no --error-exitcode 1
        --target-processes application-only'
    exec "$kit/run" test
    ;;
bench)
    shift
    if [ -e "$kit/test/bench/run.sh" ]; then
        "$kit/test/bench/run.sh" "$kit" "$@"
    fi
    # These print tables of their own.
    for benchmark in "$kit/test/bench/sequence_time" "$kit/test/bench/tuning" \
        "$kit/test/bench/ffi_time"; do
        if [ $# -eq 0 ] && [ -e "$benchmark" ]; then
            echo
            "$benchmark"
        fi
    done
    ;;
tilecache)
    shift
    exec "$kit/tilecache" "$@"
    ;;
*)
    echo "usage: $0 test | memcheck | bench [PART...] | tilecache ARG..." >&2
    exit 2
    ;;
esac
