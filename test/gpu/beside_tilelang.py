"""Calls that only a real GPU can judge, made beside TileLang and PyTorch in one process."""

import ctypes
import os
import subprocess
import tempfile
import unittest.mock
from pathlib import Path

import tilelang
import tilelang.language as T
import torch
from tilelang.jit.adapter.wrapper import TLCUDASourceWrapper

import python_tests
import tilecache
from tilecache import _files
from tilecache import _structs as c
from tilecache._export import library

PROGRAM = Path(tilecache.__file__).with_name("program")
PINNED = 3

BOUNDED = """
extern "C" __global__ void __launch_bounds__(256) stated(float *y) { y[0] = 1; }
extern "C" __global__ void __block_size__((64, 2, 1)) required(float *y) { y[0] = 1; }
extern "C" __global__ void __cluster_dims__(2, 1, 1) paired(float *y) { y[0] = 1; }
extern "C" __global__ void tiled(float *y)
{
    __shared__ float tile[1000];
    tile[threadIdx.x % 1000] = y[1];
    __syncthreads();
    y[0] = tile[7];
}
extern "C" __global__ void crowded(float *y)
{
    float kept[96];
    _Pragma("unroll") for (int i = 0; i < 96; i++) kept[i] = ((volatile float *)y)[i];
    _Pragma("unroll") for (int i = 0; i < 96; i++) ((volatile float *)y)[i] = kept[95 - i];
}
"""


def setUpModule():
    directory = Path(unittest.enterModuleContext(tempfile.TemporaryDirectory()))
    os.umask(0o022)
    os.environ["TILELANG_CACHE_DIR"] = str(directory)


def scale_with_l2_window():
    @T.prim_func
    def windowed(X: T.Tensor((64, 256), "float32"), Y: T.Tensor((64, 256), "float32")):
        with T.Kernel(64, threads=128) as row:
            T.annotate_l2_hit_ratio({X: 0.5})
            for i in T.Parallel(256):
                Y[row, i] = 2 * X[row, i]

    return windowed


def compile_with_cythons_l2_window():
    """TileLang 0.1.5 and 0.1.6 write this host code. Later ones look for the request in vain."""
    write_window = TLCUDASourceWrapper.create_dispatch_func

    def find_request(wrapper, code, kernels):
        wrapper.l2_persistent_map = {name: {"X": (0.5, 65536)} for name in kernels}
        return write_window(wrapper, code, kernels)

    with unittest.mock.patch.object(TLCUDASourceWrapper, "create_dispatch_func", find_request):
        return tilelang.compile(scale_with_l2_window(), execution_backend="cython")


