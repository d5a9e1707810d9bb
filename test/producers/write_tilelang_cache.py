"""Has the installed TileLang compile the test kernels into $TILELANG_CACHE_DIR, with no GPU."""

import argparse
from pathlib import Path
from types import SimpleNamespace

import tilelang
from tilelang.jit.adapter.libgen import LibraryGenerator

from tilelang_kernels import KERNELS, RELEASE


def keep_libraries_unloaded():
    """TileLang runs a library's init() before it saves the entry, and that needs a GPU."""
    stand_in = SimpleNamespace(init=lambda: 0, get_last_error=lambda: b"")
    LibraryGenerator.load_lib = lambda *_arguments, **_options: stand_in


def target_options(kernel):
    if kernel.on_host:
        if RELEASE >= (0, 1, 6):
            return {"target": "c", "target_host": "c"}
        return {"target": "c"}
    if RELEASE >= (0, 1, 10):
        return {"target": {"kind": "cuda", "arch": "sm_90a"}}
    # These releases add the "a" themselves.
    return {"target": tilelang.tvm.target.Target("cuda -arch=sm_90")}


def is_wanted(kernel, options):
    if options.basic_only and not kernel.basic:
        return False
    if options.host_only and not kernel.on_host:
        return False
    if options.backend == "tvm_ffi" and kernel.on_host:
        return False  # TileLang cannot compile these for that backend
    return kernel.since <= RELEASE


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--backend", required=True, choices=["cython", "tvm_ffi"])
    parser.add_argument("--basic-only", action="store_true", help="only the basic kernels")
    parser.add_argument("--host-only", action="store_true", help="only those that need no nvcc")
    parser.add_argument("names", type=Path, help="gets the name of each kernel, one to a line")
    options = parser.parse_args()

    keep_libraries_unloaded()
    kernels = [kernel for kernel in KERNELS if is_wanted(kernel, options)]
    for kernel in kernels:
        function = kernel.make().with_attr("global_symbol", kernel.name)
        tilelang.compile(function, execution_backend=options.backend, **target_options(kernel))
    options.names.write_text("".join(f"{kernel.name}\n" for kernel in kernels))


if __name__ == "__main__":
    main()
