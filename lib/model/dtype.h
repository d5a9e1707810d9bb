#ifndef TC_MODEL_DTYPE_H
#define TC_MODEL_DTYPE_H

#include <stdbool.h>

#include <tilecache/inspect.h>

/* DLPack's codes. */
enum { CODE_INT = 0, CODE_UINT = 1, CODE_FLOAT = 2, CODE_BFLOAT = 4, CODE_BOOL = 6 };

struct dtype_name {
    char text[TC_DTYPE_NAME_SIZE];
};

struct range {
    int64_t min;
    int64_t max;
};

/* Takes our names and the long ones of NumPy, PyTorch and TVM. */
bool dtype_parse(const char *name, size_t length, tc_dtype *dtype);
struct dtype_name dtype_name(tc_dtype dtype);

static inline bool dtype_equal(tc_dtype a, tc_dtype b)
{
    return a.code == b.code && a.bits == b.bits && a.lanes == b.lanes;
}

/* 0 for the element type of an untyped pointer. */
static inline int dtype_bits(tc_dtype dtype)
{
    return dtype.bits * dtype.lanes;
}

/* Whether a scalar parameter of this type is an integer, or a floating-point number. */
bool dtype_is_integer(tc_dtype dtype);
bool dtype_is_real(tc_dtype dtype);

/* What an integer parameter accepts. A u64 takes any 64 bits. */
struct range dtype_range(tc_dtype dtype);

/* How many elements of `wanted` one element of `given` holds; 0 if it cannot stand for them. */
int dtype_packing(tc_dtype wanted, tc_dtype given);

/* The bits in which a real scalar travels. False if a finite value would overflow. */
bool dtype_encode_real(tc_dtype dtype, double value, int64_t *word);
double dtype_decode_real(tc_dtype dtype, int64_t word);

#endif
