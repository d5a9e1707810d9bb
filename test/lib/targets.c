/* Which GPUs a binary is for, and which it runs on. */
#include "lib/harness/harness.h"
#include "support/cubin.h"

enum { PTX = 1, CUBIN = 2, ARCH_SPECIFIC = 0x100000, FAMILY_SPECIFIC = 0x200000 };

/* A fat binary with one image and no code, as 32-bit words. */
static const char *fatbin(int kind, int arch, int flags)
{
    return format("0xba55ed50, 0x100001, 64, 0, %d, 64, 0, 0, 0, 0, 0, %d, 0, 0, %d, 0, 0, 0, 0, 0",
                  kind, arch, flags);
}

static const char *library_with(const char *words)
{
    return compile_kernel(format("__attribute__((section(\".nv_fatbin\"), aligned(8)))\n"
                                 "const uint32_t device_code[] = {%s};\n"
                                 "int call(void) { return 0; }\n",
                                 words));
}

static const char *target_of(const char *library)
{
    const char *path = new_cache();
    publish(path, "k", library, "x: f32[4]");
    return tc_entry_describe(only_entry(view(path), "k"))->target;
}

static void the_target_is_read_from_the_binary(void **state)
{
    (void)state;
    assert_string_equal(target_of(probe_library(1)), "host");
    const char *all = format("%s, %s, %s, %s", fatbin(PTX, 80, 0), fatbin(CUBIN, 86, 0),
                             fatbin(CUBIN, 90, ARCH_SPECIFIC), fatbin(CUBIN, 100, FAMILY_SPECIFIC));
    assert_string_equal(target_of(library_with(all)), "sm_100f,sm_90a,sm_86,compute_80");
}

static void a_stated_target_cannot_overrule_the_binary(void **state)
{
    (void)state;
    tc_kernel_file file = {
        .path = library_with(fatbin(CUBIN, 90, 0)), .signature = "", .target = "sm_100"};
    assert_error(try_publish(new_cache(), "k", TC_WRITE_NEW, file, NULL), TC_ERROR_ARGUMENT,
                 "sm_90", "sm_100");
}

static void damaged_device_code_is_refused(void **state)
{
    (void)state;
    tc_kernel_file file = {.path = library_with("0xba55ed50, 0x100001, 4096, 0"), .signature = ""};
    assert_error(try_publish(new_cache(), "k", TC_WRITE_NEW, file, NULL), TC_ERROR_CORRUPT,
                 "device code");
}

/* Its record could not be read back, which would leave the whole name unusable. */
static void device_code_for_no_architecture_is_refused(void **state)
{
    (void)state;
    const tc_kernel_file files[] = {
        {.path = library_with(fatbin(PTX, 0, 0)), .signature = ""},
        {.path = stand_in_cubin("sm_9", "k()"), .signature = "", .launch = "k<<<1, 1>>>()"},
    };
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        assert_error(try_publish(new_cache(), "k", TC_WRITE_NEW, files[i], NULL), TC_ERROR_CORRUPT,
                     "which is no GPU");
    }
}

static void compatibility_follows_nvidias_rules(void **state)
{
    (void)state;
    static const int archs[] = {75, 80, 86, 89, 90, 100, 103, 107, 110, 120, 121};
    static const struct {
        const char *target;
        const char *runs_on;
    } rules[] = {
        {"sm_80", " 80 86 89"},
        {"sm_89", " 89"},
        {"sm_90a", " 90"},
        {"sm_100", " 100 103 107"},
        {"sm_100a", " 100"},
        {"sm_100f", " 100 103 107"},
        {"sm_103f", " 103 107"},
        {"sm_120f", " 120 121"},
        {"compute_89", " 89 90 100 103 107 110 120 121"},
        {"compute_90a", " 90"},
        {"compute_100f", " 100 103 107"},
        {"sm_75,sm_90", " 75 90"},
    };
    const char *path = new_cache();
    for (size_t i = 0; i < COUNT_OF(rules); i++) {
        const char *target = rules[i].target;
        add_gpu_probe(path, target, (int)i, "x: f32[4]", target);
        const char *runs_on = "";
        for (size_t j = 0; j < COUNT_OF(archs); j++) {
            tc_cache *cache = view_with(path, 0, format("sm_%d", archs[j]), NULL);
            if (lookup(cache, target, "f32[4] cuda 0", NULL) == TC_OK) {
                runs_on = format("%s %d", runs_on, archs[j]);
            }
        }
        assert_string_equal(runs_on, rules[i].runs_on);
    }
}

