"""Files that NumPy and ml_dtypes write go through the tool, and NumPy reads what comes back."""

import itertools
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import ml_dtypes
import numpy
from numpy.testing import assert_array_equal

import python_tests

TOOL = os.path.abspath(sys.argv.pop(1))

NUMPYS_OWN = ["bool", "float16", "float32", "float64"] + [
    f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)
]
SHORT_REALS = [
    "bfloat16",
    "float8_e4m3fn",
    "float8_e4m3fnuz",
    "float8_e5m2",
    "float8_e5m2fnuz",
]


def every_value(dtype):
    size = numpy.dtype(dtype).itemsize
    return numpy.arange(256**size, dtype=f"u{size}").view(dtype)


class Files(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.directory = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        compiler = os.environ.get("CC", "cc")
        command = f"echo 'int call(void) {{ return 0; }}' | {compiler} -shared -xc - -o idle.so"
        subprocess.run(command, shell=True, cwd=cls.directory, check=True)

    def tool(self, *arguments):
        command = [TOOL, "--cache", "cache", *arguments]
        done = subprocess.run(command, cwd=self.directory, capture_output=True, text=True)
        if done.returncode != 0:
            raise ValueError(done.stderr)

    def declare(self, tensor):
        self.tool("add", "idle.so", "--name", "k", "--signature", f"x: {tensor}", "--replace")

    def pass_through(self, array, version=None):
        with open(self.directory / "in.npy", "wb") as file:
            numpy.lib.format.write_array(file, array, version)
        self.tool("run", "k", "x=in.npy", "--out", "x=out.npy")
        return numpy.load(self.directory / "out.npy")

    def test_each_dtype_in_either_order_and_byte_order(self):
        values = numpy.random.default_rng(1).integers(0, 100, (2, 3, 4))
        for name in NUMPYS_OWN:
            self.declare(f"{name}[a, b, c]")
            expected = (values % 2 if name == "bool" else values).astype(name)
            for order, byte_order in itertools.product("CF", "<>"):
                given = expected.astype(expected.dtype.newbyteorder(byte_order), order=order)
                assert_array_equal(self.pass_through(given), expected, strict=True)

    def test_each_version_and_rank(self):
        for shape in [(), (0,), (5,), (3, 0, 2), (1, 2) * 4]:
            self.declare(f"f32{list(shape)}")
            given = numpy.random.default_rng(2).random(shape, numpy.float32)
            for version in [(1, 0), (2, 0), (3, 0)]:
                assert_array_equal(self.pass_through(given, version), given, strict=True)

    def test_each_value_of_a_short_real_is_read_as_ml_dtypes_means_it(self):
        for name in SHORT_REALS:
            self.declare(f"{name}[n]")
            given = every_value(getattr(ml_dtypes, name))
            assert_array_equal(self.pass_through(given), given.astype("f4"), name, strict=True)

    def test_floats_round_as_ml_dtypes_rounds_them(self):
        for name in SHORT_REALS:
            self.declare(f"{name}[n]")
            dtype = getattr(ml_dtypes, name)
            exact = every_value(dtype).astype("f4")
            exact = numpy.unique(exact[numpy.isfinite(exact)])
            ties = exact[:-1] + numpy.diff(exact) / 2
            beside = [numpy.nextafter(ties, numpy.float32(end)) for end in (-numpy.inf, numpy.inf)]
            given = numpy.concatenate([exact, ties, *beside])
            assert_array_equal(self.pass_through(given), given.astype(dtype).astype("f4"), name)

    def test_what_would_be_misread_is_refused(self):
        for tensor, dtype, cause in [
            ("i4[n]", ml_dtypes.int4, "one element in each byte"),
            ("f4e2m1[n]", ml_dtypes.float4_e2m1fn, "one element in each byte"),
            ("f8e4m3[n]", ml_dtypes.float8_e5m2, "f8e5m2"),
            ("f64[n]", numpy.complex64, "<c8"),
            ("f64[n]", numpy.longdouble, "<f16"),
            ("i64[n]", "datetime64[s]", "<M8"),
            ("i32[n]", "U1", "<U1"),
            ("i32[n]", object, r"\|O"),
            ("i32[n]", [("a", "i4")], "records"),
        ]:
            self.declare(tensor)
            with self.assertRaisesRegex(ValueError, cause):
                self.pass_through(numpy.zeros(4, dtype))


if __name__ == "__main__":
    os.umask(0o022)
    python_tests.main()
