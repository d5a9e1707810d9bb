/* The host source that TileLang writes, for its default backend and for cython. */
#include "robustness/fuzz/support/library_image.h"
#include "robustness/fuzz/support/target.h"
#include "sources/implications.h"
#include "sources/tilelang/backend.h"
#include "sources/tilelang/kernel_name.h"

static bool read_params(const struct bytes *file, struct kernel_params *params)
{
    return file && accepted(file->data[0] == '{' ? params_from_json(file, &input_arena, params)
                                                 : params_from_pickle(file, &input_arena, params),
                            BAD_FILE);
}

bool fuzz_target(const struct bytes *input)
{
    const struct parts parts = split_parts(input);
    const struct bytes *symbols = find_part(&parts, "symbols");
    struct tilelang_files files = {.host_source = *find_part(&parts, ""), .arena = &input_arena};
    if (!symbols || !read_params(find_part(&parts, "params"), &files.params)) {
        return false;
    }
    files.device_source = files.host_source;
    const struct bytes *blob = find_part(&parts, "blob");
    files.binary = library_image(symbols->data, blob ? blob : symbols);
    struct token name = kernel_name_of(files.host_source.data);
    for (int i = 0; i < name.length; i++) {
        assert_true(is_word_character(name.text[i]));
    }

    tc_entry *entry = entry_new();
    entry->binary.path = "library";
    bool is_cython = starts_with(symbols->data, "call");
    bool is_sound = accepted(is_cython ? describe_cython_entry(&files, entry)
                                       : describe_tvm_ffi_entry(&files, entry),
                             BAD_FILE | BAD_TEXT);
    if (is_sound) {
        entry->info.producer = "tilelang";
        if (is_cython) {
            /* Its launches are read only for a GPU, and the library here has no device code. */
            assert_ok(target_parse("sm_90a", &entry->target));
        }
        accepted(implications_find(entry, &files.binary, files.host_source.data),
                 blob ? BAD_FILE : 0);
        assert_ok(entry_seal(entry));
        check_entry(entry);
    }
    entry_free(entry);
    return is_sound;
}
