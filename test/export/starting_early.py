"""How export schedules early starts. Triton really compiles, but nothing runs or is timed."""

import contextlib
import dataclasses
import io
import itertools
import math
import random
import re
import subprocess
import tempfile
import unittest
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import torch
import triton
import triton.language as tl

import python_tests
from stand_in import export_without_gpu
from tilecache._export import early_starts
from tilecache._export.constraints import Region
from tilecache._export.coverage import Sizes
from tilecache._export.exporter import Exporter
from tilecache._export.program import Address, Buffer, WeightsLayout, share_output_shapes
from tilecache._export.program_timing import Timer
from tilecache._export.step_groups import Dependencies
from tilecache._export.waiting_kernels import Rewriter
from triton_tracing import doubled, scale_any, vector

POINT = {"t": 500}


@triton.jit
def store_through(table):
    tl.store(tl.load(table).to(tl.pointer_type(tl.float32)), 1.0)


@triton.jit
def store_in_assembly(table):
    code: tl.constexpr = "st.global.u32 [$1], 0; mov.u32 $0, 0;"
    tl.inline_asm_elementwise(code, "=r,l", [tl.load(table)], tl.int32, False, 1)


@triton.jit(noinline=True)
def store_one(y):
    tl.store(y, 1.0)


@triton.jit
def call_and_store(y):
    store_one(y)
    tl.store(y + 1, 2.0)


def double(x):
    return doubled(x, BLOCK=128)


def two_branches(x):
    y = double(x)
    return double(double(y)), double(double(y))


def forms_of(program):
    """Each step's form, with a star if it is launched early."""
    heads = [re.match(r"\w+", step)[0] for step in program.outline()]
    forms = [re.sub(r"^(scale_any|elementwise_kernel)(_\d+)?_?", "", x) or "plain" for x in heads]
    stars = ["*" * step.endswith(" programmatic") for step in program.outline()]
    return " ".join(map("".join, zip(forms, stars, strict=True)))


