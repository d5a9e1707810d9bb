#!/bin/sh
# Usage: save_tilelang_fixture.sh WRITTEN FIXTURE
#
# Copies what write_tilelang_cache.sh wrote, less the libraries. The host sources of tvm_ffi are
# long, so of its entries, and of nvrtc's, only those are kept that each show the reader something
# different.
set -eu

fixture=$2
kept='affine|ragged|strided_planes|extremes|global_scratch'

mkdir "$fixture"
cp -R "$1/cache" "$1/kernels.txt" "$fixture"
find "$fixture" \( -name '*.so' -o -name '*.cubin' \) -delete
find "$fixture" -type d -name cuda-binaries -prune -exec rm -r {} +

case $fixture in
*/nvrtc)
    kept='ragged|strided_copy|gemm_dynamic|dependent_launch|l2_window|cluster_ranks|grid_sync'
    find "$fixture" -name host_kernel.cu -delete
    ;;
esac
case $fixture in
*-tvm_ffi | */nvrtc)
    grep -E -x "$kept" "$1/kernels.txt" >"$fixture/kernels.txt"
    grep -E -r -L --include=device_kernel.cu " ($kept)_kernel\(" "$fixture" |
        while read -r source; do rm -r "${source%/*}"; done
    ;;
esac
find "$fixture" -type d -empty -delete
