/* Files after an editor, Windows or git has had them: the same result, or the cause by name. */
#include <string.h>

#include "readers/listing/support/fixture.h"
#include "robustness/limits/support/entries.h"
#include "support/bundles.h"
#include "tool/support/tool.h"

#define WITH_MARK "sed '1s/^/\\xef\\xbb\\xbf/'"
#define WITH_CRLF "sed 's/$/\\r/'"
#define IN_UTF16 "iconv -f UTF-8 -t UTF-16"

/* Filters that change nothing of a text's meaning. */
static const char *const harmless[] = {WITH_MARK, WITH_CRLF, "tr '\\n' '\\r'", "sed 's/$/ \\t/'"};

static void save_again(const char *path, const char *filter)
{
    const char *copy = scratch_path("copy");
    shell_output(format("<'%s' %s >'%s'", path, filter, copy));
    copy_file(copy, path);
}

static const char *saved_copy(const char *path, const char *filter)
{
    const char *copy = scratch_path("Schl\u00fcssel f\u00fcr \u6838");
    copy_file(path, copy);
    save_again(copy, filter);
    return copy;
}

static tc_status try_opening(const char *keys, const char *signature_filter)
{
    const char *bundle = saved_copy(KEY_FIXTURES "/saved.tcb", "cat");
    copy_file(saved_copy(KEY_FIXTURES "/saved.tcb.minisig", signature_filter),
              format("%s.minisig", bundle));
    tc_cache *cache;
    tc_status status = open_trusting(bundle, keys, &cache);
    tc_close_cache(cache);
    return status;
}

static const char *key_text(const char *file, const char *filter)
{
    return read_file(saved_copy(format(KEY_FIXTURES "/%s", file), filter), NULL);
}

static tc_status try_signing(const char *key)
{
    const char *bundle = scratch_path("kernels.tcb");
    tc_cache *cache = open_cache(KEY_FIXTURES "/saved.tcb");
    tc_signer signer = release_signer();
    signer.secret_key = key;
    tc_status status = tc_write_bundle(bundle, list_entries(cache, NULL), 1, &signer, NULL);
    tc_close_cache(cache);
    return status;
}

static void the_library_takes_keys_and_signatures_as_saved(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT_OF(harmless); i++) {
        const char *joined = format("%s%s", key_text("stranger.pub", harmless[i]),
                                    key_text("release.pub", harmless[i]));
        assert_ok(try_opening(joined, harmless[i]));
        assert_ok(try_signing(key_text("release.key", harmless[i])));
    }
    assert_error(try_opening(key_text("release.pub", IN_UTF16), "cat"), TC_ERROR_ARGUMENT,
                 "UTF-16");
    assert_error(try_opening(public_key("release"), IN_UTF16), TC_ERROR_UNTRUSTED, "UTF-16");
}

static void the_tool_also_takes_keys_in_utf16(void **state)
{
    (void)state;
    const char *bundle = scratch_path("kernels.tcb");
    tool_succeeds("--cache " KEY_FIXTURES "/saved.tcb pack '%s' --sign '%s'", bundle,
                  saved_copy(KEY_FIXTURES "/release.key", IN_UTF16));
    tool_succeeds("--cache '%s' verify --trusted-key '%s'", bundle,
                  saved_copy(KEY_FIXTURES "/release.pub", IN_UTF16));
}

static const char *id_in(const char *directory)
{
    tc_cache *cache = open_cache(directory);
    const char *id = format("%s", tc_entry_describe(only_entry(cache, NULL))->id);
    tc_close_cache(cache);
    return id;
}

static void assert_same_id_however_saved(const char *original)
{
    for (size_t i = 0; i < COUNT_OF(harmless); i++) {
        const char *directory = scratch_path("a copy, \u00e9dit\u00e9e");
        copy_tree(original, directory);
        for (const char **path = find_files(format("%s/*", directory)); *path; path++) {
            if (strstr(" .cu .json .ttir ", strrchr(*path, '.'))) {
                save_again(*path, harmless[i]);
            }
        }
        assert_string_equal(id_in(directory), id_in(original));
    }
}

static void a_producers_entry_keeps_its_id(void **state)
{
    (void)state;
    assert_same_id_however_saved(copy_cython_entry());
    assert_same_id_however_saved(copy_tvm_ffi_entry());
    assert_same_id_however_saved(copy_triton_entry());
}

