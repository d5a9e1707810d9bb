/* Hands a target to libFuzzer. */
#include "fuzz/support/target.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Outside a test, cmocka would otherwise exit and say nothing of the assertion. */
__attribute__((constructor)) static void make_assertions_abort(void)
{
    setenv("CMOCKA_TEST_ABORT", "1", 1);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    run_target(data, size);
    return 0;
}
