#!/bin/sh
# fill_cache.sh CACHE [TILELANG_CACHE]
# Files the kernels of the adapters' tests. With a cache that TileLang wrote for Hopper, it also
# files them for that GPU, which needs nvcc, and some of TileLang's own.
set -eu

export TILECACHE_DIR="$1"
tilelang=${2:-}
source=$(dirname "$0")/kernels.c
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# add MACRO NAME SIGNATURE
add() {
    [ -e "$scratch/$1.so" ] || ${CC:-cc} -shared -fPIC "-D$1" "$source" -o "$scratch/$1.so"
    tilecache add "$scratch/$1.so" --name "$2" --signature "$3" --append
    if [ -n "$tilelang" ]; then
        [ -e "$scratch/$1.cu.so" ] ||
            nvcc -x cu -arch=sm_90 -shared -Xcompiler -fPIC "-D$1" "$source" -o "$scratch/$1.cu.so"
        tilecache add "$scratch/$1.cu.so" --name "$2" --signature "$3" --append
    fi
}

# import NAME REFINEMENT
import() {
    id=$(tilecache --cache "$tilelang" ls "$1" --json | sed -n 's/.*"id": *"\([0-9a-f]*\)".*/\1/p')
    tilecache import "$tilelang" --select "$id" --name "$1" --refine "$2"
}

add SCALE scale 'x: f32[n], out y: f32[n], alpha: f32'
add SCALE 'odd "name\ é' 'x: f32[n], out y: f32[n], alpha: f32'
add SCALE fixed 'x: f32[4], out y: f32[4], alpha: f32, n: i32 where n == 4'
add SCALE fixed 'x: f32[6], out y: f32[6], alpha: f32, n: i32 where n == 6'
add SCALE unmarked 'x: f32[n], y: f32[n], alpha: f32'
add SPREAD spread 'zeroed out sums: f32[m], x: f32[m, k], step: i32,
    out counts: i32[ceildiv(m, step)], workspace scratch: f32[m, k]'
add ACCUMULATE accumulate 'inout total: f32[n], x: f32[n], optional bias: f32[n]'
add DIFFERENCES differences 'starts: i32[b + 1], out lengths: i32[b]'
add REPEAT repeat 'x: f32[1], out y: f32[n]'

if [ -n "$tilelang" ]; then
    import gemm_dynamic 'out C'
    import global_scratch 'out Y'
    import split_k 'zeroed out C'
fi