static void a_miss_lists_the_targets_present(void **state)
{
    (void)state;
    const char *path = new_cache();
    add_gpu_probe(path, "k", 1, "x: f32[4]", "sm_90a");
    add_gpu_probe(path, "k", 2, "x: f32[4]", "sm_89");
    assert_error(lookup(view_with(path, 0, "sm_100", NULL), "k", "f32[4] cuda 0", NULL),
                 TC_ERROR_NO_MATCH, "runs on sm_100", "sm_90a", "sm_89", "Compile");
    assert_error(lookup(view_with(path, 0, "sm_86", NULL), "k", "f32[4] cuda 0", NULL),
                 TC_ERROR_NO_MATCH, "runs on sm_86", "sm_89");
    assert_error(lookup(view(path), "k", "f32[4]", NULL), TC_ERROR_NO_MATCH, "the host", "sm_90a");
}

static void machine_code_is_preferred_to_ptx(void **state)
{
    (void)state;
    const char *path = new_cache();
    const char *ptx = add_gpu_probe(path, "k", 1, "x: f32[4]", "compute_80");
    const char *native = add_gpu_probe(path, "k", 2, "x: f32[4]", "sm_90a");
    assert_string_equal(chosen_id(view_with(path, 0, "sm_90", NULL), "k", "f32[4] cuda 0"), native);
    assert_string_equal(chosen_id(view_with(path, 0, "sm_100", NULL), "k", "f32[4] cuda 0"), ptx);
}

static void filing_a_library_for_another_target_drops_none(void **state)
{
    (void)state;
    const char *path = new_cache();
    tc_kernel_file file = {.path = probe_library(1), .signature = "", .target = "sm_80"};
    publish_file(path, "k", TC_WRITE_NEW, file);
    file.target = "sm_90";
    publish_file(path, "k", TC_WRITE_APPEND, file);
    assert_string_equal(tc_entry_describe(only_entry(view(path), "k"))->target, "sm_90,sm_80");
    file.target = NULL;
    assert_error(try_publish(path, "k", TC_WRITE_APPEND, file, NULL), TC_ERROR_ARGUMENT,
                 "already has the target sm_90,sm_80", "host");
    publish_file(path, "k", TC_WRITE_REPLACE, file);
    assert_string_equal(tc_entry_describe(only_entry(view(path), "k"))->target, "host");
}

static void a_malformed_target_is_refused(void **state)
{
    (void)state;
    static const char *const targets[] = {"90", "sm_", "sm_90x", "gfx94", "sm_90,", "host,sm_90"};
    for (size_t i = 0; i < COUNT_OF(targets); i++) {
        tc_kernel_file file = {.path = probe_library(1), .signature = "", .target = targets[i]};
        assert_error(try_publish(new_cache(), "k", TC_WRITE_NEW, file, NULL), TC_ERROR_ARGUMENT,
                     "target");
    }
    tc_kernel_file file = {.path = probe_library(1), .signature = "", .target = "sm_+2000000000"};
    assert_error(try_publish(new_cache(), "k", TC_WRITE_NEW, file, NULL), TC_ERROR_ARGUMENT,
                 "expected host, or a GPU");
}

static void plain_ptx_beside_specific_code_is_for_no_later_gpu(void **state)
{
    (void)state;
    const char *path = new_cache();
    const char *hopper = format("%s, %s", fatbin(CUBIN, 90, ARCH_SPECIFIC), fatbin(PTX, 90, 0));
    const char *specific = publish(path, "k", library_with(hopper), "x: f32[4]");
    assert_error(lookup(view_with(path, 0, "sm_100", NULL), "k", "f32[4] cuda 0", NULL),
                 TC_ERROR_NO_MATCH, "no variant of 'k' runs on sm_100");

    const char *portable = publish(path, "k", library_with(fatbin(PTX, 80, 0)), "x: f32[4]");
    assert_string_equal(chosen_id(view_with(path, 0, "sm_100", NULL), "k", "f32[4] cuda 0"),
                        portable);
    assert_string_equal(chosen_id(view_with(path, 0, "sm_90", NULL), "k", "f32[4] cuda 0"),
                        specific);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_target_is_read_from_the_binary),
        cmocka_unit_test(a_stated_target_cannot_overrule_the_binary),
        cmocka_unit_test(damaged_device_code_is_refused),
        cmocka_unit_test(device_code_for_no_architecture_is_refused),
        cmocka_unit_test(compatibility_follows_nvidias_rules),
        cmocka_unit_test(a_miss_lists_the_targets_present),
        cmocka_unit_test(machine_code_is_preferred_to_ptx),
        cmocka_unit_test(filing_a_library_for_another_target_drops_none),
        cmocka_unit_test(a_malformed_target_is_refused),
        cmocka_unit_test(plain_ptx_beside_specific_code_is_for_no_later_gpu),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
