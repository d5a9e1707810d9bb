#!/bin/sh
# Usage: write_cache.sh PYTHON PACKAGES TOOL CUTLASS_HEADERS OUTPUT
#
# Runs write_cache.py with the producers in PACKAGES, and tells each that it compiles for Hopper.
set -eu

here=$(dirname "$(realpath "$0")")
python=$(realpath --no-symlinks "$1")
packages=$(realpath "$2")
tool=$(realpath "$3")
headers=$(realpath "$4")
output=$(realpath -m "$5")
work=$output/work

rm -rf "$output"
mkdir -p "$work"
cd "$work"

export PATH="$packages/bin:$CUDA_HOME/bin:$PATH"
export PYTHONPATH="$packages:$packages/nvidia_cutlass_dsl/dsl_packages:$here/../../readers/producers"
export TMPDIR="$work" MAKEFLAGS=
export CUTE_DSL_ARCH=sm_90a QUACK_ARCH=90 QUACK_CACHE_DIR="$work/quack"
export FLASH_ATTENTION_ARCH=sm_90 FLASH_ATTENTION_NUM_SMS=132
export FLASH_ATTENTION_CUTE_DSL_CACHE_ENABLED=1 FLASH_ATTENTION_CUTE_DSL_CACHE_DIR="$work/attention"
export FLASHINFER_CUDA_ARCH_LIST=9.0a FLASHINFER_WORKSPACE_BASE="$work/flashinfer"

# TVM compiles its CUDA source only if it can load a driver.
ln -s "$CUDA_HOME/lib64/stubs/libcuda.so" libcuda.so.1
export TVM_CUDA_COMPILE_MODE=nvcc LD_LIBRARY_PATH="$work${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"

umask 022
if ! "$python" -B "$here/write_cache.py" "$tool" "$headers" "$output" >"$output/log" 2>&1; then
    cat "$output/log"
    exit 1
fi

# The benchmark calls the same code through the real runtimes.
mkdir "$output/runtimes"
cp "$packages/tvm_ffi/lib/libtvm_ffi.so" "$packages/tvm/lib/libtvm_runtime.so" \
    "$packages/tvm/lib/libtvm_runtime_cuda.so" "$output/runtimes"
