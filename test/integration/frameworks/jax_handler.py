"""The JAX handler against JAX's own results, on $TEST_DEVICE: cpu or cuda."""

import os
import sys
import tempfile
import unittest

import jax
import jax.numpy as jnp
import numpy
from numpy.testing import assert_array_equal

import python_tests
import tilecache

DEVICE = os.environ.get("TEST_DEVICE", "cpu")
needs_gpu = python_tests.only_if(DEVICE == "cuda")
jax.config.update("jax_platforms", DEVICE)

scale = tilecache.jax.kernel("scale")
spread = tilecache.jax.kernel("spread")
accumulate = tilecache.jax.kernel("accumulate")
differences = tilecache.jax.kernel("differences")
framed = tilecache.jax.kernel("framed")


def numbers(*shape, dtype=numpy.float32):
    """Small integers, so that every result is exact."""
    return jax.device_put(numpy.random.randint(-3, 4, shape).astype(dtype))


def model(total, x, starts):
    sums, counts = spread(x.T, 2)
    return accumulate(total, scale(sums, 0.5), None), counts, differences(starts)


@jax.jit
def reference(total, x, starts):
    return total + 0.5 * x.sum(0)[::-1], jnp.arange(0, len(total), 2), jnp.diff(starts)


def assert_all_equal(actual, expected):
    for ours, theirs in zip(actual, expected, strict=True):
        assert_array_equal(ours, theirs, strict=True)


class Results(unittest.TestCase):
    def test_eager_and_jitted(self):
        inputs = numbers(5), numbers(7, 5), numbers(9, dtype=numpy.int32)
        expected = jax.device_get(reference(*inputs))
        assert_all_equal(model(*inputs), expected)
        assert_all_equal(jax.jit(model)(*inputs), expected)

    def test_an_array_that_is_written_and_read_keeps_its_value(self):
        x = numbers(6)
        before = numpy.array(x)
        doubled = jax.jit(lambda x: accumulate(scale(x, 2.0), scale(x, 2.0), x))(x)
        assert_array_equal(doubled, 3 * before + 2 * before[::-1])
        assert_array_equal(accumulate(x, x, None), before + before[::-1])
        assert_array_equal(x, before)

    def test_an_exported_operator(self):
        for t in (1, 5):
            x = numbers(t, 4)
            assert_array_equal(jax.jit(framed)(x), jnp.concatenate([jnp.ones((1, t)), x.T]))

    def test_mapped(self):
        x = numbers(3, 4)
        assert_array_equal(jax.vmap(lambda row: scale(row, 2))(x), 2 * numpy.array(x))

    def test_an_open_symbol_follows_the_inputs(self):
        x = numbers(1)
        assert_array_equal(tilecache.jax.kernel("repeat")(x, 3), numpy.array(x).repeat(3))

    def test_a_name_stays_text(self):
        x = numbers(3)
        assert_array_equal(tilecache.jax.kernel('odd "name\\ é')(x, 2.0), 2 * numpy.array(x))


class Errors(unittest.TestCase):
    def test_a_bad_argument_is_a_type_error_while_tracing(self):
        with self.assertRaisesRegex(TypeError, "x has dtype f16, expected f32"):
            jax.jit(lambda x: scale(x, 2.0))(numbers(4, dtype=numpy.float16))
        with self.assertRaisesRegex(TypeError, "got 1 input, expected 2"):
            scale(numbers(4))

    def test_what_only_a_launch_can_see_is_a_runtime_error(self):
        with self.assertRaisesRegex(jax.errors.JaxRuntimeError, "alpha is 1e.300, out of range"):
            jax.jit(lambda x: scale(x, 1e300))(numbers(4)).block_until_ready()

    def test_unknown_roles_say_how_to_mark_them(self):
        with self.assertRaisesRegex(TypeError, "reads or writes x; mark .* --refine"):
            tilecache.jax.kernel("unmarked")

    def test_another_cache_may_be_named(self):
        with tempfile.TemporaryDirectory() as empty:
            layered = tilecache.jax.kernel("scale", f"{empty}:{os.environ['TILECACHE_DIR']}")
            assert_array_equal(layered(jnp.ones(2), 3.0), [3, 3])
            with self.assertRaisesRegex(TypeError, "no kernel called 'scale'"):
                tilecache.jax.kernel("scale", cache=empty)


@needs_gpu
class OnTheGpu(unittest.TestCase):
    def test_tilelang_kernels_with_graphs_allowed(self):
        gemm, mirror, split_k = map(
            tilecache.jax.kernel, ("gemm_dynamic", "global_scratch", "split_k")
        )

        def layers(a, b, narrow, x):
            return gemm(a, b), mirror(x), split_k(a, narrow)

        options = {"xla_gpu_graph_min_graph_size": 1}
        jitted = jax.jit(layers, compiler_options=options)
        for function in (layers, jitted, jitted, jitted):
            shapes = (64, 1024), (1024, 1024), (1024, 64)
            inputs = *(numbers(*shape, dtype=numpy.float16) for shape in shapes), numbers(64, 32)
            a, b, narrow, x = (numpy.array(array, numpy.float32) for array in inputs)
            expected = (a @ b).astype(numpy.float16), x[::-1] * 2 + x[0], a @ narrow
            assert_all_equal(function(*inputs), expected)


def tearDownModule():
    assert "tilelang" not in sys.modules


if __name__ == "__main__":
    python_tests.main()
