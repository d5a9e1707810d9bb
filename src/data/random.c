#include "random.h"

#include "element.h"

enum { F8E8M0_ONE = 127 };

/* SplitMix64. */
static uint64_t next_bits(uint64_t *state)
{
    *state += UINT64_C(0x9e3779b97f4a7c15);
    uint64_t bits = *state;
    bits = (bits ^ (bits >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ (bits >> 27)) * UINT64_C(0x94d049bb133111eb);
    return bits ^ (bits >> 31);
}

static void store_random(tc_dtype dtype, void *address, uint64_t bits)
{
    if (element_is_real(dtype)) {
        element_store_real(dtype, address, (double)(bits >> 11) * 0x1p-52 - 1);
    } else if (dtype.code == DTYPE_F8E8M0) {
        element_store_bits(dtype, address, F8E8M0_ONE - (bits & 3));
    } else if (dtype.code == DTYPE_BOOL || dtype.bits > 8) {
        element_store_bits(dtype, address, bits & 1);
    } else {
        element_store_bits(dtype, address, bits);
    }
}

void random_fill(void *memory, size_t bytes, tc_dtype dtype, uint64_t seed, uint64_t sequence)
{
    tc_dtype lane = dtype.bits < 8 ? TC_U8 : (tc_dtype){dtype.code, dtype.bits, 1};
    size_t size = element_size(lane);
    uint64_t state = next_bits(&seed) + sequence;
    for (size_t offset = 0; offset + size <= bytes; offset += size) {
        store_random(lane, (char *)memory + offset, next_bits(&state));
    }
}
