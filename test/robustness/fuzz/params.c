/* TileLang's params.pkl and params.json: the pickle, TVM's graphs, and the signature they make. */
#include "sources/tilelang/params.h"
#include "robustness/fuzz/support/target.h"

/* A pickle holds a graph for each dimension. One that stands alone is easier to mutate. */
static bool check_dimension(const struct bytes *file)
{
    json_t *graph;
    if (!accepted(json_parse_object(file->data, file->size, &graph), BAD_FILE)) {
        return false;
    }
    struct spelling spelling = {&input_arena, &(struct variables){0}, 0};
    const char *text;
    bool is_sound =
        accepted(graph_expression(graph, graph_root(graph), &spelling, &text), BAD_FILE);
    json_decref(graph);
    if (is_sound) {
        const struct signature *signature;
        text = arena_format(&input_arena, "x: f32[%s]", text);
        if (accepted(signature_parse(text, NULL, &input_arena, &signature), BAD_TEXT)) {
            assert_int_equal(signature->param_count, 1);
            assert_int_equal(signature->params[0].info.ndim, 1);
        }
    }
    return is_sound;
}

bool fuzz_target(const struct bytes *input)
{
    const struct parts parts = split_parts(input);
    if (find_part(&parts, "dimension")) {
        return check_dimension(find_part(&parts, "dimension"));
    }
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
