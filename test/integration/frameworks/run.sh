#!/bin/sh
# run.sh PREFIX PYTHON [TILELANG_CACHE]
# Builds copies of the PyTorch and JAX examples against the library in PREFIX, and tests them: on
# the GPU if a cache that TileLang wrote is given, else on the host.
set -eu

prefix=$1
python=$2
tilelang=${3:-}
tests=$(dirname "$0")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

export PATH="$prefix/bin:$PATH"
export PKG_CONFIG_PATH="$prefix/lib/pkgconfig${PKG_CONFIG_PATH:+:$PKG_CONFIG_PATH}"
export PYTHONPATH="$work/pytorch:$work/jax:$tests/../../support:$prefix/python${PYTHONPATH:+:$PYTHONPATH}"
export TILECACHE_DIR="$work/cache"
export TORCHINDUCTOR_CACHE_DIR="$work/inductor" TORCHINDUCTOR_COMPILE_THREADS=1
export TEST_DEVICE=cpu
[ -z "$tilelang" ] || TEST_DEVICE=cuda

"$tests/fill_cache.sh" "$TILECACHE_DIR" "$tilelang" >/dev/null
"$python" -B "$tests/export_program.py" 2>"$work/log" || { cat "$work/log"; exit 1; }
for framework in pytorch jax; do
    cp -R "$tests/../../../docs/examples/$framework" "$work"
    MAKEFLAGS='' make --silent --always-make -C "$work/$framework" PYTHON="$python"
done
echo "The framework adapters, on $TEST_DEVICE:"
"$python" -B "$tests/torch_op.py"
"$python" -B "$tests/jax_handler.py"
