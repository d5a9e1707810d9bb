#!/bin/sh
# Usage: run.sh BUILD [PART...]
#
# Runs the benchmarks of a build directory or a GPU kit, and prints one table. The parts are
# dispatch, size, launch, start, load and peers. $ROUNDS is how many fresh processes each contender
# on the GPU gets, and $PYTHON has the peers.
set -eu

build=$1
shift
programs=$build/test/bench
scripts=$(dirname "$0")
rounds=${ROUNDS:-7}
python=${PYTHON:-python3}
export LD_LIBRARY_PATH="$build${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
umask 022

gpu=$(nvidia-smi --query-gpu=name,driver_version --format=csv,noheader --id=0 2>/dev/null) || gpu=

skip() {
    printf '%s\tskipped: %s\n' "$1" "$2"
}

python_has() {
    "$python" -c 'import importlib.util, sys; sys.exit(not importlib.util.find_spec(sys.argv[1]))' \
        "$1" 2>/dev/null
}

measure_dispatch() {
    "$programs/thread_time" "$scratch/cache"
    "$programs/shape_time" "$scratch/cache"
    "$scripts/launch_cost.sh" "$build" "$scratch/cache"
}

measure_size() {
    "$programs/size_time"
}

measure_launch() {
    for _ in $(seq "$rounds"); do
        "$programs/launch_time"
    done
}

measure_start() {
    for _ in $(seq "$rounds"); do
        "$programs/start_time" 'only creating a context' "$programs/only_a_context"
        for backend in tvm_ffi cython; do
            "$programs/start_time" "tc_dispatch, TileLang's $backend backend" \
                "$programs/first_result" "$build/newest-$backend/cache"
        done
    done
}

measure_load() {
    for abi in cubin tvm-ffi call; do
        "$programs/load_time" $abi "$rounds"
    done
}

# The launches come first, and fill the peers' caches.
measure_peers() {
    if ! python_has torch; then
        skip Peers "$python has no torch"
        return
    fi
    "$python" "$scripts/peers.py" launch
    if python_has triton; then
        "$programs/start_time" 'Python, PyTorch and Triton' \
            "$python" "$scripts/peers.py" first-result triton
    fi
}

measure() {
    case $1 in
    dispatch | size) "measure_$1" ;;
    launch | start | load | peers)
        if [ -n "$gpu" ] && [ -e "$programs/launch_time" ] && [ -e "$build/newest-cython" ]; then
            "measure_$1"
        else
            skip "On a GPU: $1" 'it needs a GPU and the kit'
        fi
        ;;
    *)
        echo "run.sh: there is no part '$1'" >&2
        exit 2
        ;;
    esac
}

[ $# -gt 0 ] || set -- dispatch size launch start load peers
echo "$(nproc) cores of $(lscpu | sed -n 's/^Model name: *//p'), $(uname -srm)"
echo "GPU and driver: ${gpu:-none}. Files on $(df --output=fstype "$scratch" | tail -n 1)."

# A failure ends the run, and what was measured before it is still shown.
trap '"$programs/table" <"$scratch/samples"; rm -rf "$scratch"' EXIT
for part; do
    measure "$part"
done >"$scratch/samples"
[ "${REQUIRE_ALL:-}" != 1 ] || ! grep -q 'skipped: ' "$scratch/samples"
