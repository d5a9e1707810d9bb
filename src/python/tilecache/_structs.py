"""The structs of the C headers, or the first fields of those that the library hands out.

A tc_dtype is four bytes, and travels as an integer does.
"""

import ctypes
from ctypes import POINTER, c_char_p, c_int32, c_int64, c_size_t, c_uint32, c_void_p

NO_MATCH = 1
HOST, CUDA = 1, 2
ARG_NONE, ARG_TENSOR, ARG_INT, ARG_FLOAT, ARG_WORKSPACE = 0, 1, 3, 4, 5
MAX_RANK, MAX_OUTPUTS, DTYPE_NAME_SIZE, ID_SIZE = 8, 16, 32, 33


class Tensor(ctypes.Structure):
    _fields_ = [
        ("data", c_void_p),
        ("device", c_int32 * 2),
        ("ndim", c_int32),
        ("dtype", c_uint32),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("byte_offset", c_int64),
    ]


class Value(ctypes.Union):
    _fields_ = [("tensor", POINTER(Tensor)), ("integer", c_int64), ("real", ctypes.c_double)]


class Arg(ctypes.Structure):
    _fields_ = [("kind", c_int64), ("value", Value), ("size", c_size_t)]


class Shape(ctypes.Structure):
    _fields_ = [
        ("dtype", c_uint32),
        ("ndim", c_int32),
        ("shape", c_int64 * MAX_RANK),
        ("strides", c_int64 * MAX_RANK),
        ("bytes", c_size_t),
    ]


class Plan(ctypes.Structure):
    _fields_ = [
        ("entry", c_void_p),
        ("device", c_int32 * 2),
        ("workspace_size", c_size_t),
        ("noutputs", c_size_t),
        ("outputs", Shape * MAX_OUTPUTS),
    ]


class EntryInfo(ctypes.Structure):
    _fields_ = [
        (name, c_char_p)
        for name in [
            "name",
            "id",
            "signature",
            "assumed",
            "abi",
            "launch",
            "target",
            "cpu",
            "producer",
            "key",
            "config",
            "refusal",
            "binary_path",
        ]
    ]


class ParamInfo(ctypes.Structure):
    _fields_ = [("name", c_char_p), ("kind", c_int32), ("role", c_int32)]


class SymbolInfo(ctypes.Structure):
    _fields_ = [("name", c_char_p), ("dtype", c_uint32), ("is_param", c_int32)]


class Options(ctypes.Structure):
    _fields_ = [
        ("size", c_uint32),
        ("flags", c_uint32),
        *(
            (name, c_void_p)
            for name in ["target", "gpu_model", "log", "log_context", "trusted_keys"]
        ),
    ]


class KernelFile(ctypes.Structure):
    _fields_ = [
        ("size", c_uint32),
        ("reserved", c_uint32),
        *(
            (name, c_char_p)
            for name in ["path", "signature", "launch", "target", "source_path", "config"]
        ),
    ]