class OnTheGpu(unittest.TestCase):
    def setUp(self):
        self.directory = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.cache = self.directory / "cache"

    def serve(self, kernel, outputs):
        tilecache.add(kernel, "k", outputs=outputs, cache=self.cache, replace=True)
        self.opened = self.enterContext(library.open_cache(self.cache))

    def dispatch(self, *values, name=b"k"):
        """On PyTorch's current stream."""
        args = (c.Arg * len(values))(*map(library._argument, values))
        for arg, value in zip(args, values, strict=True):
            if isinstance(value, torch.Tensor) and value.is_pinned():
                arg.value.tensor.contents.device[0] = PINNED
        stream = ctypes.c_void_p(torch.cuda.current_stream().cuda_stream)
        dispatch = _files.library().tc_dispatch
        library._check(dispatch(self.opened, name, args, ctypes.c_size_t(len(args)), stream))

    def assert_matches(self, function, inputs, output):
        kernel = tilelang.compile(function)
        ours = torch.zeros_like(output, pin_memory=output.is_pinned())
        kernel(*inputs, output)
        self.serve(kernel, [-1])
        self.dispatch(*inputs, ours)
        torch.cuda.synchronize()
        self.assertGreater(len(output.unique()), 8)
        self.assertTrue(ours.equal(output))

    def test_a_strided_fp4_kernel(self):
        n, pitch = T.dynamic("n"), T.dynamic("pitch")

        @T.prim_func
        def widen(
            X: T.StridedTensor((n, 256), (pitch, 1), "float4_e2m1fn"),
            Y: T.Tensor((n, 256), "float32"),
        ):
            with T.Kernel(n, threads=128) as row:
                for i in T.Parallel(256):
                    Y[row, i] = T.float32(X[row, i])

        packed = torch.randint(-128, 128, (37, 192), dtype=torch.int8, device="cuda")[:, :128]
        self.assert_matches(widen, [packed], torch.zeros(37, 256, device="cuda"))

    def test_a_tfloat32_gemm(self):
        @T.prim_func
        def gemm(
            A: T.Tensor((256, 128), T.tfloat32),
            B: T.Tensor((128, 128), T.tfloat32),
            C: T.Tensor((256, 128), "float32"),
        ):
            with T.Kernel(2, threads=128) as x:
                a, b = T.alloc_shared((128, 32), T.tfloat32), T.alloc_shared((128, 32), T.tfloat32)
                total = T.alloc_fragment((128, 128), "float32")
                T.clear(total)
                for i in T.Pipelined(4, num_stages=2):
                    T.copy(A[x * 128, i * 32], a)
                    T.copy(B[0, i * 32], b)
                    T.gemm(a, b, total, transpose_B=True)
                T.copy(total, C[x * 128, 0])

        inputs = [torch.randn(rows, 128, device="cuda") for rows in (256, 128)]
        self.assert_matches(gemm, inputs, torch.zeros(256, 128, device="cuda"))

    def test_a_host_mapped_output(self):
        @T.prim_func
        def report(X: T.Tensor((128,), "float32"), Host: T.Tensor((128,), "float32")):
            T.annotate_host_mapped_buffers(Host)
            with T.Kernel(1, threads=128):
                for i in T.Parallel(128):
                    Host[i] = X[i] + 1

        self.assert_matches(
            report, [torch.randn(128, device="cuda")], torch.zeros(128).pin_memory()
        )

    def test_a_tensor_of_more_than_32_bits_of_elements(self):
        n = T.dynamic("n")

        @T.prim_func
        def gather(
            X: T.Tensor((n, 1024), "int8"),
            Rows: T.Tensor((4,), "int32"),
            Y: T.Tensor((4, 1024), "int8"),
        ):
            with T.Kernel(4, threads=128) as x:
                for i in T.Parallel(1024):
                    Y[x, i] = X[Rows[x], i]

        x = torch.empty(5 << 20, 1024, dtype=torch.int8, device="cuda").random_()
        rows = torch.tensor([0, 3 << 20, len(x) - 1, 7], dtype=torch.int32, device="cuda")
        output = torch.zeros(4, 1024, dtype=torch.int8, device="cuda")
        self.assert_matches(gather, [x, rows], output)
        self.assertTrue(output.equal(x[rows]))

    def assert_runs_in_order(self):
        """The input is written late, and the output read at once."""
        x, y = torch.zeros(2, 64, 256, device="cuda")
        for value in (1.0, 2.0, 3.0):
            torch.cuda._sleep(50_000_000)
            x.fill_(value)
            self.dispatch(x, y)
            self.assertTrue(bool((y.clone() == 2 * value).all()))

    def test_a_green_contexts_streams_keep_their_order(self):
        @T.prim_func
        def double(X: T.Tensor((64, 256), "float32"), Y: T.Tensor((64, 256), "float32")):
            with T.Kernel(64, threads=128) as row:
                for i in T.Parallel(256):
                    Y[row, i] = 2 * X[row, i]

        for backend in ("tvm_ffi", "cython"):
            self.serve(tilelang.compile(double, execution_backend=backend), ["Y"])
            green = torch.cuda.GreenContext.create(16, 0)
            with self.subTest(backend, stream="its own"), torch.cuda.stream(green.Stream()):
                self.assert_runs_in_order()
            green.set_context()
            try:
                with self.subTest(backend, stream="the current one"):
                    self.assert_runs_in_order()
                default = torch.cuda.default_stream()
                with self.subTest(backend, stream="the default one"), torch.cuda.stream(default):
                    self.assert_runs_in_order()
            finally:
                green.pop_context()

    def test_an_l2_window_is_captured_or_refused_with_the_reason(self):
        x, y = torch.randn(2, 64, 256, device="cuda")
        self.serve(compile_with_cythons_l2_window(), ["Y"])
        self.dispatch(x, y)
        self.assertTrue(y.equal(2 * x))
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            y.zero_()
            with self.assertRaisesRegex(tilecache.Error, "cannot be captured.*L2 cache.*tvm_ffi"):
                self.dispatch(x, y)
        graph.replay()
        self.assertFalse(y.any())

        self.serve(tilelang.compile(scale_with_l2_window(), execution_backend="tvm_ffi"), ["Y"])
        self.dispatch(x, y)
        with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
            self.dispatch(x, y)
        y.zero_()
        graph.replay()
        self.assertTrue(y.equal(2 * x))

    def test_the_limits_that_a_cubin_records_are_the_drivers(self):
        source, cubin = self.directory / "k.cu", self.directory / "k.cubin"
        source.write_text(BOUNDED)
        subprocess.run(["nvcc", "-cubin", "-arch=sm_90", source, "-o", cubin], check=True)
        y = torch.zeros(128, device="cuda")
        driver, module = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p()
        self.assertEqual(driver.cuModuleLoad(ctypes.byref(module), bytes(cubin)), 0)
        params = ctypes.pointer(ctypes.pointer(ctypes.c_void_p(y.data_ptr())))
        shapes = [(2, threads, 1, 0) for threads in (1, 64, 256, 257, 512, 513, 640, 1024, 1025)]
        shapes += [(2, 64, 2, 0), (2, 128, 2, 0), (2, 32, 4, 0), (3, 32, 1, 0)]
        shapes += [(2, 32, 1, 232448 - spare) for spare in (4001, 4000, 3999, 0, -1)]

        for name in ("stated", "required", "paired", "tiled", "crowded"):
            launch = f"--launch={name}<<<g, [a, b], s>>>(y)"
            signature = "--signature=inout y: f32[128], g: i32, a: i32, b: i32, s: i32"
            add = [
                PROGRAM,
                "--cache",
                self.cache,
                "add",
                cubin,
                f"--name={name}",
                signature,
                launch,
            ]
            subprocess.run(add, check=True, stdout=subprocess.DEVNULL)
            self.opened = self.enterContext(library.open_cache(self.cache))
            function, static = ctypes.c_void_p(), ctypes.c_int()
            driver.cuModuleGetFunction(ctypes.byref(function), module, name.encode())
            driver.cuFuncGetAttribute(ctypes.byref(static), 1, function)
            self.assertEqual(driver.cuFuncSetAttribute(function, 8, 232448 - static.value), 0)
            for g, a, b, s in shapes:
                with self.subTest(name, launch=(g, a, b, s)):
                    if (
                        driver.cuLaunchKernel(function, g, 1, 1, a, b, 1, s, None, params, None)
                        == 0
                    ):
                        self.dispatch(y, g, a, b, s, name=name.encode())
                    else:
                        with self.assertRaises(library.Miss):
                            self.dispatch(y, g, a, b, s, name=name.encode())
        torch.cuda.synchronize()


if __name__ == "__main__":
    python_tests.main()
