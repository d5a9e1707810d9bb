"""What export makes of Triton's launches, with a stand-in for the driver and no GPU."""

import contextlib
import io
import tempfile
import unittest
from pathlib import Path

import torch
import triton
import triton.language as tl
from triton.tools.tensor_descriptor import TensorDescriptor

import python_tests
import runner
import tilecache
from stand_in import export_without_gpu


@triton.jit
def scale(x, y, n, alpha, BLOCK: tl.constexpr):
    index = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(y + index, tl.load(x + index, index < n) * alpha, index < n)


@triton.jit(do_not_specialize=["n"])
def scale_any(x, y, n, BLOCK: tl.constexpr):
    scale(x, y, n, 2.0, BLOCK)


@triton.jit(do_not_specialize=["n"])
def scale_batches(x, y, n, BATCHES: tl.constexpr):
    scale(x, y, n * BATCHES, 2.0, 128)


@triton.jit
def copy_tile(source, target):
    target.store([0, 0], source.load([0, 0]))


@triton.jit
def store_indirectly(index, source, first, second, summed, stepped, chased, n):
    """Writes all but `index` and `source`, each in another way."""
    value = tl.load(source)
    either = first
    if value > 0:
        either = second
        tl.atomic_add(summed, value)
    tl.store(either + tl.load(index).to(tl.int32), value)
    for _ in range(n):
        tl.store(stepped, tl.load(source))
        source += n
        stepped += n
    while tl.load(source) > 0:
        tl.store(chased, value)
        source += 1
        chased += 1


@triton.jit
def store_through_table(source, table, target):
    tl.store(table, target.to(tl.int64))
    tl.store(tl.load(table + tl.program_id(0)).to(target.dtype), tl.load(source))


def vector(t):
    return torch.empty(t, device="cuda")


def doubled(x, kernel=scale_any, **options):
    y = torch.empty_like(x)
    kernel[lambda meta: (triton.cdiv(len(x), meta["BLOCK"]),)](x, y, len(x), **options)
    return y


