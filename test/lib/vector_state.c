/* The library leaves the processor as fast as it found it. */
#include "base/hash.h"
#include "lib/harness/harness.h"

#if defined(__x86_64__)
#include <cpuid.h>

static bool upper_halves_are_in_use(void)
{
    enum { STATE_LEAF = 0xd, CAN_TELL_USE = 1 << 2, YMM_AND_ZMM = 1 << 2 | 1 << 6 };
    unsigned words[4] = {0};
    __get_cpuid_count(STATE_LEAF, 1, &words[0], &words[1], &words[2], &words[3]);
    if (!(words[0] & CAN_TELL_USE)) {
        skip_because("this processor does not say which registers are in use");
    }
    __asm__ volatile("xgetbv" : "=a"(words[0]), "=d"(words[3]) : "c"(1));
    return (words[0] & YMM_AND_ZMM) != 0;
}
#else
static bool upper_halves_are_in_use(void)
{
    skip_because("only x86-64 has such a state");
}
#endif

static void hashing_leaves_no_wide_vectors_in_use(void **state)
{
    (void)state;
    static const char bytes[4096];
    hash_of(bytes, sizeof bytes);
    assert_false(upper_halves_are_in_use());
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(hashing_leaves_no_wide_vectors_in_use)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
