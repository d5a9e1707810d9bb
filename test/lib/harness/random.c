#include "lib/harness/random.h"

static uint64_t counter;

void random_seed(uint64_t seed)
{
    counter = seed;
}

/* SplitMix64, by Steele, Lea and Flood. */
uint64_t random_bits(void)
{
    counter += 0x9e3779b97f4a7c15U;
    uint64_t bits = counter;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
    return bits ^ (bits >> 31);
}

size_t random_below(size_t limit)
{
    return random_bits() % limit;
}

bool one_in(size_t count)
{
    return random_below(count) == 0;
}
