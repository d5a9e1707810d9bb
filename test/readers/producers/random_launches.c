/*
 * Holds what we read from random TileLang kernels against their own host code, on the fake driver.
 * Added under a signature that restricts nothing, the same library is judged by that code alone.
 */
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "lib/harness/harness.h"

struct subject {
    const char *name;
    tc_cache *in_place;
    tc_cache *imported;
    tc_cache *unrestricted;
};

static const char *directory;

static void start_kernel(const char *signature, struct subject *subject)
{
    const tc_entry *entry = only_entry(subject->in_place, subject->name);
    const char *imported = new_cache();
    const char *unrestricted = new_cache();
    publish_entry(imported, subject->name, TC_WRITE_NEW, entry, NULL);
    publish(unrestricted, subject->name, tc_entry_describe(entry)->binary_path, signature);
    subject->imported = view(imported);
    subject->unrestricted = view(unrestricted);
}

/* Returns whether we accept the call. */
static bool try_call(const struct subject *subject, const char *args)
{
    const char *name = subject->name;
    bool is_accepted = lookup(subject->in_place, name, args, NULL) == TC_OK;
    const char *refusal = format("%s", tc_last_error());
    assert_int_equal(lookup(subject->imported, name, args, NULL) == TC_OK, is_accepted);
    if (is_accepted && dispatch(subject->in_place, name, args) != TC_OK) {
        fail_test("%s takes %s, but then: %s", name, args, tc_last_error());
    }
    if (!is_accepted && dispatch(subject->unrestricted, name, args) == TC_OK) {
        fail_test("TileLang launches %s with %s, but: %s", name, args, refusal);
    }
    return is_accepted;
}

static const char *written_cache(void)
{
    if (!directory || !directory[0]) {
        skip_because("the random kernels need nvcc");
    }
    return format("%s/cache", directory);
}

static void we_accept_just_what_can_be_launched(void **state)
{
    (void)state;
    struct subject subject = {.in_place = view(written_cache())};
    size_t counts[2] = {0};
    for (char *rest = read_file(format("%s/kernels.txt", directory), NULL); *rest != '\0';) {
        const char *line = strsep(&rest, "\n");
        if (starts_with(line, "kernel ")) {
            subject.name = line + strlen("kernel ");
        } else if (starts_with(line, "signature ")) {
            start_kernel(line + strlen("signature "), &subject);
        } else {
            counts[try_call(&subject, line)]++;
        }
    }
    print_message("figure: %zu calls accepted, and %zu refused\n", counts[true], counts[false]);
    assert_true(counts[true] > 1000 && counts[false] > 500);
}

static void a_host_mapped_buffer_is_passed_at_its_own_address(void **state)
{
    (void)state;
    const char *path = new_cache();
    publish_entry(path, "k", TC_WRITE_NEW, only_entry(view(written_cache()), "report"), NULL);
    tc_kernel *kernel = load(only_entry(view(path), "k"), 0);
    assert_ok(launch_recorded(kernel, "pp", "f32[128] cuda 0, f32[128] pinned"));
    assert_contains(recorded_launches(), "(b, a)");
}

static void an_index_of_64_bits_lifts_the_limit_on_elements(void **state)
{
    (void)state;
    const char *large = "f32[4000000, 1024] cuda 0";
    assert_ok(dispatch(view(written_cache()), "copy", format("%s, %s", large, large)));
}

static void blackwells_wide_accesses_need_32_bytes(void **state)
{
    (void)state;
    tc_cache *hopper = view(written_cache());
    tc_cache *blackwell = view_with(written_cache(), 0, "sm_100", NULL);
    const char *half_aligned = "f32[4, 1024] + 16 cuda 0, f32[4, 1024] cuda 0";
    assert_ok(lookup(hopper, "copy", half_aligned, NULL));
    assert_ok(
        lookup(blackwell, "blackwell_copy", "f32[4, 1024] cuda 0, f32[4, 1024] cuda 0", NULL));
    assert_error(lookup(blackwell, "blackwell_copy", half_aligned, NULL), TC_ERROR_LAYOUT, "32");
}

int main(void)
{
    directory = getenv("RANDOM_KERNELS");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(we_accept_just_what_can_be_launched),
        cmocka_unit_test(a_host_mapped_buffer_is_passed_at_its_own_address),
        cmocka_unit_test(an_index_of_64_bits_lifts_the_limit_on_elements),
        cmocka_unit_test(blackwells_wide_accesses_need_32_bytes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
