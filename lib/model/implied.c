#include "model/implied.h"

#include <string.h>

#include "base/json.h"

static bool is_only_in_strides(struct symbol *symbol, void *context)
{
    (void)context;
    return symbol_is_only_in_strides(symbol);
}

/* The object has a reason for each test. */
static tc_status read_limits(json_t *object, const struct signature *signature, bool are_tests,
                             struct arena *arena, struct limits *limits)
{
    *limits =
        (struct limits){arena_array(arena, json_object_size(object), sizeof(struct limit)), 0};
    TRY(arena_status(arena));
    const char *test;
    const json_t *reason;
    json_object_foreach (object, test, reason) {
        struct limit *limit = &limits->items[limits->count++];
        TRY(signature_parse_expression(signature, test, are_tests, arena, &limit->test));
        limit->reason =
            arena_string(arena, json_is_string(reason) ? json_string_value(reason) : "");
        limit->is_about_strides = expr_any_symbol(limit->test, is_only_in_strides, NULL);
    }
    return arena_status(arena);
}

static const json_t *fact_about(const json_t *implied, const char *key, const struct param *param)
{
    return json_object_get(json_object_get(implied, key), param->info.name);
}

static void apply_to_param(const json_t *implied, struct param *param)
{
    json_int_t alignment = json_integer_value(fact_about(implied, IMPLIED_ALIGNMENT, param));
    size_t stated = param->alignment != 0 ? param->alignment : GPU_ALIGNMENT;
    if (alignment > (json_int_t)stated && alignment <= MAX_ALIGNMENT &&
        (alignment & (alignment - 1)) == 0) {
        param->alignment = (size_t)alignment;
    }
    param->is_narrow &= !json_is_true(fact_about(implied, IMPLIED_WIDE, param));
    param->is_small = json_is_true(fact_about(implied, IMPLIED_SMALL, param)) &&
                      param->info.kind == TC_PARAM_POINTER;
    param->is_truncated = json_is_true(fact_about(implied, IMPLIED_TRUNCATED, param)) &&
                          dtype_equal(param->info.dtype, TC_BF16);
}

static tc_status apply(const json_t *implied, struct arena *arena, struct signature *signature)
{
    const struct param *stated = signature->params;
    signature->params = arena_copy(arena, stated, signature->param_count, sizeof *stated);
    signature->positional = arena_copy(arena, signature->positional, signature->positional_count,
                                       sizeof(struct param *));
    TRY(arena_status(arena));
    for (size_t i = 0; i < signature->param_count; i++) {
        apply_to_param(implied, &signature->params[i]);
    }
    for (size_t i = 0; i < signature->positional_count; i++) {
        signature->positional[i] = &signature->params[signature->positional[i]->slot];
    }
    signature->has_separate_outputs =
        json_is_true(json_object_get(implied, IMPLIED_SEPARATE_OUTPUTS));
    signature->no_capture = arena_string(arena, json_get_string(implied, IMPLIED_NO_CAPTURE));
    TRY(read_limits(json_object_get(implied, IMPLIED_LIMITS), signature, true, arena,
                    &signature->limits));
    return read_limits(json_object_get(implied, IMPLIED_SHARED_MEMORY), signature, false, arena,
                       &signature->shared_memory);
}

tc_status implied_apply(const char *implied, struct arena *arena,
                        const struct signature **signature)
{
    if (!implied || same_text(implied, "{}")) {
        return TC_OK;
    }
    json_t *facts;
    TRY(json_parse_object(implied, strlen(implied), &facts));
    struct signature *copy = arena_copy(arena, *signature, 1, sizeof *copy);
    tc_status status = copy ? apply(facts, arena, copy) : fail_no_memory();
    json_decref(facts);
    *signature = status == TC_OK ? copy : *signature;
    return status;
}
