"""Random functions of views, branches and scratch, held against Python at every size.

$SEEDS, as FIRST:LAST, chooses other functions.
"""

import contextlib
import io
import itertools
import os
import random

import torch

import python_tests
import runner
from host_kernels import ExportCase, accumulate, affine, use_scratch_directory

SIZES = {"b": range(1, 4), "t": range(1, 21)}
ACTIONS_IN_A_FUNCTION = 7


def setUpModule():
    use_scratch_directory()


def view(choose, x):
    """Keeps the rank, and is never empty."""
    rows, columns = x.shape
    return choose(
        [
            lambda: x.t(),
            lambda: x[:, :: choose([2, 3])],
            lambda: x[rows // 2 :],
            lambda: x[:, -1:],
            lambda: x[:, : (columns + 3) // 4],
            lambda: x.reshape(1, -1),
            lambda: x.contiguous().view(columns, rows),
        ]
    )()


def add_into_new(choose, x):
    total = x.new_full(x.shape, choose([0.0, 1.5]))
    accumulate()(x.contiguous(), total)
    return total


def add_in_place(choose, x):
    total = x.contiguous()
    accumulate()(x[:1].expand(x.shape).clone(memory_format=torch.contiguous_format), total)
    return x.copy_(total)


def fill_a_view(choose, x):
    part = view(choose, x)
    if choose([True, False]):
        part[0] = choose([0, -2.5])
    else:
        part.zero_()
    return x


def scale(choose, x):
    return affine()(x.contiguous().view(-1), choose([0.5, -3.0])).view(x.shape)


def join(choose, x):
    return choose(
        [
            lambda: torch.cat([x, scale(choose, x)], choose([0, 1])),
            lambda: torch.nn.functional.pad(x, (1, 2), value=0.25),
            lambda: torch.stack([x[0], x[-1]], 1),
        ]
    )()


ACTIONS = [view, view, add_into_new, add_in_place, fill_a_view, scale, join]


def random_function(seed):
    def function(x, y):
        generator = random.Random(seed)
        b, t = x.shape
        conditions = [lambda: t > 11, lambda: t % 4 == 0, lambda: b * t < 9, lambda: b == 2]
        condition = generator.choice(conditions)
        live = [x, y]
        for _ in range(ACTIONS_IN_A_FUNCTION):
            action, other = generator.choices(ACTIONS, k=2)
            if generator.random() < 0.3 and condition():
                action = other
            choose = random.Random(generator.random()).choice
            live.append(action(choose, generator.choice(live[-3:])))
        return live[-1], generator.choice(live)

    return function


def example(b, t):
    return torch.randn(b, t), torch.randn(t + 1, 6)[:, 1:4]


class RandomPrograms(ExportCase):
    def test_each_matches_python_at_every_size(self):
        first, last = map(int, os.environ.get("SEEDS", "1:12").split(":"))
        for seed in range(first, last + 1):
            with self.subTest(seed=seed), contextlib.redirect_stderr(io.StringIO()):
                function = random_function(seed)
                self.export(function, example, SIZES, replace=True)
                with runner.Runner(self.cache, "op") as server:
                    for b, t in itertools.product(*SIZES.values()):
                        self.assertEqual(server.differences(function, example(b, t)), [], (b, t))


if __name__ == "__main__":
    python_tests.main()