class Tracing(unittest.TestCase):
    def setUp(self):
        self.cache = Path(self.enterContext(tempfile.TemporaryDirectory()), "cache")
        self.enterContext(contextlib.redirect_stderr(io.StringIO()))

    def variants(self, function, example=vector, **sizes):
        """The steps of each variant, by its constraints."""
        sizes = sizes or {"t": range(2, 1001)}
        export_without_gpu(function, "op", example, sizes, self.cache)
        ranges = [f"{name}={values[0]}..{values[-1]}" for name, values in sizes.items()]
        checked = runner.tool(self.cache, "check", "op", *ranges, "--target", "sm_90")
        self.assertEqual(checked.returncode, 0, checked.stdout + checked.stderr)
        return {
            each["signature"].rpartition(": i64, ")[2]: each["launch"]
            for each in runner.variants(self.cache, "op")
        }

    def refusal(self, function):
        with self.assertRaises(tilecache.Error) as caught:
            self.variants(function)
        self.assertFalse(self.cache.exists())
        return str(caught.exception)

    def test_each_specialisation_of_an_integer_is_a_variant(self):
        def function(x, alpha):
            return doubled(x, scale, alpha=alpha, BLOCK=256)

        general = "scale<<<(t + 255) // 256, 128>>>(x, output0, i32(t), alpha, null, null)"
        self.assertEqual(
            self.variants(function, lambda t: (vector(t), 0.5), t=range(1, 1001)),
            {
                "t == 1": "scale<<<1, 128>>>(x, output0, alpha, null, null)",
                "t >= 2, t <= 1000, t % 16 == 0": general,
                "t >= 2, t <= 1000, t % 16 != 0": general,
            },
        )

    def test_an_integer_that_outgrows_32_bits_gets_a_wider_kernel(self):
        def function(x):
            y = torch.empty_like(x)
            scale_any[(1,)](x, y, len(x) << 22, BLOCK=32)
            return y

        variants = self.variants(function)
        self.assertIn("i32(4194304 * t)", variants.pop("t >= 2, t <= 511"))
        self.assertIn("i64(4194304 * t)", variants.pop("t >= 512, t <= 1000"))
        self.assertEqual(variants, {})

    def test_a_heuristic_splits_the_range_where_its_constant_changes(self):
        block = {"BLOCK": lambda args: min(128, max(32, triton.next_power_of_2(args["n"])))}
        kernel = triton.heuristics(block)(scale_any)
        variants = self.variants(lambda x: doubled(x, kernel))
        self.assertIn("<<<(t + 31) // 32,", variants.pop("t >= 2, t <= 32"))
        self.assertIn("<<<(t + 63) // 64,", variants.pop("t >= 33, t <= 64"))
        self.assertIn("<<<(t + 127) // 128,", variants.pop("t >= 65, t <= 1000"))
        self.assertEqual(variants, {})

    def test_an_autotuners_winner_gives_the_grid_and_the_block(self):
        configs = [triton.Config({"BLOCK": 64 * warps}, num_warps=warps) for warps in (1, 2)]
        kernel = triton.autotune(configs, key=[])(scale_any)
        kernel.cache[("torch.float32", "torch.float32")] = configs[1]
        (steps,) = self.variants(lambda x: doubled(x, kernel)).values()
        self.assertIn("<<<(t + 127) // 128, 64>>>", steps)

        kernel.cache.clear()
        self.cache = self.cache.with_name("other")
        self.assertIn("an autotuner starts again", self.refusal(lambda x: doubled(x, kernel)))

    def test_a_batch_size_that_a_kernel_builds_in_is_pinned(self):
        def function(x):
            y = torch.empty_like(x)
            scale_batches[(triton.cdiv(x.numel(), 128),)](x, y, x.shape[1], x.shape[0])
            return y

        def example(b, t):
            return torch.empty(b, t, device="cuda")

        variants = self.variants(function, example, b=range(1, 4), t=range(2, 100))
        self.assertCountEqual(variants, [f"b == {b}, t >= 2, t <= 99" for b in (1, 2, 3)])
        gap = runner.tool(self.cache, "check", "op", "b=4", "t=8", "--target", "sm_90")
        self.assertIn("b == 3 does not hold, with b = 4", gap.stdout)

    def test_a_length_that_is_built_in_is_refused_with_the_constant_named(self):
        def function(x):
            y = torch.empty_like(x)
            scale_batches[(1,)](x, y, 1, BATCHES=len(x))
            return y

        self.assertRegex(
            self.refusal(function), "constant BATCHES of scale_batches at .*tracing.py"
        )

    def test_the_alignment_of_a_view_is_part_of_the_variant(self):
        def function(x):
            y = torch.zeros(2 * len(x), device="cuda")
            scale_any[(1,)](x, y[len(x) :], len(x), BLOCK=1024)
            return y

        variants = self.variants(function)
        self.assertEqual(len(variants), 2)
        for steps in variants.values():
            self.assertIn("fill(output0, u8(0), i64(8 * t)); ", steps)
            self.assertIn("(x, at(output0, 4 * t), i32(t)", steps)

    def test_a_tensor_descriptor_becomes_a_tensor_map(self):
        def function(x):
            y = torch.empty_like(x)
            views = (x[:, 64:], y[:, :64])
            copy_tile[(1,)](*(TensorDescriptor.from_tensor(view, [8, 32]) for view in views))
            return y

        (steps,) = self.variants(function, lambda t: torch.empty(t, 128, device="cuda")).values()
        self.assertIn(
            "(tensormap(at(x, 256): f32[t, 64] strides [128, 1], [8, 32], 128), i32(t), i32(64), "
            "i64(128), i64(1), tensormap(at(output0, 0)",
            steps,
        )

    def written_inputs(self, function, example):
        exporter = export_without_gpu(function, "op", example, {}, self.cache)
        return [spec.name for spec in exporter.interface.inputs if spec.is_written]

    def test_the_ir_shows_which_inputs_are_written(self):
        def function(index, source, first, second, summed, stepped, chased):
            store_indirectly[(1,)](index, source, first, second, summed, stepped, chased, 3)

        self.assertEqual(
            self.written_inputs(function, lambda: [vector(16) for _ in range(7)]),
            ["first", "second", "summed", "stepped", "chased"],
        )

    def test_an_address_that_is_stored_may_be_written_through(self):
        def function(source, table, target):
            store_through_table[(1,)](source, table.view(torch.int64), target)

        written = self.written_inputs(function, lambda: [vector(16) for _ in range(3)])
        self.assertEqual(written, ["table", "target"])

    def test_a_store_through_a_descriptor_is_a_write(self):
        def function(source, target):
            copy_tile[(1,)](*(TensorDescriptor.from_tensor(x, [16, 16]) for x in (source, target)))

        def example():
            return [vector(256).view(16, 16) for _ in range(2)]

        self.assertEqual(self.written_inputs(function, example), ["target"])

    def test_a_strided_copy_and_a_cast_become_kernels(self):
        (steps,) = self.variants(lambda x: x[::2].half(), t=range(3, 99)).values()
        self.assertRegex(steps, r"^elementwise_kernel<<<.*>>>\(output0, x, ")

    def test_a_copy_to_the_host_is_refused(self):
        self.assertIn("copies a tensor to the host", self.refusal(lambda x: doubled(x.cpu())))


if __name__ == "__main__":
    python_tests.main()
