/* Single values of each dtype. Unless said otherwise, a dtype here has one lane and whole bytes. */
#ifndef TOOL_DATA_ELEMENT_H
#define TOOL_DATA_ELEMENT_H

#include <stdbool.h>

#include <tilecache.h>

/* DLPack's codes. */
enum {
    DTYPE_INT = 0,
    DTYPE_UINT = 1,
    DTYPE_FLOAT = 2,
    DTYPE_BFLOAT = 4,
    DTYPE_BOOL = 6,
    DTYPE_F8E4M3 = 10,
    DTYPE_F8E4M3FNUZ = 11,
    DTYPE_F8E5M2 = 12,
    DTYPE_F8E5M2FNUZ = 13,
    DTYPE_F8E8M0 = 14
};

/* These take any dtype. */
bool same_dtype(tc_dtype a, tc_dtype b);
const char *dtype_text(tc_dtype dtype);

static inline size_t element_size(tc_dtype dtype)
{
    return dtype.bits / 8U;
}

/* Whether it is a signed floating-point type, which is what element_store_real takes. */
bool element_is_real(tc_dtype dtype);

/* The address need not be aligned. A dtype that is neither real nor signed is read as unsigned. */
double element_load(tc_dtype dtype, const void *address);

/* Rounds to nearest, ties to even. The 8-bit types saturate, as they do in CUDA. */
void element_store_real(tc_dtype dtype, void *address, double value);

/* Stores the low bits. */
void element_store_bits(tc_dtype dtype, void *address, uint64_t bits);

#endif
