/* Many kernels, and many rounds, within ordinary limits. */
#include <malloc.h>
#include <sys/resource.h>

#include "lib/harness/harness.h"

enum { KERNEL_COUNT = 2000, ROUNDS = 2000, DESCRIPTOR_LIMIT = 64 };
enum { HEAP_PER_KERNEL = 8 * 1024, MAPPINGS_PER_KERNEL = 6 };

static int set_up(void **state)
{
    (void)state;
    struct rlimit limit = {DESCRIPTOR_LIMIT, DESCRIPTOR_LIMIT};
    return setrlimit(RLIMIT_NOFILE, &limit);
}

static void reopening_takes_no_more_memory(void **state)
{
    (void)state;
    if (IS_SANITIZED) {
        skip_because("a sanitizer replaces the allocator whose statistics this reads");
    }
    const char *path = new_cache();
    add_gpu_probe(path, "k", 1, "x: f32[n]", "sm_90");
    struct call call = call_of("f32[4] cuda 0");
    size_t settled = 0;
    size_t mappings = 0;
    for (int round = 0; round < ROUNDS; round++) {
        tc_cache *cache = open_cache(path);
        assert_runs(tc_dispatch(cache, "k", call.args, call.count, NULL), 1);
        tc_close_cache(cache);
        if (round == ROUNDS / 10) {
            mappings = count_mappings();
            settled = mallinfo2().uordblks;
        }
    }
    /* The smallest leak in each round would add 32 bytes a round. */
    assert_true(mallinfo2().uordblks < settled + (size_t)8 * ROUNDS);
    assert_int_equal(count_mappings(), mappings);
    assert_int_equal(probe.inits, 1);
}

static void a_loaded_kernel_holds_no_descriptor(void **state)
{
    (void)state;
    /* Sanitizers list every loaded library again on each dlopen. */
    const int count = IS_SANITIZED ? 2 * DESCRIPTOR_LIMIT : KERNEL_COUNT;
    const char *path = new_cache();
    for (int tag = 0; tag < count; tag++) {
        add_probe(path, format("k%d", tag), tag, "");
    }
    const size_t heap = mallinfo2().uordblks;
    const size_t mappings = count_mappings();
    tc_cache *cache = view(path);
    for (int tag = 0; tag < count; tag++) {
        assert_runs(tc_dispatch(cache, format("k%d", tag), NULL, 0, NULL), tag);
    }
    if (!IS_SANITIZED) {
        assert_in_range((mallinfo2().uordblks - heap) / KERNEL_COUNT, 0, HEAP_PER_KERNEL);
        assert_in_range((count_mappings() - mappings) / KERNEL_COUNT, 1, MAPPINGS_PER_KERNEL);
    }
}

static void a_bundles_kernels_keep_few_descriptors_for_debuggers(void **state)
{
    (void)state;
    const char *path = new_cache();
    for (int tag = 0; tag < 2 * DESCRIPTOR_LIMIT; tag++) {
        add_probe(path, format("k%d", tag), KERNEL_COUNT + tag, "");
    }
    tc_cache *cache = view(pack_cache(path));
    const size_t descriptors = count_descriptors();
    assert_ok(tc_preload(cache, NULL, 0, TC_NO_GPU));
    assert_int_equal(count_descriptors(), descriptors + DESCRIPTOR_LIMIT / 16);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reopening_takes_no_more_memory),
        cmocka_unit_test(a_loaded_kernel_holds_no_descriptor),
        cmocka_unit_test(a_bundles_kernels_keep_few_descriptors_for_debuggers),
    };
    return cmocka_run_group_tests(tests, set_up, NULL);
}
