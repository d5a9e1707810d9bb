"""Operators made of TileLang's CPU kernels, exported and then run from C."""

import contextlib
import functools
import inspect
import io
import itertools
import json
import logging
import operator
import os
import random
import string
import subprocess
import sys
import unittest

import numpy
import torch

import python_tests
import runner
import tilecache
from host_kernels import (
    ExportCase,
    accumulate,
    affine,
    copy_with_trace,
    rectify,
    rotate,
    sum_blocks,
    use_scratch_directory,
)

LENGTHS = {"t": range(1, 301)}


def setUpModule():
    use_scratch_directory()
    unittest.enterModuleContext(contextlib.redirect_stderr(io.StringIO()))


def vector(t):
    return torch.randn(t)


def two_level_sum(x, alpha):
    """It has a branch, a block size that follows the length, and scratch."""
    scaled = affine()(x, alpha)
    block = 4 if len(x) <= 100 else 16
    partial = x.new_empty((len(x) + block - 1) // block)
    sum_blocks(block)(scaled, partial)
    total = x.new_empty(1)
    sum_blocks(1024)(partial, total)
    return total, partial


class Exporting(ExportCase):
    def assert_matches(self, function, calls):
        with runner.Runner(self.cache, "op") as server:
            for arguments in calls:
                self.assertEqual(server.differences(function, runner.as_list(arguments)), [])

    def miss(self, function, *arguments):
        with runner.Runner(self.cache, "op") as server, self.assertRaises(runner.Refused) as caught:
            server.differences(function, arguments)
        self.assertEqual(caught.exception.status, runner.NO_MATCH)
        return str(caught.exception)

    def assert_covered(self, *ranges):
        checked = runner.tool(self.cache, "check", "op", *ranges, "--target", "host")
        self.assertEqual(checked.returncode, 0, checked.stdout + checked.stderr)

    def signatures(self):
        return [each["signature"] for each in runner.variants(self.cache, "op")]

    def test_every_length_gives_the_bits_that_python_does(self):
        with contextlib.redirect_stderr(io.StringIO()) as report:
            ids = self.export(two_level_sum, lambda t: (vector(t), 0.5), LENGTHS)
        self.assertCountEqual(ids, [each["id"] for each in runner.variants(self.cache, "op")])
        self.assertRegex(report.getvalue(), r"t=101\.\.300: 3 steps, a workspace of up to 1,200 b")
        self.assertIn("the same bits at all", report.getvalue())
        self.assert_matches(two_level_sum, ((vector(t), t / 7) for t in LENGTHS["t"]))
        self.assertIn("t <= 300", self.miss(two_level_sum, vector(301), 0.5))
        history = json.loads(runner.tool(self.cache, "--json", "show", "op", "--history").stdout)
        self.assertEqual(len(history), 1)

    def test_the_verbs_take_a_program_like_any_entry(self):
        def function(x):
            return affine()(affine()(x, 2.0), 3.0)

        (_, general) = sorted(self.export(function, vector, LENGTHS), key=self.takes_many_sizes)
        self.assert_covered("t=1..300")
        gap = runner.tool(self.cache, "check", "op", "t=1..301", "--target", "host")
        self.assertIn("lacks a kernel for 1 of 301 shapes", gap.stderr)
        shown = runner.tool(self.cache, "show", f"@{general}").stdout
        self.assertRegex(shown, r"\n1 +affine\w*\(x, f32\(2\), scratch0, i32\(t\)\)\n2 +affine")
        for name in ("op", f"@{general}"):
            code = runner.tool(self.cache, "show", name, "--code").stdout
            self.assertIn("tc_arg_workspace", code)

        bundle, x, y = (self.directory / name for name in ("op.bundle", "x.npy", "y.npy"))
        numpy.save(x, numpy.arange(5, dtype="float32"))
        for command in (["verify"], ["doctor"], ["pack", bundle]):
            outcome = runner.tool(self.cache, *command)
            self.assertEqual(outcome.returncode, 0, outcome.stdout + outcome.stderr)
        outcome = runner.tool(bundle, "run", "op", f"x={x}", "--out", f"output0={y}")
        self.assertEqual(outcome.returncode, 0, outcome.stderr)
        self.assertEqual(numpy.load(y).tolist(), [4, 10, 16, 22, 28])

    def takes_many_sizes(self, entry):
        return "t >= 2" in runner.variants(self.cache, f"@{entry}")[0]["signature"]

    def test_an_input_that_is_written_is_inout(self):
        def function(x, total):
            sums = total.contiguous()
            accumulate()(x.t().contiguous(), sums)
            total.copy_(sums)

        def example(m, n):
            return torch.randn(n, m), torch.randn(m, 2 * n)[:, ::2]

        sizes = {"m": range(2, 6), "n": [1, 2, 3, 8, 16, 24]}
        self.export(function, example, sizes)
        wanted = "x: f32[n, m], inout total: f32[m, n] strides [2 * n, 2]"
        self.assertEqual({text[: len(wanted)] for text in self.signatures()}, {wanted})
        self.assert_matches(
            function, itertools.starmap(example, itertools.product(*sizes.values()))
        )
        self.assertIn("n = 12", self.miss(function, *example(2, 12)))
        self.assert_covered("m=2..5", "n=1..3,8..24:8")

    def test_a_write_counts_even_if_it_changes_nothing_in_the_example(self):
        def function(x, y, z):
            rectify()(x[1:])
            y.zero_()
            return affine()(z, 1.0)

        self.export(function, lambda: (torch.rand(4), torch.zeros(4), vector(4)))
        (signature,) = self.signatures()
        self.assertRegex(signature, r"^inout x: f32\[4\], inout y: f32\[4\], z: ")

    def test_a_size_has_the_type_and_the_text_that_it_has_in_python(self):
        def matches(t):
            match t:
                case int(count) if count == 7:
                    return True

        dispatches = functools.singledispatch(lambda t: False)
        dispatches.register(int, lambda t: t == 7)
        tests = [
            matches,
            dispatches,
            lambda t: isinstance(t, int) and t == 7,
            lambda t: isinstance(t / 2, float) and t == 7,
            lambda t: str(t) == "7",
            lambda t: f"{t:02}x4" == "07x4",
            lambda t: repr([t]) == "[7]",
            lambda t: string.Template("$t").substitute(t=t) == "7",
        ]
        for is_special in tests:

            def function(x, is_special=is_special):
                return affine()(x, 2.0 if is_special(len(x)) else 1.0)

            self.export(function, vector, {"t": range(1, 21)}, replace=True)
            self.assert_matches(function, map(vector, range(1, 21)))

    def test_a_message_may_show_sizes_and_numbers(self):
        def function(x, alpha):
            logging.getLogger(__name__).debug(f"scaling {tuple(x.shape)} by {alpha}")
            torch._assert(len(x) > 0, f"{len(x)} is too short")
            count = len(x) if isinstance(len(x), torch.SymInt) else int(len(x))
            return affine()(x[:count], alpha)

        self.assertEqual(len(self.export(function, lambda t: (vector(t), 0.5), LENGTHS)), 2)

    def test_a_size_that_every_variant_builds_in_still_gives_the_output_its_shape(self):
        def function(x):
            return x.new_full((2 * int(x.shape[0]), x.shape[1]), 1.0)

        self.export(function, lambda b, t: torch.zeros(b, t), {"b": range(1, 5), "t": range(2, 9)})
        self.assertEqual(len(self.signatures()), 4)
        for signature in self.signatures():
            self.assertIn("out output0: f32[2 * b, t]", signature)
        self.assert_covered("b=1..4", "t=2..8")
        self.assertIn("b == 4 does not hold, with b = 5", self.miss(function, torch.zeros(5, 2)))

    def test_numbers_stay_parameters_if_they_are_sizes_or_pass_unchanged(self):
        def function(x, bias, shift, count, padded):
            assert bias is None
            return rotate()(x[:count].contiguous(), shift), x.new_ones(padded)

        def example(k, shift=3):
            return vector(40), None, shift, k, 2 * k + 1

        self.export(function, example, {"k": range(1, 41)})
        for signature in self.signatures():
            self.assertRegex(signature, r"^x: f32\[40\], shift: i32, k: i64, padded: i64, out")
        self.assert_matches(function, (example(k, k + 5) for k in range(1, 41)))
        self.assertIn("padded", self.miss(function, vector(40), None, 3, 4, 4))

    def test_with_no_sizes_the_entry_is_for_the_example_alone(self):
        module = torch.nn.Module()
        module.forward = lambda *where: affine()(where[0], 2.0)
        self.export(module, lambda: vector(7))
        self.assertEqual(self.signatures(), ["where0: f32[7], out output0: f32[7]"])
        self.assert_matches(module, [vector(7)])
        self.miss(module, vector(8))

    def test_what_no_expression_can_say_becomes_a_range(self):
        def function(x):
            sums = x.new_empty(1)
            sum_blocks(1 << (len(x) - 1).bit_length())(x, sums)
            return sums

        self.export(function, vector, {"t": range(5, 33)})
        bounds = sorted(text.partition("t: i64, ")[2] for text in self.signatures())
        self.assertEqual(bounds, ["t >= 17, t <= 32", "t >= 5, t <= 8", "t >= 9, t <= 16"])

    def test_a_dimension_that_follows_no_formula_is_a_size_of_its_own(self):
        def function(x, table):
            return affine()(x, 2.0), affine()(table, 3.0)

        self.export(function, lambda t: (vector(t), vector(random.randint(1, t))), LENGTHS)
        self.assertIn("table: f32[table_dim0]", self.signatures()[0])
        self.assert_matches(function, [(vector(1), vector(1)), (vector(9), vector(30))])

    def test_an_empty_tensor_may_have_any_strides(self):
        def function(x):
            return copy_with_trace()(x, x.new_empty(2, 0, 4))

        self.export(function, vector, LENGTHS)
        self.assert_matches(function, map(vector, (1, 7)))

    def test_scratch_that_is_never_live_together_shares_space(self):
        def function(x):
            for _ in range(6):
                x = affine()(x, 0.5)
            return x

        self.export(function, vector, {"t": range(2, 100)})
        self.assertEqual(self.signatures()[0].count("workspace"), 2)
        self.assert_matches(function, [vector(99)])

    def test_a_used_name_needs_append_or_replace(self):
        def scaled_by(alpha):
            return lambda x: affine()(x, alpha)

        first = self.export(scaled_by(2.0), vector, {"t": range(2, 9)})
        with self.assertRaisesRegex(tilecache.Error, "replace=True"):
            self.export(scaled_by(3.0), vector, {"t": range(2, 9)})
        second = self.export(scaled_by(2.0), vector, {"t": range(9, 20)}, append=True)
        self.assertCountEqual(first + second, [x["id"] for x in runner.variants(self.cache, "op")])
        self.export(scaled_by(3.0), vector, {"t": range(2, 9)}, replace=True)
        self.assertEqual(len(self.signatures()), 1)
        self.assert_matches(scaled_by(3.0), [vector(5)])

    def test_importing_the_package_needs_no_other(self):
        code = "import sys, tilecache; sys.exit(bool({'torch', 'sympy'} & set(sys.modules)))"
        subprocess.run([sys.executable, "-c", code], check=True)

    def test_the_released_library_lists_a_program_refuses_it_and_keeps_it(self):
        self.export(two_level_sum, lambda t: (vector(t), 0.5), {"t": range(2, 50)})

        def released(*arguments):
            command = [os.environ["RELEASED_TOOL"], "--cache", self.cache, *arguments]
            return subprocess.run(command, capture_output=True, text=True, check=False)

        self.assertEqual([x["name"] for x in json.loads(released("--json", "ls").stdout)], ["op"])
        refused = released("run", "op", "t=5", "alpha=1")
        self.assertIn("does not know the ABI 'program'; upgrade it", refused.stderr)
        for path in self.cache.rglob("*"):
            os.utime(path, (0, 0))
        self.assertEqual(released("gc", "--older", "1s").returncode, 0)
        self.assertEqual(released("verify").returncode, 0)
        self.assert_matches(two_level_sum, [(vector(49), 2.0)])


class Refusing(ExportCase):
    def refusal(self, function, example=vector, sizes=LENGTHS):
        with self.assertRaises(tilecache.Error) as caught:
            self.export(function, example, sizes)
        self.assertFalse(self.cache.exists())
        return str(caught.exception)

    def assert_refused_at_mark(self, function, reason, *example):
        """The function's source marks the line with a comment."""
        lines, first = inspect.getsourcelines(function)
        line = first + next(place for place, text in enumerate(lines) if "# here" in text)
        message = self.refusal(function, *example)
        self.assertTrue(message.startswith(f"{__file__}:{line}: "), message)
        self.assertIn(reason, message)

    def test_reading_a_value_is_refused_at_its_line_even_after_other_obstacles(self):
        for read in (
            float,
            bool,
            torch.Tensor.item,
            operator.methodcaller("tolist"),
            torch.nonzero,
        ):

            def function(x, read=read):
                total = x.sum()
                read(total)  # here
                return affine()(x, 1.0)

            with self.subTest(read=read):
                self.assert_refused_at_mark(function, "reads a tensor's value on the host")

    def test_a_refusal_stands_even_if_the_function_catches_it(self):
        def function(x):
            with contextlib.suppress(Exception):
                x[0].item()  # here
            return affine()(x, 1.0)

        self.assert_refused_at_mark(function, "reads a tensor's value")

    def test_an_operation_that_cannot_be_recorded_is_named(self):
        def function(x):
            y = affine()(x, 1.0)
            return torch.sin(y)  # here

        self.assert_refused_at_mark(
            function, "aten.sin.default, which export compiles only for a GPU"
        )

    def test_a_captured_tensor_must_become_an_argument(self):
        weight = vector(4)

        def function(x):
            return x.clone(), affine()(weight, 1.0)  # here

        self.assert_refused_at_mark(function, "pass that tensor as an argument")

    def test_work_through_an_address_is_refused(self):
        def function(x):
            assert x.data_ptr() % 4 == 0
            hex(x.data_ptr())  # here
            return x.clone()

        self.assert_refused_at_mark(function, "work that the trace cannot see")

    def test_a_number_that_is_computed_with_must_become_a_constant(self):
        def function(x, alpha):
            return affine()(x, alpha * 2)  # here

        self.assert_refused_at_mark(function, "make it a constant", lambda t: (vector(t), 0.5))
        unused = self.refusal(lambda x, alpha: x.clone(), lambda t: (vector(t), 0.5))
        self.assertIn("alpha reaches no kernel", unused)

    def test_a_number_cannot_choose_a_branch_by_its_type_or_its_text(self):
        for is_special in (lambda a: isinstance(a, float) and a < 0, lambda a: f"{a}" == "-1.0"):

            def function(x, alpha, is_special=is_special):
                return affine()(affine()(x, alpha), 2.0 if is_special(alpha) else 1.0)

            self.assertIn("the number alpha", self.refusal(function, lambda t: (vector(t), 0.5)))

    def test_a_flag_is_compared_with_both_values(self):
        def function(x, flag):
            return affine()(rotate()(x, flag), 2.0 if flag is True else 1.0)

        self.assertRegex(
            self.refusal(function, lambda t: (vector(t), False)), "differs from Python.*flag=True"
        )
        self.export(lambda x, flag: rotate()(x, flag), lambda t: (vector(t), False), LENGTHS)

    def test_state_that_changes_between_calls_is_shown(self):
        calls = itertools.count()
        message = self.refusal(lambda x: affine()(x, float(next(calls))))
        self.assertRegex(message, r"f32\(2.0\).* became .*f32\(3.0\).* keeps state between calls")

    def test_too_many_variants_name_what_multiplies_them(self):
        def function(x):
            return x.new_full((1,), hash(len(x)) % 3)

        line = function.__code__.co_firstlineno + 1
        self.assertRegex(
            self.refusal(function), f"more than 128 variants.*host.py:{line} changes with t"
        )

    def test_a_difference_from_python_is_found_at_an_edge(self):
        def function(x):
            is_real_and_longest = type(len(x)) is int and len(x) == 300
            return affine()(x, 2.0 if is_real_and_longest else 1.0)

        self.assertIn("output 0 differs from Python's at t=300", self.refusal(function))

    def test_results_that_are_all_nan_prove_nothing(self):
        message = self.refusal(lambda x: affine()(x, 1.0), lambda t: torch.full((t,), torch.nan))
        self.assertIn("all NaN", message)

    def test_mistakes_in_the_call_name_their_cause(self):
        def function(x):
            return x.clone()

        mistakes = [
            (lambda t: (vector(t), "fast"), LENGTHS, "cannot take the example's 2 arguments"),
            (lambda t: "fast", LENGTHS, "no device"),
            (lambda t: ([vector(t)],), LENGTHS, "a list, tuple or dict as one argument"),
            (lambda n: vector(n), LENGTHS, "the example fails at t=1: TypeError"),
            (lambda t: vector(3), LENGTHS, "no argument shows the size t"),
            (lambda t: torch.zeros([1] * min(t, 2)), LENGTHS, "other arguments, dtypes or ranks"),
            (vector, {"t": 5}, "must be a range or a list"),
            (vector, {"t": [1.5]}, "must be a range or a list"),
            (vector, {"t": range(0)}, "needs from 1 to"),
            (vector, {"t; rm": [1]}, "needs a name of ASCII letters"),
        ]
        for example, sizes, reason in mistakes:
            self.assertIn(reason, self.refusal(function, example, sizes))
        wrong_dtype = self.refusal(lambda x: affine()(x, 1.0), lambda t: vector(t).double())
        self.assertRegex(wrong_dtype, r"host.py:\d+: the function fails in Python")
        self.assertIn("launches nothing", self.refusal(lambda x: None))
        self.assertIn("return only tensors", self.refusal(lambda x: (x.clone(), 3)))
        self.assertIn("fails in Python at t=150", self.refusal(lambda x: x.view(7)))


if __name__ == "__main__":
    python_tests.main()
