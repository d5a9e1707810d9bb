/* What an id depends on, and using one as a name. */
#include <string.h>

#include "lib/harness/harness.h"

#define VECTOR "x: f32[n]"

static const char *id_of(tc_kernel_file file)
{
    return publish_file(new_cache(), "k", TC_WRITE_NEW, file);
}

static void code_signature_and_prototype_each_change_the_id(void **state)
{
    (void)state;
    const char *library = probe_library(1);
    const char *id = id_of((tc_kernel_file){.path = library, .signature = VECTOR});
    assert_int_equal(strspn(id, "0123456789abcdef"), TC_ID_SIZE - 1);

    const tc_kernel_file others[] = {
        {.path = probe_library(2), .signature = VECTOR},
        {.path = library, .signature = VECTOR " where n > 1"},
        {.path = library, .signature = VECTOR, .launch = "int call(int n, float *x)"},
    };
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        assert_string_not_equal(id_of(others[i]), id);
    }
}

static void nothing_else_changes_the_id(void **state)
{
    (void)state;
    const char *id = add_probe(new_cache(), "one name", 1, VECTOR);
    const char *source = scratch_path("k.c");
    write_text(source, "/* source */");
    tc_kernel_file same = {
        .path = probe_library(1),
        .signature = "x : torch.float32[ (n) ]",
        .launch = "int call(const float *x, int n, CUstream stream)",
        .source_path = source,
        .config = "{\"block\": 64}",
    };
    assert_string_equal(id_of(same), id);
}

static void order_place_and_times_do_not_sway_the_choice(void **state)
{
    (void)state;
    const char *forward = new_cache();
    const char *backward = new_cache();
    for (int i = 0; i < 5; i++) {
        add_probe(forward, "k", i, VECTOR);
        add_probe(backward, "k", 4 - i, VECTOR);
    }
    const char *moved = scratch_path("moved");
    shell_output(
        format("mv '%s' '%s' && find '%s' -exec touch -d @0 {} +", backward, moved, moved));

    const tc_entry **originals = list_entries(view(forward), "k");
    const tc_entry **others = list_entries(view(moved), "k");
    for (int i = 0; i < 5; i++) {
        assert_string_equal(tc_entry_describe(originals[i])->id, tc_entry_describe(others[i])->id);
    }
    assert_string_equal(chosen_id(view(forward), "k", "f32[4]"),
                        chosen_id(view(moved), "k", "f32[4]"));
    assert_ok(dispatch(view(forward), "k", "f32[4]"));
    int tag = probe.tag;
    assert_runs(dispatch(view(moved), "k", "f32[4]"), tag);
    assert_ok(verify(moved));
}

static void an_id_or_its_prefix_works_as_a_name(void **state)
{
    (void)state;
    const char *path = new_cache();
    add_probe(path, "k", 1, "x: f32[4]");
    const char *id = add_probe(path, "k", 2, VECTOR);
    tc_cache *cache = view(path);
    assert_runs(dispatch(cache, "k", "f32[4]"), 1);
    assert_runs(dispatch(cache, format("@%s", id), "f32[4]"), 2);
    assert_runs(dispatch(cache, format("@%.8s", id), "f32[4]"), 2);
    assert_refused(dispatch(cache, format("@%s", id), "f16[4]"), TC_ERROR_NO_MATCH, "dtype");
    assert_refused(dispatch(cache, format("@%s0", id), "f32[4]"), TC_ERROR_NO_MATCH, id);
}

static void a_shared_prefix_is_ambiguous(void **state)
{
    (void)state;
    /* There are 16 digits, so a repeat must come. */
    const char *path = new_cache();
    const char *by_digit[128] = {0};
    const char *earlier = NULL;
    const char *id = NULL;
    for (int tag = 0; !earlier; tag++) {
        id = add_probe(path, format("k%d", tag), tag, "");
        earlier = by_digit[(int)id[0]];
        by_digit[(int)id[0]] = id;
    }
    assert_refused(dispatch(view(path), format("@%.1s", id), ""), TC_ERROR_AMBIGUOUS,
                   format("%.12s", id), format("%.12s", earlier));
}

static void one_entry_under_two_names_is_not_ambiguous(void **state)
{
    (void)state;
    const char *path = new_cache();
    const char *id = add_probe(path, "a", 1, "");
    add_probe(path, "b", 1, "");
    assert_runs(dispatch(view(path), format("@%.8s", id), ""), 1);
}

static void a_replaced_entry_is_gone_by_id_too(void **state)
{
    (void)state;
    const char *path = new_cache();
    const char *id = add_probe(path, "k", 1, "");
    replace_with_probe(path, "k", 2, "");
    assert_refused(dispatch(view(path), format("@%s", id), ""), TC_ERROR_NO_MATCH, id);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(code_signature_and_prototype_each_change_the_id),
        cmocka_unit_test(nothing_else_changes_the_id),
        cmocka_unit_test(order_place_and_times_do_not_sway_the_choice),
        cmocka_unit_test(an_id_or_its_prefix_works_as_a_name),
        cmocka_unit_test(a_shared_prefix_is_ambiguous),
        cmocka_unit_test(one_entry_under_two_names_is_not_ambiguous),
        cmocka_unit_test(a_replaced_entry_is_gone_by_id_too),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
