#include "robustness/limits/inputs/inputs.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

const struct input *const all_inputs[] = {text_inputs,     binary_inputs, store_inputs,
                                          producer_inputs, tool_inputs,   NULL};

static void put_item(const char *item, size_t number, FILE *stream)
{
    for (; *item != '\0'; item++) {
        if (*item == '#') {
            fprintf(stream, "%zu", number);
        } else {
            putc_unlocked(*item, stream);
        }
    }
}

const char *repeat(const char *item, const char *separator, size_t count)
{
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    assert_non_null(stream);
    for (size_t number = 1; number <= count; number++) {
        put_item(number > 1 ? separator : "", number, stream);
        put_item(item, number, stream);
    }
    assert_int_equal(fclose(stream), 0);
    char *kept = memcpy(scratch_memory(size + 1), text, size);
    free(text);
    return kept;
}

const char *pad(const char *text, size_t size)
{
    assert_true(strlen(text) <= size);
    char *padded = memset(scratch_memory(size + 1), ' ', size);
    return memcpy(padded, text, strnlen(text, size));
}

const char *file_of(const void *data, size_t size)
{
    const char *path = scratch_path("input");
    write_file(path, data, size);
    return path;
}

const char *empty_file_of(size_t size)
{
    const char *path = file_of("", 0);
    assert_int_equal(truncate(path, (off_t)size), 0);
    return path;
}

const char *any_kernel(void)
{
    static const char *library;
    library = library ? library : compile_kernel("int call(void) { return 0; }\n");
    return library;
}

static tc_status pass_over(const tc_entry *entry, void *context)
{
    (void)entry;
    (void)context;
    return TC_OK;
}

tc_status read_name(const char *path)
{
    tc_cache *cache;
    tc_status status = tc_open_cache(path, NULL, &cache);
    if (status == TC_OK) {
        status = tc_list(cache, "k", pass_over, NULL);
    }
    tc_close_cache(cache);
    return status;
}

tc_status file_and_read(tc_kernel_file file)
{
    const char *cache = scratch_path("cache");
    file.path = file.path ? file.path : any_kernel();
    file.signature = file.signature ? file.signature : "n: i32";
    tc_status status = try_publish(cache, "k", TC_WRITE_NEW, file, NULL);
    if (status == TC_OK) {
        assert_ok(read_name(cache));
    }
    return status;
}

const char *cache_of_variants(size_t count)
{
    const char *cache = scratch_path("cache");
    tc_change *change;
    assert_ok(tc_begin_change(cache, "k", TC_WRITE_NEW, &change));
    for (size_t i = 0; i < count; i++) {
        tc_kernel_file file = {sizeof file, .path = any_kernel(),
                               .signature = format("x: f32[%zu]", i)};
        assert_ok(tc_change_add_file(change, &file, NULL));
    }
    assert_ok(tc_commit_change(change, NULL));
    tc_free_change(change);
    return cache;
}
