#!/bin/sh
# run.sh PREFIX PYTHON [TILELANG_CACHE]
# Tests tilecache.torch and tilecache.jax as installed in PREFIX: on the GPU if a cache that TileLang
# wrote is given, else on the host. $RELEASED may name the source of release 0.1.
set -eu

prefix=$1
python=$2
tilelang=${3:-}
tests=$(dirname "$0")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

export PATH="$prefix/bin:$PATH"
export PKG_CONFIG_PATH="$prefix/lib/pkgconfig${PKG_CONFIG_PATH:+:$PKG_CONFIG_PATH}"
export PYTHONPATH="$tests/../../support:$prefix/python${PYTHONPATH:+:$PYTHONPATH}"
export TILECACHE_DIR="$work/cache"
export TORCHINDUCTOR_CACHE_DIR="$work/inductor" TORCHINDUCTOR_COMPILE_THREADS=1
export TEST_DEVICE=cpu
[ -z "$tilelang" ] || TEST_DEVICE=cuda

# Python has no sanitizer, so one that the library was built with must be loaded first. It needs
# libstdc++ to follow exceptions. Python leaks on purpose, so leaks are not checked.
sanitizer=$(ldd "$prefix/lib/libtilecache.so" | awk '/libasan/ { print $3 }')
run_python() {
    LD_PRELOAD=${sanitizer:+$sanitizer:libstdc++.so.6} ASAN_OPTIONS=detect_leaks=0 "$python" -B "$@"
}

"$tests/fill_cache.sh" "$TILECACHE_DIR" "$tilelang" >/dev/null
run_python "$tests/export_program.py" 2>"$work/log" || { cat "$work/log"; exit 1; }
jaxlib=$("$python" -c 'import importlib.util as u; print(u.find_spec("jaxlib").origin)')
${CC:-cc} -fsyntax-only -I"$prefix/include" -isystem "${jaxlib%/*}/include" "$tests/xla_layouts.c"
echo "The framework adapters, on $TEST_DEVICE:"
run_python "$tests/torch_op.py"
run_python "$tests/jax_handler.py"

# Users have today's example modules, or copies of the released ones, which compile an adapter.
for source in "$tests/../../.." ${RELEASED:+"$RELEASED"}; do
    examples=$(mktemp -d -p "$work")
    for framework in pytorch jax; do
        cp -R "$source/docs/examples/$framework" "$examples"
        CXXFLAGS=-O0 MAKEFLAGS='' make --silent -C "$examples/$framework" PYTHON="$python"
    done
    PYTHONPATH="$examples/pytorch:$examples/jax:$PYTHONPATH" run_python "$tests/example_modules.py"
done
