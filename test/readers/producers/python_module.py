"""The installed Python module, on kernels that the installed TileLang and Triton compile."""

import json
import logging
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

import numpy
import tilelang
import tilelang.language as T
import torch
import triton
from triton.backends.compiler import GPUTarget

import python_tests
import tilecache
from triton_kernels import RELEASE, Call, add, add_call, copy_call
from write_triton_cache import HOPPER, compile_call

PROGRAM = Path(tilecache.__file__).with_name("program")
needs_names = python_tests.only_if(RELEASE >= (3, 5))


def setUpModule():
    directory = Path(unittest.enterModuleContext(tempfile.TemporaryDirectory()))
    os.umask(0o022)
    os.environ["TILELANG_CACHE_DIR"] = str(directory / "tilelang")
    os.environ["TILELANG_TMP_DIR"] = str(directory / "tilelang/tmp")
    os.environ["TRITON_CACHE_DIR"] = str(directory / "triton")
    print(f"TileLang {tilelang.__version__}, Triton {triton.__version__}", flush=True)


def compile_scale(factor, **options):
    @T.prim_func
    def main(x: T.Tensor((8,), "float32"), y: T.Tensor((8,), "float32")):
        for i in T.serial(8):
            y[i] = x[i] * factor

    return tilelang.compile(
        main, target="c", target_host="c", execution_backend="cython", **options
    )


class Filing(unittest.TestCase):
    def setUp(self):
        self.directory = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.cache = self.directory / "a cache; $(of ours)"

    def add(self, kernel, name="k", **options):
        return tilecache.add(kernel, name, cache=self.cache, **options)

    def tool(self, *arguments):
        command = [PROGRAM, "--json", "--cache", self.cache, *arguments]
        return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)

    def entry(self, name="k"):
        (entry,) = self.tool("show", "--", name)
        return entry


class TileLang(Filing):
    def factor(self):
        x, y = self.directory / "x.npy", self.directory / "y.npy"
        numpy.save(x, numpy.ones(8, numpy.float32))
        self.tool("run", "k", f"x={x}", "--out", f"y={y}")
        (factor,) = set(numpy.load(y))
        return factor

    def test_the_kernel_given_is_the_one_that_runs(self):
        twice, thrice = compile_scale(2, out_idx=[-1]), compile_scale(3, out_idx=[-1])
        self.assertEqual(self.add(twice), self.entry()["id"])
        self.assertEqual(self.entry()["signature"], "unknown x: f32[8], out y: f32[8]")
        self.assertEqual(self.factor(), 2)

        with self.assertRaisesRegex(tilecache.Error, "already holds other code"):
            self.add(thrice)
        self.assertEqual(self.factor(), 2)
        self.add(thrice, replace=True)
        self.assertEqual(self.factor(), 3)
        self.add(twice, append=True)
        self.assertEqual(len(self.tool("show", "k")), 2)

    def test_outputs_and_refinements_combine(self):
        name = "--all; $(false) 'é'"
        self.add(compile_scale(2, out_idx=[-1]), name, outputs=["x"], refine="y: align 64")
        self.assertEqual(self.entry(name)["signature"], "out x: f32[8], y: f32[8] align 64")

    @python_tests.only_if(tilelang.__version__ != "0.1.9")
    @unittest.skipUnless(shutil.which("nvcc"), "the default backend needs nvcc")
    def test_an_output_that_is_declared_first_stays_the_output(self):
        @T.prim_func
        def main(y: T.Tensor((8,), "float32"), x: T.Tensor((8,), "float32")):
            with T.Kernel(8, threads=32) as i:
                y[i] = x[i] * 4

        self.add(tilelang.compile(main, out_idx=[0], target={"kind": "cuda", "arch": "sm_90a"}))
        self.assertEqual(self.entry()["signature"], "unknown x: f32[8], out y: f32[8]")

    def test_a_mistake_files_nothing(self):
        kernel = compile_scale(2, out_idx=[-1])
        for outputs in (["z"], [2], ["y, out x"]):
            with self.assertRaisesRegex(tilecache.Error, "which are x, y"):
                self.add(kernel, outputs=outputs)
        with self.assertRaisesRegex(tilecache.Error, "has one already"):
            self.add(kernel, grid="1")
        with self.assertRaisesRegex(TypeError, "is a list"):
            self.add(kernel, outputs="y")
        with self.assertRaisesRegex(TypeError, "not a JITFunction"):
            self.add(add)
        self.assertFalse(self.cache.exists())

    def test_an_uncached_kernel_is_refused(self):
        tilelang.disable_cache()
        self.addCleanup(tilelang.enable_cache)
        with self.assertRaisesRegex(tilecache.Error, "cache enabled"):
            self.add(compile_scale(5))


class Triton(Filing):
    def test_constants_may_be_named(self):
        n = "n" if RELEASE >= (3, 5) else "arg3"
        self.add(compile_call(add_call(64, 0), HOPPER), outputs=[2], grid=f"ceildiv({n}, BLOCK)")
        self.assertIn(f"add<<<ceildiv({n}, 1024), 128>>>", self.entry()["launch"])
        self.assertEqual([p["role"] for p in self.entry()["params"]], ["in", "in", "out", None])

    @needs_names
    def test_what_triton_dropped_or_forgot_is_put_back(self):
        x = torch.zeros(1, dtype=torch.uint8)
        kernel = compile_call(Call(add, (x, x, x, 1, 64), (1,), [], "", ""), HOPPER)
        self.add(kernel, outputs=["total"], refine="x: u8[n]", grid="n")
        self.assertEqual(self.entry()["signature"], "x: u8[1], y: u8*, out total: u8*")

    def test_other_arguments_need_another_name(self):
        self.add(compile_call(copy_call(0, 1), HOPPER))
        with self.assertRaisesRegex(tilecache.Error, "None or 1"):
            self.add(compile_call(copy_call(1, 0), HOPPER), append=True)

    @needs_names
    def test_a_kernel_for_an_amd_gpu_is_filed(self):
        kernel = compile_call(add_call(64, 0), GPUTarget("hip", "gfx942", 64))
        self.add(kernel, grid="ceildiv(n, BLOCK)")
        self.assertEqual(self.entry()["target"], "gfx942")
        self.assertIn("add<<<ceildiv(n, 1024), 256>>>", self.entry()["launch"])


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    python_tests.main()
