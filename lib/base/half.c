#include "base/half.h"

#include <math.h>
#include <string.h>

enum { F16_FRACTION_BITS = 10, BF16_FRACTION_BITS = 7, F64_FRACTION_BITS = 52, F64_BIAS = 1023 };

static uint16_t narrow(double value, int fraction_bits)
{
    int max_exponent = (1 << (15 - fraction_bits)) - 1;
    uint64_t infinity = (uint64_t)max_exponent << fraction_bits;
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    uint64_t sign = bits >> 63 << 15;
    if (isnan(value)) {
        return (uint16_t)(sign | infinity | 1U << (fraction_bits - 1));
    }

    uint64_t leading_one = UINT64_C(1) << F64_FRACTION_BITS;
    uint64_t significand = leading_one | (bits & (leading_one - 1));
    int exponent = (int)(bits >> F64_FRACTION_BITS & 0x7ff) - F64_BIAS + max_exponent / 2;
    int dropped_bits = F64_FRACTION_BITS - fraction_bits;
    if (exponent < 1) {
        dropped_bits += 1 - exponent;
        exponent = 1;
    }
    if (dropped_bits > F64_FRACTION_BITS + 1) {
        return (uint16_t)sign;
    }
    uint64_t just_under_half = (UINT64_C(1) << (dropped_bits - 1)) - 1;
    uint64_t is_odd = significand >> dropped_bits & 1;
    uint64_t rounded = (significand + just_under_half + is_odd) >> dropped_bits;
    /* The leading one, and any carry out of rounding, add to the exponent. */
    uint64_t magnitude = ((uint64_t)(exponent - 1) << fraction_bits) + rounded;
    return (uint16_t)(sign | (magnitude < infinity ? magnitude : infinity));
}

uint16_t f16_from_double(double value)
{
    return narrow(value, F16_FRACTION_BITS);
}

uint16_t bf16_from_double(double value)
{
    return narrow(value, BF16_FRACTION_BITS);
}

double f16_to_double(uint16_t bits)
{
    int exponent = bits >> F16_FRACTION_BITS & 0x1f;
    int fraction = bits & 0x3ff;
    double magnitude;
    if (exponent == 0x1f) {
        magnitude = fraction == 0 ? INFINITY : NAN;
    } else if (exponent == 0) {
        magnitude = fraction * 0x1p-24;
    } else {
        magnitude = (0x400 + fraction) * 0x1p-25 * (1 << exponent);
    }
    return bits & 0x8000 ? -magnitude : magnitude;
}

double bf16_to_double(uint16_t bits)
{
    uint32_t wide_bits = (uint32_t)bits << 16;
    float value;
    memcpy(&value, &wide_bits, sizeof value);
    return value;
}
