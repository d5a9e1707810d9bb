#include "model/dtype.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/half.h"

enum { MAX_LANES = 64 };

static const struct {
    uint8_t code;
    uint8_t bits;
    const char *names[4]; /* ours first */
} dtypes[] = {
    {CODE_FLOAT, 16, {"f16", "float16", "half", "fp16"}},
    {CODE_FLOAT, 32, {"f32", "float32", "float", "fp32"}},
    {CODE_FLOAT, 64, {"f64", "float64", "double", "fp64"}},
    {CODE_BFLOAT, 16, {"bf16", "bfloat16"}},
    {CODE_INT, 1, {"i1", "int1"}},
    {CODE_INT, 2, {"i2", "int2"}},
    {CODE_INT, 4, {"i4", "int4"}},
    {CODE_INT, 8, {"i8", "int8"}},
    {CODE_INT, 16, {"i16", "int16"}},
    {CODE_INT, 32, {"i32", "int32", "int"}},
    {CODE_INT, 64, {"i64", "int64"}},
    {CODE_UINT, 1, {"u1", "uint1"}},
    {CODE_UINT, 2, {"u2", "uint2"}},
    {CODE_UINT, 4, {"u4", "uint4"}},
    {CODE_UINT, 8, {"u8", "uint8"}},
    {CODE_UINT, 16, {"u16", "uint16"}},
    {CODE_UINT, 32, {"u32", "uint32"}},
    {CODE_UINT, 64, {"u64", "uint64"}},
    {CODE_BOOL, 8, {"bool"}},
    /* TVM's float8_e4m3 compiles to CUDA's only such type, which is DLPack's e4m3fn. */
    {10, 8, {"f8e4m3", "float8_e4m3fn", "float8_e4m3", "e4m3_float8"}},
    {11, 8, {"f8e4m3fnuz", "float8_e4m3fnuz", "e4m3fnuz_float8"}},
    {12, 8, {"f8e5m2", "float8_e5m2", "e5m2_float8"}},
    {13, 8, {"f8e5m2fnuz", "float8_e5m2fnuz"}},
    {14, 8, {"f8e8m0", "float8_e8m0fnu"}},
    {17, 4, {"f4e2m1", "float4_e2m1fn"}},
};

enum { DTYPE_COUNT = sizeof dtypes / sizeof dtypes[0] };
enum { NAME_COUNT = sizeof dtypes[0].names / sizeof dtypes[0].names[0] };

/* Reads what follows a scalar type's name: nothing, "x4" or "_x4". Returns 0 for anything else. */
static uint16_t parse_lanes(const char *suffix, size_t length)
{
    if (length == 0) {
        return 1;
    }
    size_t at = suffix[0] == '_' ? 1 : 0;
    if (at == length || suffix[at] != 'x') {
        return 0;
    }
    int lanes = 0;
    for (at++; at < length && lanes <= MAX_LANES; at++) {
        if (suffix[at] < '0' || suffix[at] > '9') {
            return 0;
        }
        lanes = lanes * 10 + (suffix[at] - '0');
    }
    bool is_power_of_two = (lanes & (lanes - 1)) == 0;
    return lanes <= MAX_LANES && is_power_of_two ? (uint16_t)lanes : 0;
}

bool dtype_parse(const char *name, size_t length, tc_dtype *dtype)
{
    const char *dot = memrchr(name, '.', length); /* as in torch.float16 */
    if (dot) {
        length -= (size_t)(dot + 1 - name);
        name = dot + 1;
    }
    for (size_t i = 0; i < DTYPE_COUNT; i++) {
        for (size_t j = 0; j < NAME_COUNT && dtypes[i].names[j]; j++) {
            size_t size = strlen(dtypes[i].names[j]);
            if (size > length || memcmp(name, dtypes[i].names[j], size) != 0) {
                continue;
            }
            uint16_t lanes = parse_lanes(name + size, length - size);
            if (lanes != 0) {
                *dtype = (tc_dtype){dtypes[i].code, dtypes[i].bits, lanes};
                return true;
            }
        }
    }
    return false;
}

static const char *scalar_name(tc_dtype dtype)
{
    for (size_t i = 0; i < DTYPE_COUNT; i++) {
        if (dtypes[i].code == dtype.code && dtypes[i].bits == dtype.bits) {
            return dtypes[i].names[0];
        }
    }
    return dtype.code == 0 && dtype.bits == 0 ? "void" : NULL;
}

struct dtype_name dtype_name(tc_dtype dtype)
{
    struct dtype_name name;
    const char *scalar = scalar_name(dtype);
    if (!scalar) {
        snprintf(name.text, sizeof name.text, "code %u of %u bits", dtype.code, dtype.bits);
    } else if (dtype.lanes == 1 || dtype.bits == 0) {
        strncpy(name.text, scalar, sizeof name.text - 1);
        name.text[sizeof name.text - 1] = '\0';
    } else {
        snprintf(name.text, sizeof name.text, "%sx%u", scalar, dtype.lanes);
    }
    return name;
}

bool dtype_is_integer(tc_dtype dtype)
{
    bool is_integral = dtype.code == CODE_INT || dtype.code == CODE_UINT || dtype.code == CODE_BOOL;
    return is_integral && dtype.bits >= 8 && dtype.lanes == 1;
}

bool dtype_is_real(tc_dtype dtype)
{
    return (dtype.code == CODE_FLOAT || dtype.code == CODE_BFLOAT) && dtype.lanes == 1;
}

struct range dtype_range(tc_dtype dtype)
{
    if (dtype.code == CODE_BOOL) {
        return (struct range){0, 1};
    }
    if (dtype.bits == 64) {
        return (struct range){INT64_MIN, INT64_MAX};
    }
    int64_t count = INT64_C(1) << dtype.bits;
    if (dtype.code == CODE_UINT) {
        return (struct range){0, count - 1};
    }
    return (struct range){-count / 2, count / 2 - 1};
}

int dtype_packing(tc_dtype wanted, tc_dtype given)
{
    if (dtype_equal(wanted, given)) {
        return 1;
    }
    if (wanted.bits >= 8 || dtype_bits(wanted) > 8 || dtype_bits(given) != 8) {
        return 0;
    }
    bool is_byte = dtype_equal(given, TC_I8) || dtype_equal(given, TC_U8);
    bool is_vector = given.code == wanted.code && given.bits == wanted.bits;
    return is_byte || is_vector ? 8 / dtype_bits(wanted) : 0;
}

bool dtype_encode_real(tc_dtype dtype, double value, int64_t *word)
{
    double stored = value;
    if (dtype.bits == 32) {
        float single = (float)value;
        uint32_t bits;
        memcpy(&bits, &single, sizeof bits);
        *word = bits;
        stored = single;
    } else if (dtype.bits == 64) {
        memcpy(word, &value, sizeof value);
    } else if (dtype.code == CODE_BFLOAT) {
        *word = bf16_from_double(value);
        stored = bf16_to_double((uint16_t)*word);
    } else {
        *word = f16_from_double(value);
        stored = f16_to_double((uint16_t)*word);
    }
    return isfinite(stored) || !isfinite(value);
}

double dtype_decode_real(tc_dtype dtype, int64_t word)
{
    if (dtype.bits == 32) {
        uint32_t bits = (uint32_t)word;
        float single;
        memcpy(&single, &bits, sizeof single);
        return single;
    }
    if (dtype.bits == 64) {
        double value;
        memcpy(&value, &word, sizeof value);
        return value;
    }
    return dtype.code == CODE_BFLOAT ? bf16_to_double((uint16_t)word)
                                     : f16_to_double((uint16_t)word);
}
