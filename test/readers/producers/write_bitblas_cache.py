"""Has BitBLAS build the test operators and save them as a database, with no GPU."""

import functools
import importlib.util
import os
import sys
from pathlib import Path
from unittest import mock

import torch

from cases import INT4, Case, exactly, given, given_nibbles, roughly, save_cases, small_integers

# Its schedules and headers for Hopper do not build. So it builds for Ampere, and nvcc is asked to
# assemble the same code for Hopper as well.
TARGET = "cuda -arch=sm_80"
ALSO_FOR_HOPPER = {"NVCC_APPEND_FLAGS": "-gencode arch=compute_80,code=sm_90"}
DEVICE = {
    "exist": True,
    "compute_version": "8.0",
    "max_shared_memory_per_block": 48 * 1024,
    "multi_processor_count": 108,
    "warp_size": 32,
}
N, K, GROUP = 384, 256, 128


def import_bitblas():
    """It asks its own copy of TVM for a device while it is being imported."""
    package = Path(importlib.util.find_spec("bitblas").origin).parent
    sys.path.insert(0, str(package / "3rdparty/tvm/python"))
    import tvm

    for name, value in DEVICE.items():
        setattr(tvm.runtime.Device, name, value)
    torch.Tensor.cuda = lambda tensor: tensor

    import bitblas
    from bitblas.builder.lib_generator import LibraryGenerator as Generator

    Generator.compile_lib = mock.patch.dict(os.environ, ALSO_FOR_HOPPER)(Generator.compile_lib)
    return bitblas


def nibbles(values):
    """Two to a byte, the first in the low bits."""
    return (values[:, 0::2] & 15) | (values[:, 1::2] << 4)


def by_column(groups):
    return groups.float().repeat_interleave(GROUP, dim=1)


def random_weights(low, high):
    return torch.randint(low, high, (N, K), dtype=torch.int8)


def grouped_cases(operator):
    weights = random_weights(0, 16)
    scale = torch.randint(1, 3, (N, K // GROUP)).half()
    zeros = torch.randint(6, 10, (N, K // GROUP), dtype=torch.int8)
    bias = small_integers(torch.float16, N) * operator.with_bias
    is_packed = operator.zeros_mode == "quantized"
    extras = [scale, nibbles(zeros.T).contiguous() if is_packed else zeros.half()]
    extras += [bias] if operator.with_bias else []
    for m in [1] if operator.M == 1 else [1, 37, 200]:
        a = small_integers(torch.float16, m, K)
        c = a.float() @ ((weights - by_column(zeros)) * by_column(scale)).T + bias
        inputs = [a, operator.transform_weight(weights), *extras]
        yield Case([*map(given, inputs), exactly(c.half())], None)


def table_cases(operator):
    weights, a = random_weights(0, 16), small_integers(torch.float16, 1, K)
    c = a.double() @ operator.lut.double()[weights.long()].T
    inputs = [a, operator.transform_weight(weights), operator.lut]
    yield Case([*map(given, inputs), roughly(c, torch.float16, 0.05, 0.005)], None)


def permuted_cases(operator):
    is_native = operator.W_dtype == "float16"
    weights = small_integers(torch.float16, N, K) if is_native else random_weights(0, 16)
    a = small_integers(torch.float16, 16 if is_native else 40, K)
    c = (a.float() @ weights.float().T).half()
    yield Case([given(a), given(operator.transform_weight(weights)), exactly(c)], None)


def integer_cases(operator):
    """This kernel takes its weights without the offset that transform_weight would add."""
    weights, a = random_weights(0, 2), small_integers(torch.int8, 40, K)
    c = a.int() @ weights.int().T
    packed = operator.weight_transform(weights)
    yield Case([given_nibbles(nibbles(a), INT4), given(packed), exactly(c)], None)


GROUPED = {"W_dtype": "uint4", "group_size": GROUP, "with_scaling": True, "with_zeros": True}
INTEGERS = {"A_dtype": "int4", "W_dtype": "int2", "accum_dtype": "int32", "out_dtype": "int32"}
MATMULS = {
    "grouped": ({**GROUPED, "M": [1, 16], "with_bias": True}, grouped_cases),
    "packed_zeros": ({**GROUPED, "M": 1, "zeros_mode": "quantized"}, grouped_cases),
    "table": ({"M": 1, "W_dtype": "nf4", "accum_dtype": "float32"}, table_cases),
    "permuted_u4": ({"M": [16, 32], "W_dtype": "uint4", "optimize_stratety": 1}, permuted_cases),
    "permuted_f16": ({"M": 16, "propagate_a": False}, permuted_cases),
    "integers": ({**INTEGERS, "M": [1, 16]}, integer_cases),
    "permuted_input": ({"M": 16}, None),
}


def save(bitblas, operator, database):
    """Returns the key."""
    before = set(database.glob("*/*/*"))
    bitblas.cache.global_operator_cache.add(operator.config, operator)
    bitblas.cache.global_operator_cache.save_into_database(str(database), "nvidia/nvidia-a100")
    (directory,) = set(database.glob("*/*/*")) - before
    return directory.name


def main():
    names = Path(sys.argv[1])
    database = names.with_name("cache")
    bitblas = import_bitblas()
    options = {"target": TARGET, "enable_tuning": False}
    keys = {}
    for label, (config, make_cases) in MATMULS.items():
        operator = bitblas.Matmul(bitblas.MatmulConfig(N=N, K=K, **config), **options)
        keys[label] = save(bitblas, operator, database)
        if make_cases:
            cases = functools.partial(make_cases, operator)
            save_cases(names.with_name("cases"), label, cases, f"@{keys[label]}")
    config = bitblas.MatmulConfigWithSplitK(M=1, N=N, K=K, k_split=2)
    keys["split_k"] = save(bitblas, bitblas.MatmulWithSplitK(config, **options), database)
    names.write_text("".join(f"{label} {key}\n" for label, key in keys.items()))


if __name__ == "__main__":
    main()
