#!/bin/sh
# Becomes `run` at the top of a GPU kit, and works from wherever the kit has been copied.
#
#     run test               the GPU tests
#     run bench              the cost of a launch
#     run tilecache ARG...   the tool
set -eu

kit=$(dirname "$(realpath "$0")")
export LD_LIBRARY_PATH="$kit/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"

case ${1:-} in
test)
    exec "$kit/test/run.sh" "$kit"/test/gpu/*
    ;;
bench)
    "$kit/test/bench/launch_time"
    exec "$kit/test/bench/sequence_time"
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
