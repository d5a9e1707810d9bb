#!/bin/sh
# Usage: launch_cost.sh BUILD
#
# Counts the instructions, allocations and system calls of one warm call on a host kernel. Each
# figure is the difference between a long and a short run, so opening and loading cancel out.
set -eu

build=$1
short=1000
long=2000

if ! command -v valgrind >/dev/null; then
    echo 'skipped: counting instructions needs valgrind'
    exit 0
fi

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
umask 022

add_kernel() {
    "$build/tilecache" --cache "$scratch/cache" add "$build/test/bench/kernels/$1.so" \
        --name "$1" --signature "$2" >/dev/null
}

# Each counter takes the arguments of launch_loop that follow the cache, and prints a total.
under_valgrind() {
    options=$1
    shift
    # shellcheck disable=SC2086 # there are several options
    LD_LIBRARY_PATH=$build valgrind --log-file="$scratch/log" $options \
        "$build/test/bench/launch_loop" "$scratch/cache" "$@"
}

# Collection is switched on at the public call, and off again inside the kernel's call().
instructions() {
    entry=$([ "$1" = launch ] && echo tc_launch || echo tc_dispatch)
    under_valgrind "--tool=callgrind --callgrind-out-file=$scratch/profile
        --toggle-collect=$entry --toggle-collect=call" "$@"
    sed -n 's/^totals: //p' "$scratch/profile"
}

allocations() {
    under_valgrind --tool=memcheck "$@"
    sed -n 's/.*total heap usage: \([0-9,]*\) allocs.*/\1/p' "$scratch/log" | tr -d ,
}

system_calls() {
    under_valgrind '--tool=none --trace-syscalls=yes' "$@"
    grep -c '^SYSCALL' "$scratch/log"
}

# Usage: growth COUNTER ARGUMENT...
growth() {
    before=$("$@" $short)
    after=$("$@" $long)
    echo $((after - before))
}

report() {
    title=$1
    shift
    instruction_count=$(growth instructions "$@")
    allocation_count=$(growth allocations "$@")
    system_call_count=$(growth system_calls "$@")
    print_row "$title" "$3" $((instruction_count / (long - short))) \
        "$allocation_count" "$system_call_count"
}

print_row() {
    printf '%-42s %-9s %12s %12s %13s\n' "$@"
}

add_kernel three 'a: f32[m, 64], b: f32[m, 64], out c: f32[m, 64]'
add_kernel thirteen "$(printf 'x%d: f32[m, 64], ' $(seq 0 11))out y: f32[m, 64], scale: f32"

echo "$(uname -m), $(${CC:-cc} --version | head -n 1), $(valgrind --version)"
echo "Instructions are for one call, without the kernel; the other counts for $((long - short))."
echo
print_row '' strides instructions allocations 'system calls'
for strides in null explicit; do
    report 'tc_launch, 3 tensors' launch three $strides
    report 'tc_launch, 13 tensors and a float' launch thirteen $strides
done
report 'tc_dispatch hit, 3 tensors' dispatch three null
report 'tc_dispatch hit, 13 tensors and a float' dispatch thirteen null
report 'tc_dispatch miss, 3 tensors' miss three null
report 'tc_dispatch miss, 13 tensors and a float' miss thirteen null
