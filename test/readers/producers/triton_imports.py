"""What importing makes of a real Triton's IR and metadata. It compiles, but nothing runs."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path
from types import SimpleNamespace

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.runtime.jit import MockTensor
from triton.tools.tensor_descriptor import TensorDescriptor

import python_tests
import tilecache

PROGRAM = Path(tilecache.__file__).with_name("program")
VECTORS = "x: f32[n], out y: f32[n]"
FLOATS = MockTensor(tl.float32)

triton.runtime.driver.set_active(
    SimpleNamespace(
        get_current_device=lambda: 0,
        get_current_stream=lambda _device: 0,
        get_current_target=lambda: GPUTarget("cuda", 90, 32),
    )
)


def twice(x, y, n, BLOCK: tl.constexpr):
    index = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(y + index, 2 * tl.load(x + index, index < n), index < n)


def twice_4096(x, y, n, BLOCK: tl.constexpr):
    """As Inductor writes it for a static shape."""
    n = 4096
    index = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(y + index, 2 * tl.load(x + index, index < n), index < n)


def twice_in_a_loop(x, y, n, BLOCK: tl.constexpr):
    index = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    source, target = x + index, y + index
    step = tl.num_programs(0) * BLOCK
    for start in range(0, n, step):
        tl.store(target, 2 * tl.load(source, start + index < n), start + index < n)
        source += step
        target += step


def write_either(x, y, n, BLOCK: tl.constexpr):
    tl.store(tl.where(n > 4, x, y), tl.load(x) + tl.load(y))


def by_rows(x, y, n, BLOCK: tl.constexpr):
    index = tl.program_id(1) * n + tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.atomic_add(y + index, tl.load(x + index))


def copy_tiles(source, target):
    row = tl.program_id(0) * 32
    target.store([row, 0], source.load([row, 0]))


def seeded(y, alpha: tl.bfloat16, seed: tl.uint32):
    tl.store(y, alpha.to(tl.float32) + seed)


class Importing(unittest.TestCase):
    def setUp(self):
        os.umask(0o022)
        directory = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.ours, self.tritons = directory / "cache", directory / "triton"
        os.environ["TRITON_CACHE_DIR"] = str(self.tritons)

    def compile(self, function, n=1000, BLOCK=256, **options):
        return triton.jit(function).warmup(FLOATS, FLOATS, n, BLOCK=BLOCK, grid=(1,), **options)

    def tool(self, cache, *arguments):
        command = [PROGRAM, "--json", "--cache", cache, *arguments]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    def add(self, kernel, refine=VECTORS, grid="ceildiv(n, 256)"):
        return tilecache.add(kernel, "k", refine=refine, grid=grid, cache=self.ours, replace=True)

    def assert_refused(self, reason, kernel, **options):
        with self.assertRaisesRegex(tilecache.Error, f"{reason}.*tilecache.export"):
            self.add(kernel, **options)

    def test_roles_must_agree_with_the_loads_and_stores(self):
        for function in (twice, twice_in_a_loop):
            kernel = self.compile(function)
            self.add(kernel)
            self.assert_refused("writes y", kernel, refine="in y, unknown x")
            self.assert_refused("(only reads x|writes y)", kernel, refine="out x, in y")
        self.assert_refused("only reads x", self.compile(twice), refine="out x, out y")

    def test_a_role_that_the_ir_does_not_settle_is_the_users_word(self):
        self.add(self.compile(write_either), "inout x, inout y", "1")

    def test_the_grid_needs_every_axis_that_the_kernel_uses(self):
        kernel, refine = self.compile(by_rows), "x: f32[m, n], inout y: f32[m, n]"
        self.assert_refused("uses 2 axes", kernel, refine=refine)
        self.add(kernel, refine, "ceildiv(n, 256), m")
        self.add(kernel, "inout y", "ceildiv(n, 256), 1")

    def test_a_size_that_is_ignored_must_be_stated(self):
        kernel = self.compile(twice_4096, n=4096)
        self.assert_refused("ignores its argument n", kernel)
        self.add(kernel, f"{VECTORS} where n == 4096")

    def test_a_size_that_is_built_in_must_be_stated(self):
        self.compile(twice, n=1)
        self.assertRegex(
            self.import_all("ceildiv(n, 256)").stderr, "is not told n.*tilecache.export"
        )
        self.assertEqual(self.import_all("ceildiv(n, 256)", f"{VECTORS} where n == 1").stderr, "")

    def test_a_descriptor_tells_the_kernel_its_sizes(self):
        base = SimpleNamespace(dtype=tl.float16, data_ptr=lambda: 0, element_size=lambda: 2)
        tiles = TensorDescriptor(base, [64, 64], [64, 1], [32, 64])
        kernel = triton.jit(copy_tiles).warmup(tiles, tiles, grid=(1,))
        self.add(kernel, "out target", "ceildiv(target_dim0, 32)")

    def import_all(self, grid, refine=VECTORS):
        arguments = ["--all", "--name=k", f"--refine={refine}", f"--grid={grid}", "--replace"]
        return self.tool(self.ours, "import", self.tritons, *arguments)

    def test_entries_share_a_grid_only_if_their_blocks_are_alike(self):
        for warps in (2, 4):
            self.compile(twice, num_warps=warps)
        self.assertEqual(self.import_all("ceildiv(n, 256)").stderr, "")
        self.compile(twice, BLOCK=64)
        self.assertRegex(
            self.import_all("ceildiv(n, 256)").stderr, "(64.*256|256.*64); import each"
        )

    def test_a_kernel_that_loops_over_its_blocks_takes_any_grid(self):
        for block in (64, 256):
            self.compile(twice_in_a_loop, BLOCK=block)
        self.assertEqual(self.import_all("min(ceildiv(n, 256), 132)").stderr, "")

    def test_a_long_name_is_read_whole(self):
        name = "fused_" * 30 + "end"
        kernel = self.compile(twice)
        folder = Path(next(iter(kernel.metadata_group.values()))).parent
        for path in list(folder.iterdir()):
            path.rename(path.with_name(path.name.replace("twice", name[:150])))
        metadata = folder / f"{name[:150]}.json"
        metadata.write_text(metadata.read_text().replace('"twice"', f'"{name}"'))
        (entry,) = json.loads(self.tool(self.tritons, "ls").stdout)
        self.assertEqual(entry["name"], name)

    def test_the_autotuners_record_gives_constants_and_the_winner(self):
        times = {(64, 4): 3.0, (256, 4): 1.0, (256, 8): 2.0, (1024, 8): float("inf")}
        configs = [triton.Config({"BLOCK": block}, num_warps=warps) for block, warps in times]
        tuner = triton.autotune(configs, key=["n"], cache_results=True)(triton.jit(twice))

        def run_benchmarks():
            tuner.configs_timings = {
                a: [b] * 3 for a, b in zip(configs, times.values(), strict=True)
            }

        tuner.check_disk_cache((1000,), configs, run_benchmarks)
        for block, warps in times:
            self.compile(twice, BLOCK=block, num_warps=warps)
        listed = self.tool(self.tritons, "ls")
        self.assertEqual(listed.stderr, "")
        found = [entry["config"] for entry in json.loads(listed.stdout)]
        self.assertCountEqual(
            [(each["BLOCK"], each["num_warps"], "autotune_winner" in each) for each in found],
            [(*config, config == (256, 4)) for config in times],
        )
        self.assertEqual(self.tool(self.tritons, "verify").returncode, 0)

    def test_an_unsigned_number_keeps_its_range(self):
        kernel = triton.jit(seeded, do_not_specialize=["seed"]).warmup(FLOATS, 0.1, 7, grid=(1,))
        self.add(kernel, None, "1")
        (entry,) = json.loads(self.tool(self.ours, "show", "k").stdout)
        self.assertIn("alpha: bf16, seed: u32", entry["signature"])


if __name__ == "__main__":
    python_tests.main()