static void what_cannot_be_taken_is_refused_by_its_cause(void **state)
{
    (void)state;
    const char *entry = directory_named(copy_fixture("tilelang-0.1.16-cython"), "saxpy");
    const char *source = format("%s/host_kernel.cu", entry);
    save_again(source, WITH_CRLF);
    assert_contains(tool_outcome("--cache '%s' ls", entry).err, "host_kernel.cu", "CRLF");
    save_again(source, IN_UTF16);
    renew_manifest(entry);
    assert_contains(tool_outcome("--cache '%s' ls", entry).err, "host_kernel.cu", "UTF-16");
    assert_contains(
        tool_fails("add '%s' --name k --signature '' --source '%s'", idle_kernel(), source),
        "UTF-16");
    const char *spec = scratch_path("spec.json");
    write_text(spec, format("{\"name\": \"k\", \"source\": \"%s\", \"signature\": \"\", "
                            "\"shapes\": {}, \"checker\": [\"true\"]}",
                            source));
    assert_contains(tool_fails("tune '%s' --only build --target sm_90", spec), "host_kernel.cu",
                    "UTF-16");
}

static void a_cache_of_ours_survives_git_or_says_why_not(void **state)
{
    (void)state;
    const char *marker = format("%s/tilecache.json", current_cache());
    tool_add(idle_kernel(), "k", "", "");
    save_again(marker, WITH_MARK " | " WITH_CRLF);
    tool_succeeds("verify");
    save_again(find_file(format("%s/names/*/1.json", current_cache())), WITH_CRLF);
    assert_contains(tool_outcome("verify").out, "1.json", "CRLF");
    save_again(marker, IN_UTF16);
    assert_contains(tool_fails("ls"), "tilecache.json", "UTF-16");
}

static const char *file_named(const char *name, const char *text)
{
    const char *path = scratch_path(name);
    write_text(path, text);
    return path;
}

static void a_whole_number_may_have_a_point(void **state)
{
    (void)state;
    const char *start =
        "{\"name\": \"k\", \"source\": \"k.c\", \"signature\": \"x: u8[n]\","
        " \"reference\": \"k\", \"shapes\": {\"n\": [4096.0, 1e3]}, \"repetitions\":";
    tool_add(idle_kernel(), "k", "x: u8[n]", "");
    const char *report =
        tool_succeeds("bench k --json --spec '%s'", file_named("spec", format("%s 2.0}", start)));
    assert_string_equal(json_at(report, "method.repetitions"), "2");
    assert_string_equal(json_at(report, "shapes.0.label"), "n=4096");
    assert_string_equal(json_at(report, "shapes.1.label"), "n=1000");
    assert_contains(tool_fails("bench k --spec '%s'", file_named("spec", format("%s 2.5}", start))),
                    "'2.5'", "whole number");
}

static const char *check_fails(const char *name, const char *text, const char *options)
{
    return tool_fails("check k --target host --shapes '%s' %s", file_named(name, text), options);
}

static void what_json_lacks_is_named(void **state)
{
    (void)state;
    tool_add(idle_kernel(), "k", "x: u8[n]", "");
    assert_contains(check_fails("A.JSON", "// mine\n[{\"n\": 1}]", ""), "A.JSON:1", "no comments");
    assert_contains(check_fails("a", "[{\"n\": 1},\n]", ""), "a:2", "remove the comma");
    assert_contains(check_fails("a", "[{\"n\": [1, 2]},\n{\"n\": 1},\n\n{\"q\": 1}]", ""), "a:4");
}

static void check_never_ignores_what_may_be_a_dimension(void **state)
{
    (void)state;
    const char *list = "layer,m,n\nup,1,1024\ndown,1,2048\n";
    tool_add(idle_kernel(), "k", "x: u8[m, 1024]", "");
    assert_contains(check_fails("a.csv", list, ""), "a.csv:1", "'n'", "--signature", "'#'");
    assert_contains(check_fails("a.csv", list, "--signature 'x: u8[m, n]'"), "1 of 2 shapes");
    tool_succeeds("check k --target host --shapes '%s'",
                  file_named("a.csv", "m,#calls,share\n1,70,0.5\n"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_library_takes_keys_and_signatures_as_saved),
        tool_test(the_tool_also_takes_keys_in_utf16),
        cmocka_unit_test(a_producers_entry_keeps_its_id),
        tool_test(what_cannot_be_taken_is_refused_by_its_cause),
        tool_test(a_cache_of_ours_survives_git_or_says_why_not),
        tool_test(a_whole_number_may_have_a_point),
        tool_test(what_json_lacks_is_named),
        tool_test(check_never_ignores_what_may_be_a_dimension),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
