"""The PyTorch operator against PyTorch's own results, on $TEST_DEVICE: cpu or cuda."""

import os
import re
import subprocess
import sys
import tempfile
import unittest
import weakref

import torch
from torch._dynamo.testing import CompileCounterWithBackend
from torch.testing import assert_close

import python_tests
import tilecache

DEVICE = os.environ.get("TEST_DEVICE", "cpu")
needs_gpu = python_tests.only_if(DEVICE == "cuda")

scale = tilecache.torch.kernel("scale")
spread = tilecache.torch.kernel("spread")
accumulate = tilecache.torch.kernel("accumulate")
differences = tilecache.torch.kernel("differences")
repeat = tilecache.torch.kernel("repeat")
framed = tilecache.torch.kernel("framed")


def numbers(*shape, dtype=torch.float32):
    """Small integers, so that every result is exact."""
    return torch.randint(-3, 4, shape).to(DEVICE, dtype)


def tool(*arguments):
    return subprocess.check_output(["tilecache", *arguments], text=True)


def model(total, x, starts):
    sums, counts = spread(x, 2)
    accumulate(total, scale(sums, 0.5), None)
    return counts, differences(starts)


def check_model(function, m):
    total, x, starts = numbers(m), numbers(m, m + 9), numbers(m + 20, dtype=torch.int32)
    expected_total = total + 0.5 * x.sum(1).flip(0)
    counts, lengths = function(total, x, starts)
    assert_close(total, expected_total)
    assert_close(counts, torch.arange(0, m, 2, dtype=torch.int32, device=DEVICE))
    assert_close(lengths, starts.diff())


class Eager(unittest.TestCase):
    def test_outputs_workspace_and_writing_in_place(self):
        check_model(model, 5)

    def test_an_optional_tensor_may_be_given(self):
        total, x, bias = numbers(4), numbers(4), numbers(4)
        expected = total + x.flip(0) + bias
        self.assertIsNone(accumulate(total, x, bias))
        assert_close(total, expected)

    def test_an_open_symbol_is_given_by_keyword(self):
        x = numbers(1)
        assert_close(repeat(x, symbols=[3]), x.repeat(3))

    def test_an_empty_tensor_gives_an_empty_one(self):
        self.assertEqual(scale(numbers(0), 2.0).shape, (0,))

    def test_a_name_stays_text(self):
        x = numbers(3)
        assert_close(tilecache.torch.kernel('odd "name\\ é')(x, 2.0), 2 * x)

    def test_the_schema_declares_what_is_written(self):
        checks = ("test_schema", "test_faketensor")
        torch.library.opcheck(accumulate, (numbers(4), numbers(4), None), test_utils=checks)
        torch.library.opcheck(spread, (numbers(4, 3), 3), test_utils=checks)

    def test_a_bad_argument_is_a_runtime_error(self):
        with self.assertRaisesRegex(RuntimeError, "x has dtype f16, expected f32"):
            scale(numbers(4, dtype=torch.float16), 2.0)
        with self.assertRaisesRegex(RuntimeError, "stride"):
            scale(numbers(8)[::2], 2.0)
        with self.assertRaisesRegex(RuntimeError, r"\(x\) is none"):
            accumulate(numbers(4), None, None)

    def test_a_bad_name_is_a_runtime_error(self):
        with self.assertRaisesRegex(RuntimeError, "reads or writes x; mark .* --refine"):
            tilecache.torch.kernel("unmarked")
        with self.assertRaisesRegex(RuntimeError, "absent"):
            tilecache.torch.kernel("absent")

    def test_no_tensor_is_kept_after_a_call_or_an_error(self):
        x = numbers(4)
        storages = [weakref.ref(each.untyped_storage()) for each in (x, scale(x, 2.0))]
        with self.assertRaises(RuntimeError):
            scale(x, 1e300)
        del x
        self.assertEqual([storage() for storage in storages], [None, None])

    def test_another_cache_may_be_named_and_is_read_again(self):
        def import_as_scale(name):
            source = os.environ["TILECACHE_DIR"]
            ids = re.findall(r'"id": *"(\w+)"', tool("ls", name, "--json"))
            selection = [f"--select={each}" for each in ids]
            tool("--cache", cache, "import", source, *selection, "--name=scale", "--replace")

        x = numbers(4)
        with tempfile.TemporaryDirectory() as cache:
            with self.assertRaisesRegex(RuntimeError, "no kernel called 'scale'"):
                tilecache.torch.kernel("scale", cache)
            import_as_scale("repeat")
            former = tilecache.torch.kernel("scale", cache=cache)
            assert_close(former(x[:1], symbols=[2]), x[:1].repeat(2))
            assert_close(scale(x, 2.0), 2 * x)

            import_as_scale("differences")
            starts = numbers(4, dtype=torch.int32)
            assert_close(tilecache.torch.kernel("scale", cache)(starts), starts.diff())
            with self.assertRaisesRegex(RuntimeError, "scale"):
                former(x[:1], symbols=[2])


