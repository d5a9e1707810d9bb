"""Has the installed TileLang compile the test kernels into $TILELANG_CACHE_DIR, with no GPU."""

import argparse
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace

import tilelang
from tilelang.jit.adapter.libgen import LibraryGenerator

from cases import save_cases
from tilelang_kernels import KERNELS, RELEASE
from zoo import launches

# TileLang compiles these for nvrtc, but we only list them.
REFUSED_ON_NVRTC = {"cluster_ranks", "grid_sync", "convolution"}


def keep_libraries_unloaded():
    """TileLang runs a library's init() before it saves the entry, and that needs a GPU."""
    stand_in = SimpleNamespace(init=lambda: 0, get_last_error=lambda: b"")
    LibraryGenerator.load_lib = lambda *_arguments, **_options: stand_in


def keep_cubins_unloaded():
    """The nvrtc backend loads its cubin and finds the kernels, which needs a GPU too."""
    from tilelang.jit.adapter.nvrtc import adapter

    adapter.NVRTCLibraryGenerator.load_lib = lambda *_arguments, **_options: None
    adapter.cuda.cuLibraryGetKernel = lambda *_arguments: (0, None)


def hopper_for(backend):
    """The nvrtc backend takes the architecture from the current target, or else from the GPU."""
    if backend != "nvrtc":
        return nullcontext()
    return tilelang.tvm.target.Target({"kind": "cuda", "arch": "sm_90a"})


def target_options(kernel):
    if kernel.on_host:
        if RELEASE >= (0, 1, 6):
            return {"target": "c", "target_host": "c"}
        return {"target": "c"}
    if RELEASE >= (0, 1, 10):
        return {"target": {"kind": "cuda", "arch": "sm_90a"}}
    # These releases add the "a" themselves.
    return {"target": tilelang.tvm.target.Target("cuda -arch=sm_90")}


def compile_kernel(kernel, backend):
    tilelang.compile(
        kernel.make().with_attr("global_symbol", kernel.name),
        out_idx=list(kernel.outputs) or None,
        execution_backend=backend,
        pass_configs=kernel.pass_configs,
        **target_options(kernel),
    )


def candidates(options):
    if options.zoo:
        from zoo import attention, products, published  # these need the newest release

        return launches.KERNELS + attention.KERNELS + products.KERNELS + published.KERNELS
    if options.backend == "cython":
        return KERNELS
    # TileLang cannot compile CPU kernels for tvm_ffi. That backend leaves launching to us.
    return [kernel for kernel in KERNELS if not kernel.on_host] + launches.KERNELS


def is_wanted(kernel, options):
    if options.basic_only and not kernel.basic:
        return False
    if options.host_only and not kernel.on_host:
        return False
    if options.zoo and options.backend == "nvrtc" and kernel.name in REFUSED_ON_NVRTC:
        return False
    return kernel.since <= RELEASE and options.backend not in kernel.impossible


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--backend", required=True, choices=["cython", "tvm_ffi", "nvrtc"])
    parser.add_argument("--basic-only", action="store_true", help="only the basic kernels")
    parser.add_argument("--host-only", action="store_true", help="only those that need no nvcc")
    parser.add_argument("--zoo", action="store_true", help="the kernels of zoo/ instead")
    parser.add_argument("names", type=Path, help="gets the name of each kernel, one to a line")
    options = parser.parse_args()

    keep_libraries_unloaded()
    if options.backend == "nvrtc":
        keep_cubins_unloaded()
    kernels = [kernel for kernel in candidates(options) if is_wanted(kernel, options)]
    for kernel in kernels:
        with hopper_for(options.backend):
            compile_kernel(kernel, options.backend)
        if kernel.cases:
            save_cases(options.names.with_name("cases"), kernel.name, kernel.cases)
    options.names.write_text("".join(f"{kernel.name}\n" for kernel in kernels))


if __name__ == "__main__":
    main()
