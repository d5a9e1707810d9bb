/* Questions about a finished signature. */
#include "model/signature.h"

const struct param *signature_find_param(const struct signature *signature, struct token name)
{
    for (size_t i = 0; i < signature->param_count; i++) {
        if (token_is(name, signature->params[i].info.name)) {
            return &signature->params[i];
        }
    }
    return NULL;
}

struct symbol *signature_find_symbol(const struct signature *signature, struct token name)
{
    for (size_t i = 0; i < signature->symbol_count; i++) {
        if (token_is(name, signature->symbols[i]->info.name)) {
            return signature->symbols[i];
        }
    }
    return NULL;
}

bool signature_has_writer(const struct signature *signature)
{
    for (size_t i = 0; i < signature->param_count; i++) {
        if (param_is_written(&signature->params[i])) {
            return true;
        }
    }
    return false;
}

bool param_any_symbol(const struct param *param, symbol_test test, void *context)
{
    for (int axis = 0; axis < param->info.ndim; axis++) {
        if (expr_any_symbol(param->shape[axis], test, context) ||
            (param->strides[axis] && expr_any_symbol(param->strides[axis], test, context))) {
            return true;
        }
    }
    return false;
}

bool param_encode_real(const struct param *param, double value, int64_t *word)
{
    if (!param->is_truncated) {
        return dtype_encode_real(param->info.dtype, value, word);
    }
    bool fits = dtype_encode_real(TC_F32, value, word);
    *word = fits ? *word >> 16 : 0;
    return fits;
}

static tc_status find_known_symbol(struct lexer *lexer, void *signature, struct symbol **symbol)
{
    *symbol = signature_find_symbol(signature, lexer->token);
    if (!*symbol) {
        return fail_syntax(lexer, "the signature has no such integer or symbol");
    }
    lexer_take(lexer);
    return TC_OK;
}

tc_status signature_parse_expression(const struct signature *signature, const char *text,
                                     bool is_comparison, struct arena *arena,
                                     const struct expr **expr)
{
    const struct expr_scope scope = {arena, find_known_symbol, (void *)signature};
    struct lexer lexer = lexer_start("expression", text);
    TRY((is_comparison ? expr_parse_comparison : expr_parse)(&lexer, &scope, expr));
    return lexer_expect_end(&lexer);
}

static bool same_position(const struct param *a, const struct param *b)
{
    bool same_kind = param_is_memory(a) ? param_is_memory(b) : a->info.kind == b->info.kind;
    return same_kind && a->info.role == b->info.role;
}

bool signature_same_interface(const struct signature *a, const struct signature *b)
{
    if (a->positional_count != b->positional_count) {
        return false;
    }
    for (size_t i = 0; i < a->positional_count; i++) {
        if (!same_position(a->positional[i], b->positional[i])) {
            return false;
        }
        /* Names may differ, but one that both use must mean the same position. */
        for (size_t j = 0; j < b->positional_count; j++) {
            if (j != i && same_text(a->positional[i]->info.name, b->positional[j]->info.name)) {
                return false;
            }
        }
    }
    return true;
}