class Compiled(unittest.TestCase):
    def setUp(self):
        torch.compiler.reset()

    def test_an_exported_operator_runs_eagerly_and_compiled(self):
        compiled = torch.compile(lambda x: framed(x) + 1, fullgraph=True, dynamic=True)
        for t in (5, 1, 32):
            x = numbers(t, 4)
            expected = torch.cat([x.new_ones(1, t), x.t()])
            assert_close(framed(x), expected)
            assert_close(compiled(x), expected + 1)

    def test_one_graph_serves_every_size(self):
        counter = CompileCounterWithBackend("inductor")
        compiled = torch.compile(model, backend=counter, fullgraph=True, dynamic=True)
        for m in (5, 8, 13):
            check_model(compiled, m)
        self.assertEqual(counter.frame_count, 1)

    def test_each_variant_of_fixed_size_gets_a_graph(self):
        fixed = tilecache.torch.kernel("fixed")

        def doubled(x):
            y = fixed(x, 2.0, len(x))
            return y, y.shape[0]

        compiled = torch.compile(doubled, backend="aot_eager", fullgraph=True, dynamic=True)
        for x in (numbers(4), numbers(6)):
            assert_close(compiled(x), (2 * x, len(x)))

    def test_an_integer_may_be_a_size(self):
        def thirds(x):
            return spread(x, x.shape[1])[1]

        compiled = torch.compile(thirds, backend="aot_eager", fullgraph=True, dynamic=True)
        for k in (3, 4):
            self.assertEqual(compiled(numbers(9, k)).tolist(), list(range(0, 9, k)))

    def test_an_open_symbol_is_traced_for_each_value(self):
        def fill(x, n):
            return repeat(x, symbols=[n]) + 1

        compiled = torch.compile(fill, backend="aot_eager", fullgraph=True)
        x = numbers(1)
        for n in (3, 5):
            assert_close(compiled(x, n), x.repeat(n) + 1)

    def test_a_bad_argument_is_a_runtime_error(self):
        compiled = torch.compile(lambda x: scale(x, 2.0), backend="aot_eager", fullgraph=True)
        with self.assertRaisesRegex(RuntimeError, "x has rank 2, expected 1"):
            compiled(numbers(2, 2))


@needs_gpu
class OnTheGpu(unittest.TestCase):
    def setUp(self):
        self.gemm = tilecache.torch.kernel("gemm_dynamic")
        self.mirror = tilecache.torch.kernel("global_scratch")
        self.weight = numbers(1024, 1024, dtype=torch.float16)

    def layers(self, a, x):
        return self.gemm(a, self.weight), self.mirror(x)

    def check_layers(self, results, a, x):
        assert_close(results, (a @ self.weight, x.flip(0) * 2 + x[0]))

    def inputs(self, m):
        return numbers(m, 1024, dtype=torch.float16), numbers(m, 32)

    def test_tilelang_kernels_with_a_workspace_and_a_zeroed_output(self):
        for m in (1, 200):
            inputs = self.inputs(m)
            self.check_layers(self.layers(*inputs), *inputs)
        a, b = numbers(64, 1024, dtype=torch.float16), numbers(1024, 64, dtype=torch.float16)
        for _ in range(2):
            assert_close(tilecache.torch.kernel("split_k")(a, b), a.float() @ b.float())

    def test_the_kernel_waits_for_the_current_stream(self):
        x = torch.zeros(4, device=DEVICE)
        scale(x.fill_(0), 1.0)
        torch.cuda._sleep(1)
        torch.cuda.synchronize()
        with torch.cuda.stream(torch.cuda.Stream()):
            torch.cuda._sleep(100_000_000)
            self.assertEqual(scale(x.fill_(3), 2.0).tolist(), [6] * 4)

    def test_a_graph_replays_on_new_values(self):
        inputs = self.inputs(64)
        self.layers(*inputs)
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            results = self.layers(*inputs)
        for _ in range(2):
            for old, new in zip(inputs, self.inputs(64), strict=True):
                old.copy_(new)
            graph.replay()
            self.check_layers(results, *inputs)

    def test_compiled_with_graphs(self):
        compiled = torch.compile(self.layers, mode="reduce-overhead", fullgraph=True)
        for _ in range(4):
            inputs = self.inputs(64)
            self.check_layers(compiled(*inputs), *inputs)
        self.assertEqual(torch._dynamo.utils.counters["inductor"]["cudagraph_skips"], 0)

    def test_a_tensor_on_the_host_is_refused(self):
        with self.assertRaisesRegex(RuntimeError, "x is on the host"):
            accumulate(numbers(4), torch.zeros(4), None)


def tearDownModule():
    assert "tilelang" not in sys.modules


if __name__ == "__main__":
    python_tests.main()
