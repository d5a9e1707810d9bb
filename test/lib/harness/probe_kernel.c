/*
 * A kernel that suits any signature, because it only reports what it was called with. Integers and
 * reals travel apart, so it takes several of each; those that were not passed hold rubbish.
 */
#include "lib/harness/probe_hooks.h"

static const volatile struct {
    char marker[sizeof PROBE_MARKER];
    int tag;
} identity = {PROBE_MARKER, 0};

int init(void)
{
    return probe_on_init();
}

const char *get_last_error(void)
{
    return probe_on_get_last_error();
}

int call(int64_t w0, int64_t w1, int64_t w2, int64_t w3, int64_t w4, int64_t w5, int64_t w6,
         int64_t w7, int64_t w8, int64_t w9, int64_t w10, int64_t w11, double r0, double r1)
{
    const int64_t words[PROBE_WORDS] = {w0, w1, w2, w3, w4, w5, w6, w7, w8, w9, w10, w11};
    const double reals[PROBE_REALS] = {r0, r1};
    return probe_on_call(identity.tag, words, reals);
}
