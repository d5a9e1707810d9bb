/* TileLang's params.pkl and params.json: the pickle, TVM's graphs, and the signature they make. */
#include "sources/tilelang/params.h"
#include "fuzz/support/target.h"

bool fuzz_target(const struct bytes *input)
{
    struct kernel_params params = {0};
    bool is_json = input->data[0] == '{';
    if (!accepted(is_json ? params_from_json(input, &input_arena, &params)
                          : params_from_pickle(input, &input_arena, &params),
                  BAD_FILE)) {
        return false;
    }
    for (size_t i = 0; i < params.count; i++) {
        params.items[i].name = arena_format(&input_arena, "arg%zu", i);
        params.items[i].is_memory = params.items[i].ndim > 0;
    }
    tc_entry *entry = entry_new();
    bool is_sound = accepted(params_to_signature(&params, entry), BAD_FILE | BAD_TEXT);
    if (is_sound) {
        assert_int_equal(entry->signature->param_count, params.count);
        check_signature(entry->signature);
    }
    entry_free(entry);
    return is_sound;
}
