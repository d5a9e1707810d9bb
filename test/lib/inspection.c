/* Listing a cache and describing its entries. */
#include <string.h>
#include <sys/utsname.h>

#include "lib/harness/harness.h"

static void a_listing_is_sorted_by_name_and_then_id(void **state)
{
    (void)state;
    static const char *const names[] = {"b", "c", "a"};
    const char *path = new_cache();
    for (int tag = 0; tag < 9; tag++) {
        add_probe(path, names[tag % 3], tag, "");
    }
    tc_cache *cache = view(path);
    assert_int_equal(count_entries(cache, NULL), 9);
    assert_int_equal(count_entries(cache, "b"), 3);

    const char *previous = "";
    for (const tc_entry **entry = list_entries(cache, NULL); *entry; entry++) {
        const tc_entry_info *info = tc_entry_describe(*entry);
        const char *key = format("%s %s", info->name, info->id);
        assert_true(strcmp(previous, key) < 0);
        previous = key;
    }
}

static tc_status stop_at_once(const tc_entry *entry, void *visits)
{
    (void)entry;
    (*(int *)visits)++;
    return TC_ERROR_KERNEL;
}

static void a_visitor_can_end_the_listing(void **state)
{
    (void)state;
    const char *path = new_cache();
    add_probe(path, "a", 1, "");
    add_probe(path, "b", 2, "");
    int visits = 0;
    assert_status(tc_list(view(path), NULL, stop_at_once, &visits), TC_ERROR_KERNEL);
    assert_error(tc_list(view(path), "c", stop_at_once, &visits), TC_ERROR_NO_MATCH, "'c'");
    assert_int_equal(visits, 1);
}

static tc_status dispatch_visited(const tc_entry *entry, void *cache)
{
    return dispatch(cache, tc_entry_describe(entry)->name, "");
}

static void a_visitor_can_use_the_cache(void **state)
{
    (void)state;
    const char *path = new_cache();
    add_probe(path, "k", 1, "");
    tc_cache *cache = view(path);
    assert_runs(tc_list(cache, NULL, dispatch_visited, cache), 1);
}

static void an_entry_describes_itself(void **state)
{
    (void)state;
    const char *path = new_cache();
    const char *library = probe_library(1);
    const char *id = publish(path, "k", library, "x:float32[n]");
    const tc_entry *entry = only_entry(view(path), "k");
    const tc_entry_info *info = tc_entry_describe(entry);
    assert_string_equal(info->id, id);
    assert_string_equal(info->signature, "x: f32[n]");
    assert_string_equal(info->abi, "call");
    assert_string_equal(info->launch, "int call(void *x, int32_t n, cudaStream_t stream)");
    struct utsname system;
    assert_int_equal(uname(&system), 0);
    assert_string_equal(info->cpu, system.machine);
    assert_int_equal(info->binary_size, file_size(library));
    assert_memory_equal(read_file(info->binary_path, NULL), read_file(library, NULL),
                        info->binary_size);
    assert_true(info->created > 0);
    assert_null(info->producer);
    assert_null(info->refusal);

    char *source;
    assert_false(info->has_source);
    assert_error(tc_entry_source(entry, &source), TC_ERROR_NO_MATCH, "source");
}

static void parameters_are_listed_by_position(void **state)
{
    (void)state;
    const tc_entry *entry = host_entry("workspace w: u8[8], optional x: bf16[b + 1, 4] "
                                       "strides [s, 1], zeroed out y: f32[b], p: void*, a: f32");
    const tc_param_info *x = tc_entry_param(entry, 0);
    assert_string_equal(x->name, "x");
    assert_int_equal(x->kind, TC_PARAM_TENSOR);
    assert_int_equal(x->role, TC_ROLE_IN);
    assert_int_equal(x->ndim, 2);
    assert_string_equal(x->shape[0], "b + 1");
    assert_string_equal(x->strides[0], "s");
    assert_true(x->is_optional);
    char dtype[TC_DTYPE_NAME_SIZE];
    tc_dtype_name(x->dtype, dtype);
    assert_string_equal(dtype, "bf16");

    const tc_param_info *y = tc_entry_param(entry, 1);
    assert_int_equal(y->role, TC_ROLE_OUT);
    assert_true(y->is_zeroed);
    assert_null(y->strides[0]);
    assert_int_equal(tc_entry_param(entry, 2)->kind, TC_PARAM_POINTER);
    assert_int_equal(tc_entry_param(entry, 3)->kind, TC_PARAM_FLOAT);
    assert_null(tc_entry_param(entry, 4));
}

static void symbols_are_listed_in_the_order_that_they_follow(void **state)
{
    (void)state;
    const tc_entry *entry = host_entry("seed: i64, x: f32[g // 2, t] strides [s, 1], y: f32[u]");
    const char *listed = "";
    for (size_t i = 0; tc_entry_symbol(entry, i); i++) {
        const tc_symbol_info *symbol = tc_entry_symbol(entry, i);
        listed = format("%s%s%s%s, ", listed, symbol->name, symbol->is_free ? " free" : "",
                        symbol->is_param ? " param" : "");
    }
    assert_string_equal(listed, "t, u, g free, s, seed param, ");
}

static void looking_runs_no_cached_code(void **state)
{
    (void)state;
    const char *path = new_cache();
    const char *witness = scratch_path("ran");
    const char *library = compile_kernel(format(
        "#include <fcntl.h>\n"
        "__attribute__((constructor)) static void leave_trace(void) { creat(\"%s\", 0600); }\n"
        "int call(void) { return 0; }\n",
        witness));
    publish(path, "k", library, "");
    const tc_entry *entry;
    assert_int_equal(count_entries(view(path), NULL), 1);
    assert_ok(verify(path));
    assert_ok(lookup(view(path), "k", "", &entry));
    assert_false(file_exists(witness));
    load(entry, 0);
    assert_true(file_exists(witness));
}

static void every_status_has_a_name_of_its_own(void **state)
{
    (void)state;
    const tc_status unknown = TC_ERROR_NAME_IN_USE + 1;
    for (tc_status status = TC_OK; status < unknown; status++) {
        for (tc_status other = status + 1; other <= unknown; other++) {
            assert_string_not_equal(tc_status_name(status), tc_status_name(other));
        }
    }
}

static void the_version_is_the_headers(void **state)
{
    (void)state;
    assert_string_equal(tc_library_version(),
                        format("%d.%d.%d", TC_VERSION_MAJOR, TC_VERSION_MINOR, TC_VERSION_PATCH));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_listing_is_sorted_by_name_and_then_id),
        cmocka_unit_test(a_visitor_can_end_the_listing),
        cmocka_unit_test(a_visitor_can_use_the_cache),
        cmocka_unit_test(an_entry_describes_itself),
        cmocka_unit_test(parameters_are_listed_by_position),
        cmocka_unit_test(symbols_are_listed_in_the_order_that_they_follow),
        cmocka_unit_test(looking_runs_no_cached_code),
        cmocka_unit_test(every_status_has_a_name_of_its_own),
        cmocka_unit_test(the_version_is_the_headers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