class Scheduling(unittest.TestCase):
    def setUp(self):
        self.directory = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.enterContext(contextlib.redirect_stderr(io.StringIO()))

    def rewriter(self, function, example=vector):
        sizes, cache = {"t": range(2, 1001)}, self.directory / "cache"
        self.plain = export_without_gpu(function, "op", example, sizes, cache).programs[0]
        return Rewriter(self.plain, None)

    def first_programs(self, function, example=vector):
        rewriter = self.rewriter(function, example)
        return rewriter.rewrite(rewriter.first_schedules(POINT))

    def accesses(self, part):
        """Its loads, stores, waits, signals and clearings of the cache, as in the machine code."""
        cubin = self.directory / "part.cubin"
        cubin.write_bytes(part.code)
        code = subprocess.check_output([triton.knobs.nvidia.nvdisasm.path, cubin], text=True)
        names = {"ACQBULK": "wait", "PREEXIT": "signal", "CCTL.IVALL": "clear"}
        names |= {"LDG": "load", "STG": "store"}
        return " ".join(names[each] for each in re.findall("|".join(names), code))

    def test_only_a_kernel_that_waits_starts_early_or_follows_a_signal(self):
        programs = self.first_programs(lambda x: double(double(torch.zeros_like(x))).zero_())
        self.assertEqual(
            list(map(forms_of, programs)),
            ["fill plain waits* waits*", "fill signals signals* waits*"],
        )

    def test_independent_kernels_are_brought_together(self):
        *_, waiting, in_between, signalling = self.first_programs(two_branches)
        self.assertEqual(forms_of(waiting), "plain signals* overlaps* signals* overlaps*")
        self.assertEqual(
            forms_of(in_between), "plain signals* overlaps_signals* signals* overlaps*"
        )
        self.assertEqual(
            forms_of(signalling), "signals signals* overlaps_signals* signals* overlaps*"
        )
        outputs = [re.findall(r"output\d", step) for step in waiting.outline()]
        self.assertEqual(outputs, [[], [], [], ["output0"], ["output1"]])

    def test_a_kernel_that_is_not_needed_yet_is_also_tried_behind_later_ones(self):
        def function(x):
            return doubled(x, BLOCK=512), double(double(double(double(x))))

        places = {
            next(place for place, step in enumerate(each.outline()) if "output0" in step)
            for each in self.first_programs(function)
        }
        self.assertEqual(places, {0, 2, 3})

    def test_a_small_result_that_nothing_reads_does_not_hold_its_kernel_back(self):
        def function(x):
            double(x[: len(x) // 128 + 1])
            return double(double(double(double(x))))

        sizes, cache = {"t": range(256, 1 << 24)}, self.directory / "cache"
        plain = export_without_gpu(function, "op", vector, sizes, cache).programs[0]
        self.assertIn(0, Rewriter(plain, None).first_schedules(POINT)[-1].groups[2])

    def test_the_machine_code_keeps_the_order_of_each_form(self):
        parts = {k: v for each in self.first_programs(two_branches) for k, v in each.parts.items()}
        for form, expected in {
            "waits": "wait load store",
            "signals": "wait signal load store",
            "overlaps": "clear load store wait",
            "overlaps_signals": "signal clear load store wait",
        }.items():
            self.assertEqual(self.accesses(parts[f"scale_any_{form}"]), expected)

    def test_a_written_input_may_be_any_other_input(self):
        def function(x, y):
            scale_any[(triton.cdiv(len(x), 128),)](x, x, len(x), BLOCK=128)
            return double(y)

        programs = self.first_programs(function, lambda t: (vector(t), vector(t)))
        self.assertEqual(list(map(forms_of, programs)), ["plain waits*", "signals waits*"])

    def test_a_kernel_that_loads_an_address_overlaps_with_none(self):
        def function(x, table):
            first = double(x)
            store_through[(1,)](table)
            second = double(x)
            store_in_assembly[(1,)](table)
            return first, second, double(x)

        def example(t):
            return vector(t), torch.empty(1, dtype=torch.int64, device="cuda")

        self.assertEqual(
            list(map(forms_of, self.first_programs(function, example))),
            [
                "plain store_through_waits* waits* store_in_assembly_waits* waits*",
                "signals store_through_signals* signals* store_in_assembly_signals* waits*",
            ],
        )

    def test_a_kernel_that_starts_early_by_itself_keeps_the_one_before_it(self):
        def function(x):
            first, second, third = double(x), doubled(x, BLOCK=512), torch.empty_like(x)
            scale_any[(1,)](first, third, len(x), BLOCK=1024, launch_pdl=True)
            return second, third

        for program in self.first_programs(function):
            self.assertIn("output0", program.outline()[1])

    def test_only_the_kernel_waits_at_its_end_and_no_function_that_it_calls(self):
        def function(x):
            first, second = x.new_empty(2), x.new_empty(2)
            call_and_store[(1,)](first)
            call_and_store[(1,)](second)
            return first, second

        part = self.first_programs(function)[-1].parts["call_and_store_overlaps"]
        self.assertEqual(self.accesses(part).count("wait"), 1)

    def test_a_cut_of_one_size_leaves_the_output_of_the_others_as_it_is(self):
        def function(x):
            count = len(x) if len(x) < 63 else 63
            return double(x.new_zeros(count))

        exporter = export_without_gpu(
            function, "op", vector, {"t": range(2, 99)}, self.directory / "c"
        )
        (long,) = [each for each in exporter.programs if each.region.contains({"t": 63})]
        cuts = [
            dataclasses.replace(long, region=Region({"t": x}))
            for x in (range(63, 64), range(64, 99))
        ]
        share_output_shapes([each for each in exporter.programs if each is not long] + cuts)
        self.assertEqual(cuts[1].outputs[0].shape, [63])

    def test_a_kernel_whose_grid_may_be_empty_is_not_relied_on_to_wait(self):
        def function(x):
            y = double(x)
            scale_any[(len(x) // 128,)](x, y, len(x), BLOCK=128)
            return y

        self.assertFalse(self.rewriter(function).can_start_early())

    def test_the_search_keeps_just_the_signals_that_help(self):
        def function(x):
            for block in (32, 64, 128, 256, 512):
                x = doubled(x, BLOCK=block)
            return x

        def time(programs):
            signals = [["signals" in form for form in forms_of(x).split()] for x in programs]
            return [100 + sum(itertools.compress([-2, 5, -1, 3, 0], each)) for each in signals]

        rewriter = self.rewriter(function)
        (best,) = rewriter.rewrite([early_starts.find_fastest(rewriter, POINT, time)])
        self.assertEqual(forms_of(best), "signals waits* signals* waits* waits*")

    def test_each_part_of_the_range_gets_its_fastest_form(self):
        self.rewriter(double)
        sizes = [10, 40, 250]
        found = {size: dataclasses.replace(self.plain, steps=[[f"for {size}"]]) for size in sizes}
        programs = [self.plain, *found.values()]

        def divide(*rows):
            trials = [
                ({"t": size}, lambda timed, row=row: [row[programs.index(x)] for x in timed])
                for size, row in zip(sizes, rows, strict=True)
            ]
            divided = early_starts.divide(self.plain, "t", trials, lambda at, _: found[at["t"]])
            lengths = [(each.outline()[0][:6], each.region.ranges["t"]) for each in divided]
            return [(form, t[0], t[-1]) for form, t in lengths]

        self.assertEqual(
            divide([10, 9, 0, 0], [20, 18.1, 18, 0], [90, 80, 0, 85]), [("for 10", 2, 1000)]
        )
        self.assertEqual(
            divide([10, 9, 0, 0], [20, 19, 18, 0], [90, 0, 90.1, 90.2]),
            [("for 10", 2, 20), ("for 40", 21, 100), ("scale_", 101, 1000)],
        )
        self.assertEqual(divide(*[[10, 9.95, math.inf, 9.99]] * 3), [("scale_", 2, 1000)])

    def test_a_range_that_cannot_be_cut_gets_a_form_that_never_loses(self):
        self.rewriter(double)
        programs = [dataclasses.replace(self.plain, steps=[[str(index)]]) for index in range(3)]
        for times, expected in [
            ([[10, 9, 8], [90, 89, 88]], "2"),
            ([[10, 9, 5], [90, 89, 92]], "1"),
            ([[10, 9.95, math.inf]], "0"),
            ([], "0"),
        ]:
            self.assertEqual(early_starts.pick_for_all(programs, times).outline(), [expected])

    def test_a_size_that_varies_alone_is_timed_at_each_power_of_two(self):
        sizes = Sizes({"t": range(1, 1000), "b": range(1, 9)})
        points = sizes.points_to_time(Region({"t": range(3, 100, 3), "b": range(2, 3)}))
        self.assertEqual(points, [{"t": t, "b": 2} for t in (3, 6, 9, 18, 33, 66)])
        self.assertEqual(
            len(sizes.points_to_time(Region({"t": range(9, 99), "b": range(2, 9)}))), 3
        )


class Timing(unittest.TestCase):
    def test_a_candidate_that_differs_or_cannot_be_stored_is_never_the_fastest(self):
        def function(x):
            return torch.cat([x, x])

        exporter = Exporter(function, lambda: torch.randn(8), Sizes({}), "op", None)
        with contextlib.redirect_stderr(io.StringIO()):
            exporter.cover()
        (plain,) = exporter.programs
        candidates = [
            dataclasses.replace(plain, steps=steps)
            for steps in (plain.steps[::-1], plain.steps[:1], plain.steps * 5000)
        ]
        timer = Timer(plain, exporter.interface, None, [torch.randn(8)])
        self.assertEqual(timer.time(candidates[1:]), [math.inf, math.inf])
        self.assertEqual(timer.time(candidates[2:]), [math.inf])
        with mock.patch.object(timer, "_time_as_graphs", lambda runs: [1] * len(runs)):
            self.assertEqual(timer.time([plain, *candidates]), [1, 1, math.inf, math.inf])


def group_of_each(groups):
    return sorted((place, index) for index, group in enumerate(groups) for place in group)


class Grouping(unittest.TestCase):
    def test_a_step_moves_exactly_as_far_as_nothing_forbids(self):
        generator = random.Random(0)
        names = ["scratch0", "scratch1", "scratch2", "output0", "x", "y", "weights"]
        buffers = [Buffer(16, name) for name in names]
        for _ in range(500):
            weights = WeightsLayout(Buffer(16, "weights", is_written=generator.random() < 0.2), {})
            callers = {"x", "y", "weights"} if weights.parameter.is_written else {"x", "y"}
            steps = [
                [Address(x, 0, is_written=generator.random() < 0.3) for x in chosen]
                for chosen in (generator.sample(buffers, 2) for _ in range(10))
            ]
            movable = {place for place in range(10) if generator.random() < 0.9}
            program = SimpleNamespace(steps=steps, workspaces=buffers[:3], outputs=buffers[3:4])

            def conflict(a, b, callers=callers):
                names = {a.buffer.name, b.buffer.name}
                return (a.is_written or b.is_written) and (len(names) == 1 or names <= callers)

            ordered = [
                (first, second)
                for first, second in itertools.combinations(range(10), 2)
                if not {first, second} <= movable
                or any(conflict(a, b) for a in steps[first] for b in steps[second])
            ]
            earliest = [0] * 10
            for first, second in ordered:
                earliest[second] = max(earliest[second], earliest[first] + 1)
            dependencies = Dependencies(program, weights, movable)
            self.assertEqual(
                group_of_each(dependencies.earliest_groups()), list(enumerate(earliest))
            )

            for delay in range(4):
                delayed = [min(index + delay, max(earliest)) for index in earliest]
                for first, second in reversed(ordered):
                    delayed[first] = min(delayed[first], delayed[second] - 1)
                found = group_of_each(dependencies.delayed_groups(delay))
                self.assertEqual(found, list(enumerate(delayed)))


if __name__ == "__main__":
    python_tests.main()
