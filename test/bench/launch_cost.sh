#!/bin/sh
# Usage: launch_cost.sh BUILD CACHE
#
# Counts the instructions of one call on a host kernel, in the cache that thread_time and shape_time
# filled. Each figure is the difference between a long and a short run, so opening and loading cancel
# out.
set -eu

build=$1
cache=$2
short=1000
long=2000
work='Instructions of a warm call'

if ! command -v valgrind >/dev/null; then
    printf '%s\t%s\n' "$work" 'skipped: counting them needs valgrind'
    exit 0
fi

# Usage: count_within FUNCTIONS PROGRAM ARGUMENT...
# Collection is switched on at those public calls, and off again inside the kernel's call().
count_within() {
    functions=$1
    program=$2
    shift 2
    valgrind --quiet --tool=callgrind --callgrind-out-file="$cache.profile" \
        --toggle-collect="$functions" --toggle-collect=call \
        "$build/test/bench/$program" "$cache" "$@" || exit
    sed -n 's/^totals: //p' "$cache.profile"
}

# Takes the arguments of launch_loop that follow the cache.
instructions() {
    case $1 in
    launch) count_within tc_launch launch_loop "$@" ;;
    operator) count_within 'tc_operator_*' launch_loop "$@" ;;
    *) count_within tc_dispatch launch_loop "$@" ;;
    esac
}

# Usage: growth COUNTER ARGUMENT...
growth() {
    before=$("$@" $short)
    after=$("$@" $long)
    echo $(((after - before) / (long - short)))
}

report() {
    title=$1
    shift
    count=$(growth instructions "$@")
    printf '%s\t%s\t%s\tinstructions\n' "$work" "$title" "$count"
}

"$build/tilecache" --cache "$cache" add "$build/test/bench/kernels/thirteen.so" --name thirteen \
    --signature "$(printf 'x%d: f32[m, 64], ' $(seq 0 11))out y: f32[m, 64], scale: f32" >/dev/null

printf '%s\t%s\n' "$work" "By callgrind, without the kernel's own; rank 2; 1,000 variants of the first"
report 'tc_launch, 3 tensors' launch matmul_f32 null
report 'tc_launch, 3 tensors with strides' launch matmul_f32 explicit
report 'tc_launch, 3 raw pointers' launch matmul_f32 pointers
report 'tc_dispatch hit, 3 tensors' dispatch matmul_f32 null
report 'tc_dispatch hit, 3 tensors with strides' dispatch matmul_f32 explicit
report 'tc_dispatch miss, 3 tensors' miss matmul_f32 null
report 'tc_dispatch miss, 3 tensors with strides' miss matmul_f32 explicit
report 'tc_launch, 13 tensors and a float' launch thirteen null
report 'tc_launch, 13 raw pointers and a float' launch thirteen pointers
report 'tc_dispatch hit, 13 tensors and a float' dispatch thirteen null
report 'The three operator calls, 3 tensors' operator matmul_f32 null

for weights in one_weight many_weights; do
    work="Instructions of tc_lookup for a new shape, with $(echo $weights | tr _ ' ')"
    for shapes in 100 1000; do
        count=$(growth count_within tc_lookup shape_time "${weights}_$shapes")
        printf '%s\t8 variants timed at %s shapes\t%s\tinstructions\n' "$work" $shapes "$count"
    done
done
