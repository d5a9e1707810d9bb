/* pack, and the verbs that take a bundle and its keys. */
#include "support/bundles.h"
#include "tool/support/tool.h"

#define SIGN "--sign " KEY_FIXTURES "/release.key"
#define TRUST "--trusted-key " KEY_FIXTURES "/release.pub"
#define TRUST_STRANGER "--trusted-key " KEY_FIXTURES "/stranger.pub"

static const char *pack_scale(const char *library)
{
    const char *source = scratch_text("scale.c", "/* the source of scale */\n");
    tool_add(library, "scale", SCALE_SIGNATURE, format("--source %s", source));
    const char *path = scratch_path("kernels.tcb");
    assert_string_equal(json_at(tool_succeeds("pack %s " SIGN " --json", path), "signature_file"),
                        format("%s.minisig", path));
    return path;
}

static void a_bundle_survives_import(void **state)
{
    (void)state;
    pack_scale(scale_kernel(2));
    tool_add(scale_kernel(2), "scale", SCALE_SIGNATURE " where n > 0", "--append --default");
    tool_succeeds("bench scale n=64 --save");
    const char *path = scratch_path("kernels.tcb");
    tool_succeeds("pack %s " SIGN, path);

    const char *copy = scratch_path("copy");
    const char *again = scratch_path("again.tcb");
    tool_succeeds("--cache %s import %s " TRUST, copy, path);
    tool_succeeds("--cache %s pack %s", copy, again);
    shell_output(format("cmp %s %s", path, again));
    shell_output(format("grep -q latency_ns %s && grep -q 'source of scale' %s", again, again));
}

static void names_and_targets_choose_the_entries(void **state)
{
    (void)state;
    tool_add(idle_kernel(), "both", "n: i32", "--target sm_80");
    const char *id = tool_add(scale_kernel(2), "both", "n: i32", "--target sm_90 --append");
    tool_add(idle_kernel(), "host", "", "");
    const char *path = scratch_path("kernels.tcb");
    assert_string_equal(json_at(tool_succeeds("pack %s both both --json", path), "entry_count"),
                        "2");
    assert_string_equal(
        json_at(tool_succeeds("pack %s --target sm_90 --json", path), "entry_count"), "1");
    assert_string_equal(json_at(tool_succeeds("--cache %s ls --json", path), "0.id"), id);

    assert_contains(tool_fails("pack %s absent", path), "no kernel called 'absent'");
    assert_contains(tool_fails("pack %s --target sm_120", path), "nothing to pack runs on sm_120");
    assert_contains(tool_fails("pack %s both host --target sm_90", path), "'host' runs on none");
    assert_contains(tool_is_misused("pack %s --target hopper", path), "--target");
    assert_contains(tool_is_misused("pack %s @%s", path, id), "names, not ids");
    assert_contains(tool_fails("--cache %s rm both", path), "only a directory can be changed");
}

static void each_verb_honours_the_keys(void **state)
{
    (void)state;
    const char *path = pack_scale(scale_kernel(2));
    const char *verbs[] = {"verify", "doctor --load", "run scale n=4", "bench scale n=64",
                           format("pack %s", scratch_path("again.tcb"))};
    for (size_t i = 0; i < COUNT_OF(verbs); i++) {
        tool_succeeds("--cache %s %s " TRUST_STRANGER " " TRUST, path, verbs[i]);
        tool_fails("--cache %s %s " TRUST_STRANGER, path, verbs[i]);
        tool_fails("%s " TRUST, verbs[i]);
    }
    const char *padded = scratch_text("padded.pub", format("\n%s \t\r\n", public_key("release")));
    tool_succeeds("--cache %s verify --trusted-key %s", path, padded);
    assert_contains(tool_fails("verify --trusted-key " KEY_FIXTURES "/release.key"), "release.key",
                    "not a minisign public key");
}

static void an_altered_bundle_is_neither_run_nor_imported(void **state)
{
    (void)state;
    const char *path = pack_scale(scale_kernel(2));
    const char *copy = scratch_path("copy");
    assert_contains(tool_fails("--cache %s import %s " TRUST_STRANGER, copy, path), "not trusted");
    tc_cache *cache = open_cache(path);
    flip_byte(path, tc_entry_describe(only_entry(cache, "scale"))->binary_offset + 100);
    tc_close_cache(cache);
    assert_contains(tool_fails("--cache %s import %s " TRUST, copy, path), "not the one signed");
    assert_false(file_exists(copy));
    const char *message = tool_fails("--cache %s run scale n=4 " TRUST, path);
    assert_contains(message, "not the one signed");
    assert_lacks(message, "anyway");
}

static void doctor_finds_what_a_packed_library_needs(void **state)
{
    (void)state;
    const char *needed =
        compile_kernel_with("int helper(void) { return 0; }", "-Wl,-soname,libgone.so");
    const char *library =
        compile_kernel_with("int helper(void); int call(void) { return helper(); }",
                            format("-Wl,--no-as-needed %s", needed));
    struct outcome outcome = tool_reports_failure("--cache %s doctor", pack_scale(library));
    assert_contains(outcome.out, "libgone.so");
}

static void an_entry_of_a_bundle_is_neither_old_nor_new(void **state)
{
    (void)state;
    const char *path = pack_scale(scale_kernel(2));
    assert_string_equal(tool_succeeds("--cache %s ls --older 1d --json", path), "[]\n");
    assert_string_equal(tool_succeeds("--cache %s ls --newer 1d --json", path), "[]\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        tool_test(a_bundle_survives_import),
        tool_test(names_and_targets_choose_the_entries),
        tool_test(each_verb_honours_the_keys),
        tool_test(an_altered_bundle_is_neither_run_nor_imported),
        tool_test(doctor_finds_what_a_packed_library_needs),
        tool_test(an_entry_of_a_bundle_is_neither_old_nor_new),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
