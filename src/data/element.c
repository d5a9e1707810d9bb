#include "element.h"

#include <string.h>

#include <tilecache/inspect.h>

#include "../cli/memory.h"
#include "base/half.h"
#include "float8.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "an element's low bytes come first");

bool same_dtype(tc_dtype a, tc_dtype b)
{
    return a.code == b.code && a.bits == b.bits && a.lanes == b.lanes;
}

const char *dtype_text(tc_dtype dtype)
{
    char name[TC_DTYPE_NAME_SIZE];
    tc_dtype_name(dtype, name);
    return format("%s", name);
}

bool element_is_real(tc_dtype dtype)
{
    return dtype.code == DTYPE_FLOAT || dtype.code == DTYPE_BFLOAT || float8_format_of(dtype);
}

static double load_real(tc_dtype dtype, uint64_t bits)
{
    if (dtype.bits == 8) {
        return float8_to_double(float8_format_of(dtype), (uint8_t)bits);
    }
    if (dtype.bits == 16) {
        return dtype.code == DTYPE_BFLOAT ? bf16_to_double((uint16_t)bits)
                                          : f16_to_double((uint16_t)bits);
    }
    if (dtype.bits == 32) {
        float single;
        memcpy(&single, &bits, sizeof single);
        return single;
    }
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

double element_load(tc_dtype dtype, const void *address)
{
    uint64_t bits = 0;
    memcpy(&bits, address, element_size(dtype));
    if (element_is_real(dtype)) {
        return load_real(dtype, bits);
    }
    if (dtype.code == DTYPE_INT) {
        uint64_t sign = UINT64_C(1) << (dtype.bits - 1);
        return (double)(int64_t)((bits ^ sign) - sign);
    }
    return (double)bits;
}

void element_store_real(tc_dtype dtype, void *address, double value)
{
    if (dtype.bits == 8) {
        element_store_bits(dtype, address, float8_from_double(float8_format_of(dtype), value));
    } else if (dtype.code == DTYPE_BFLOAT) {
        element_store_bits(dtype, address, bf16_from_double(value));
    } else if (dtype.bits == 16) {
        element_store_bits(dtype, address, f16_from_double(value));
    } else if (dtype.bits == 32) {
        float single = (float)value;
        memcpy(address, &single, sizeof single);
    } else {
        memcpy(address, &value, sizeof value);
    }
}

void element_store_bits(tc_dtype dtype, void *address, uint64_t bits)
{
    memcpy(address, &bits, element_size(dtype));
}
