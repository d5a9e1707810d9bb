#!/bin/sh
# Usage: write_tilelang_cache.sh PYTHON PACKAGES OUTPUT [OPTION]...
#
# Runs write_tilelang_cache.py with the TileLang release that is installed in PACKAGES. OUTPUT gets
# the cache, kernels.txt that names what is in it, and a log that is shown only on failure.
set -eu

writer=$(realpath "${0%.sh}.py")
python=$(realpath --no-symlinks "$1")
packages=$(realpath "$2")
output=$(realpath -m "$3")
shift 3

rm -rf "$output"
mkdir -p "$output/temporary"
trap 'rm -rf "$output/temporary"' EXIT

# Releases before 0.1.8 link against CUDA 12 and the driver, for which the toolkit's stub will do.
libraries=$packages/nvidia/cuda_nvrtc/lib:$packages/nvidia/cuda_runtime/lib
if [ -n "${CUDA_HOME:-}" ]; then
    ln -s "$CUDA_HOME/lib64/stubs/libcuda.so" "$output/temporary/libcuda.so.1"
    libraries=$libraries:$output/temporary
    export LIBRARY_PATH="$CUDA_HOME/lib64/stubs"
fi

export LD_LIBRARY_PATH="$libraries${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
export PATH="$packages/bin:$PATH"
export PYTHONPATH="$packages"
export TMPDIR="$output/temporary"
export TILELANG_CACHE_DIR="$output/cache"

# Some releases leave files in the working directory.
cd "$output/temporary"
# The library refuses to load what anyone could have written.
umask 022
if ! "$python" "$writer" "$@" "$output/kernels.txt" >"$output/log" 2>&1; then
    cat "$output/log"
    exit 1
fi
