"""What export makes of TileLang's GPU kernels, with a stand-in for the driver and no GPU."""

import contextlib
import io
import unittest
from unittest import mock

import tilelang
import tilelang.language as T
import torch
from tilelang.jit.adapter.nvrtc import adapter

import python_tests
import tilecache
from host_kernels import ExportCase, use_scratch_directory
from stand_in import export_without_gpu
from tilecache._export.tilelang_stores import stored_parameters

HOPPER = {"kind": "cuda", "arch": "sm_90a"}


def setUpModule():
    use_scratch_directory()
    unittest.enterModuleContext(contextlib.redirect_stderr(io.StringIO()))


def compile_with_nvrtc():
    @T.prim_func
    def twice(x: T.Tensor((128,), "float32"), y: T.Tensor((128,), "float32")):
        with T.Kernel(1, threads=128):
            for i in T.Parallel(128):
                y[i] = 2 * x[i]

    # The backend loads what it compiles, which needs a GPU.
    with (
        mock.patch.object(adapter.NVRTCLibraryGenerator, "load_lib"),
        mock.patch.object(adapter.cuda, "cuLibraryGetKernel", return_value=(0, None)),
        tilelang.tvm.target.Target(HOPPER),
    ):
        return tilelang.compile(twice, out_idx=[1], target=HOPPER, execution_backend="nvrtc")


class Writing(unittest.TestCase):
    def test_the_source_shows_which_parameters_are_written(self):
        def row():
            return T.Tensor((64,), "float32")

        @T.prim_func
        def kernel(a: row(), b: row(), c: row(), d: row(), e: row(), f: row(), g: row()):
            with T.Kernel(1, threads=64):
                tile = T.alloc_shared((64,), "float32")
                T.copy(a, tile)
                T.copy(tile, b)
                T.atomic_add(c[0], T.atomic_load(g[0]))
                T.fill(d, 0)
                T.view(e, (8, 8))[0, 0] = a[0]
                T.call_extern("handle", "combine", f.access_ptr("w"), g.access_ptr("r"))

        self.assertEqual(stored_parameters(kernel), [1, 2, 3, 4, 5])

    def test_a_store_through_a_view_or_an_address_counts(self):
        @T.prim_func
        def kernel(a: T.Tensor((8,)), b: T.Tensor((8,)), c: T.Tensor((8,))):
            with T.Kernel(1):
                half = T.match_buffer(b[0:4], (4,), "float32")
                half[0] = a[0]
                T.call_extern("handle", "clear", T.address_of(c[4]))

        self.assertEqual(stored_parameters(kernel), [1, 2])


class Refusing(ExportCase):
    def refusal(self, function):
        with self.assertRaises(tilecache.Error) as caught:
            export_without_gpu(
                function, "op", lambda: torch.empty(128, device="cuda"), {}, self.cache
            )
        self.assertFalse(self.cache.exists())
        return str(caught.exception)

    def test_a_kernel_of_the_nvrtc_backend_is_refused_with_the_remedy(self):
        twice = compile_with_nvrtc()
        self.assertRegex(
            self.refusal(lambda x: twice(x).view(-1)),
            r'tilelang_tracing.py:\d+: twice has no host code .* execution_backend="tvm_ffi"',
        )

    def test_an_amd_gpu_is_refused_with_the_remedy(self):
        with mock.patch.object(torch.version, "hip", "6.4"):
            self.assertRegex(self.refusal(lambda x: x.clone()), "AMD GPU.*tilecache.add")


if __name__ == "__main__":
    python_tests.main()
