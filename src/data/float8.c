#include "float8.h"

#include <math.h>

#include "element.h"

enum { SIGN_BIT = 0x80 };

struct float8_format {
    uint8_t code;
    int fraction_bits;
    int bias;
    int largest; /* the bits of the largest finite value */
    int nan;     /* SIGN_BIT where NaN takes the place of negative zero */
    bool has_infinity;
};

static const struct float8_format formats[] = {
    {DTYPE_F8E4M3, 3, 7, 0x7e, 0x7f, false},
    {DTYPE_F8E4M3FNUZ, 3, 8, 0x7f, SIGN_BIT, false},
    {DTYPE_F8E5M2, 2, 15, 0x7b, 0x7f, true},
    {DTYPE_F8E5M2FNUZ, 2, 16, 0x7f, SIGN_BIT, false},
};

const struct float8_format *float8_format_of(tc_dtype dtype)
{
    for (size_t i = 0; i < sizeof formats / sizeof formats[0]; i++) {
        if (formats[i].code == dtype.code) {
            return &formats[i];
        }
    }
    return NULL;
}

double float8_to_double(const struct float8_format *format, uint8_t bits)
{
    int magnitude = bits & ~SIGN_BIT;
    double sign = bits & SIGN_BIT ? -1 : 1;
    if (format->has_infinity && magnitude == format->largest + 1) {
        return sign * INFINITY;
    }
    if (magnitude > format->largest || bits == format->nan) {
        return NAN;
    }
    int leading_one = 1 << format->fraction_bits;
    int exponent = magnitude / leading_one;
    int fraction = magnitude % leading_one;
    int shift = format->bias + format->fraction_bits;
    return sign * (exponent == 0 ? ldexp(fraction, 1 - shift)
                                 : ldexp(leading_one + fraction, exponent - shift));
}

static int round_magnitude(const struct float8_format *format, double magnitude)
{
    if (magnitude >= float8_to_double(format, (uint8_t)format->largest)) {
        return format->largest;
    }
    int lowest = 1 - format->bias;
    int exponent = magnitude < ldexp(1, lowest) ? lowest : ilogb(magnitude);
    int significand = (int)nearbyint(ldexp(magnitude, format->fraction_bits - exponent));
    /* The leading one, and any carry out of rounding, add to the exponent. */
    return ((exponent - lowest) << format->fraction_bits) + significand;
}

uint8_t float8_from_double(const struct float8_format *format, double value)
{
    if (isnan(value)) {
        return (uint8_t)format->nan;
    }
    int bits = round_magnitude(format, fabs(value));
    bool has_sign = signbit(value) && (bits != 0 || format->nan != SIGN_BIT);
    return (uint8_t)(has_sign ? bits | SIGN_BIT : bits);
}
