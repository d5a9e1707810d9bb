/* Hands a target to libFuzzer. */
#include "robustness/fuzz/engines/mutation.h"
#include "robustness/fuzz/support/target.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t capacity);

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

/* By itself libFuzzer would hardly ever spell out the numbers at which arithmetic overflows. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed)
{
    random_seed(seed);
    if (!one_in(8)) {
        return LLVMFuzzerMutate(data, size, capacity);
    }
    struct bytes input = {malloc(size + 1), size};
    assert_non_null(input.data);
    memcpy(input.data, data, size);
    mutate_number(&input);
    size = input.size < capacity ? input.size : capacity;
    memcpy(data, input.data, size);
    free(input.data);
    return size;
}
