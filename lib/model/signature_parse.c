#include <string.h>

#include "model/signature.h"

struct parser {
    struct lexer lexer;
    struct expr_scope scope;
    struct signature *signature;
    bool is_refining;
};

static tc_status take_symbol(struct lexer *lexer, void *context, struct symbol **symbol)
{
    struct parser *parser = context;
    struct signature *signature = parser->signature;
    struct arena *arena = parser->scope.arena;
    *symbol = signature_find_symbol(signature, lexer->token);
    if (*symbol) {
        lexer_take(lexer);
        return TC_OK;
    }
    if (signature->symbol_count == MAX_SYMBOLS) {
        return fail_syntax(lexer, "there are more than %d symbols", MAX_SYMBOLS);
    }
    struct token token = lexer_take(lexer);
    const char *name = arena_substring(arena, token.text, (size_t)token.length);
    struct symbol **symbols =
        arena_grow(arena, signature->symbols, signature->symbol_count, sizeof(struct symbol *));
    *symbol = arena_array(arena, 1, sizeof **symbol);
    if (!name || !symbols || !*symbol) {
        return fail_no_memory();
    }
    (*symbol)->info = (tc_symbol_info){.name = name, .dtype = TC_I32};
    symbols[signature->symbol_count++] = *symbol;
    signature->symbols = symbols;
    return TC_OK;
}

/* Keywords are not reserved: producers call buffers `out` and `workspace`. */
static bool at_where_clause(const struct lexer *lexer)
{
    struct token next = lexer_peek(lexer);
    return token_is(lexer->token, "where") && !token_is(next, ":") && !token_is(next, ",") &&
           next.kind != TOKEN_END;
}

static bool at_modifier(const struct lexer *lexer)
{
    struct lexer ahead = *lexer;
    lexer_take(&ahead);
    return lexer->token.kind == TOKEN_WORD && ahead.token.kind == TOKEN_WORD &&
           !at_where_clause(&ahead);
}

static tc_status parse_modifier(struct lexer *lexer, struct param *param)
{
    static const char *const roles[] = {[TC_ROLE_UNKNOWN] = "unknown",
                                        [TC_ROLE_IN] = "in",
                                        [TC_ROLE_OUT] = "out",
                                        [TC_ROLE_INOUT] = "inout"};
    for (tc_role role = TC_ROLE_UNKNOWN; role <= TC_ROLE_INOUT; role++) {
        if (token_is(lexer->token, roles[role]) && param->role_is_stated) {
            return fail_syntax(lexer, "a parameter has one role; write 'inout' for both");
        }
        if (lexer_accept(lexer, roles[role])) {
            param->info.role = role;
            param->role_is_stated = true;
            return TC_OK;
        }
    }
    if (lexer_accept(lexer, "optional")) {
        param->info.is_optional = true;
    } else if (lexer_accept(lexer, "zeroed")) {
        param->info.is_zeroed = true;
    } else if (lexer_accept(lexer, "workspace")) {
        param->is_workspace = true;
    } else {
        return fail_syntax(lexer, "expected 'name: type', or before it one of in, out, inout, "
                                  "unknown, optional, zeroed and workspace");
    }
    return TC_OK;
}

static tc_status parse_dtype(struct lexer *lexer, tc_dtype *dtype)
{
    struct lexer ahead = *lexer;
    struct token name = lexer_take(&ahead);
    while (name.kind == TOKEN_WORD && lexer_accept(&ahead, ".")) {
        name = lexer_take(&ahead);
    }
    if (!dtype_parse(name.text, (size_t)name.length, dtype)) {
        return fail_syntax(lexer, "expected a dtype such as f16, bf16, f32 or i32");
    }
    *lexer = ahead;
    return TC_OK;
}

/* Reads up to and including the ']' of a list. */
static tc_status parse_axes(struct parser *parser, const struct expr *axes[], int32_t *count)
{
    struct lexer *lexer = &parser->lexer;
    for (*count = 0; !lexer_accept(lexer, "]"); (*count)++) {
        if (*count == TC_MAX_RANK) {
            return fail_syntax(lexer, "a tensor has at most %d dimensions", TC_MAX_RANK);
        }
        TRY(expr_parse(lexer, &parser->scope, &axes[*count]));
        if (!lexer_accept(lexer, ",") && !token_is(lexer->token, "]")) {
            return fail_syntax(lexer, "expected ',' or ']'");
        }
    }
    return TC_OK;
}

static tc_status parse_type(struct parser *parser, struct param *param)
{
    struct lexer *lexer = &parser->lexer;
    tc_param_info *info = &param->info;
    if (lexer_accept(lexer, "void")) {
        info->kind = TC_PARAM_POINTER;
        return lexer_expect(lexer, "*");
    }
    TRY(parse_dtype(lexer, &info->dtype));
    if (lexer_accept(lexer, "[")) {
        info->kind = TC_PARAM_TENSOR;
        return parse_axes(parser, param->shape, &info->ndim);
    }
    if (lexer_accept(lexer, "*")) {
        info->kind = TC_PARAM_POINTER;
    } else if (dtype_is_integer(info->dtype)) {
        info->kind = TC_PARAM_INT;
    } else if (dtype_is_real(info->dtype)) {
        info->kind = TC_PARAM_FLOAT;
    } else {
        return fail_syntax(lexer, "a scalar cannot be %s; expected '['",
                           dtype_name(info->dtype).text);
    }
    return TC_OK;
}

static tc_status parse_strides(struct parser *parser, struct param *param)
{
    int32_t count = 0;
    TRY(lexer_expect(&parser->lexer, "["));
    TRY(parse_axes(parser, param->strides, &count));
    if (count != param->info.ndim) {
        return fail_syntax(&parser->lexer, "%s has %d dimensions but %d strides", param->info.name,
                           param->info.ndim, count);
    }
    return TC_OK;
}

static tc_status parse_alignment(struct lexer *lexer, struct param *param)
{
    struct lexer at_number = *lexer;
    int64_t bytes = 0;
    tc_status status = lexer_take_number(lexer, &bytes);
    if (status == TC_OK && (bytes < 1 || bytes > MAX_ALIGNMENT || (bytes & (bytes - 1)) != 0)) {
        return fail_syntax(&at_number, "an alignment is a power of two up to %d", MAX_ALIGNMENT);
    }
    param->alignment = (size_t)bytes;
    return status;
}

static bool at_attribute(const struct lexer *lexer)
{
    return token_is(lexer->token, "strides") || token_is(lexer->token, "align") ||
           token_is(lexer->token, "wide");
}

static tc_status parse_attributes(struct parser *parser, struct param *param)
{
    while (at_attribute(&parser->lexer)) {
        struct token attribute = lexer_take(&parser->lexer);
        if (token_is(attribute, "strides")) {
            TRY(parse_strides(parser, param));
        } else if (token_is(attribute, "align")) {
            TRY(parse_alignment(&parser->lexer, param));
        } else {
            param->is_wide = true;
        }
    }
    return TC_OK;
}

static bool same_type(const struct param *a, const struct param *b)
{
    bool same = a->info.kind == b->info.kind && a->info.ndim == b->info.ndim &&
                dtype_equal(a->info.dtype, b->info.dtype);
    for (int axis = 0; same && axis < a->info.ndim; axis++) {
        same = expr_equal(a->shape[axis], b->shape[axis]);
    }
    return same;
}

/* Triton's IR does not say whether an integer, or those behind a pointer, have a sign. */
static tc_dtype without_sign(tc_dtype dtype)
{
    dtype.code = dtype.code == CODE_INT ? CODE_UINT : dtype.code;
    return dtype;
}

static tc_status refine_type(struct parser *parser, struct param *param)
{
    struct lexer at_type = parser->lexer;
    struct param given = {0};
    tc_status status = parse_type(parser, &given);
    if (status != TC_OK || same_type(param, &given)) {
        return status;
    }
    bool is_untyped = dtype_bits(param->info.dtype) == 0;
    bool keeps_dtype =
        is_untyped || dtype_equal(without_sign(param->info.dtype), without_sign(given.info.dtype));
    bool may_change = param->info.kind == TC_PARAM_POINTER
                          ? param_is_memory(&given)
                          : param->info.kind == TC_PARAM_INT && given.info.kind == TC_PARAM_INT;
    if (!may_change || !keeps_dtype) {
        return fail_syntax(&at_type, "this is not the type on record for %s; leave it out",
                           param->info.name);
    }
    param->info.kind = given.info.kind;
    param->info.dtype = given.info.dtype;
    param->info.ndim = given.info.ndim;
    memcpy(param->shape, given.shape, sizeof given.shape);
    return TC_OK;
}

static tc_status refine_param(struct parser *parser, const struct param *modifiers)
{
    struct lexer *lexer = &parser->lexer;
    const struct param *found = signature_find_param(parser->signature, lexer->token);
    if (!found) {
        return fail_syntax(lexer, "the kernel has no such parameter");
    }
    lexer_take(lexer);
    struct param *param = &parser->signature->params[found->slot];
    if (modifiers->role_is_stated || modifiers->is_workspace) {
        param->info.role = modifiers->info.role;
        param->role_is_stated = modifiers->role_is_stated;
    }
    param->info.is_optional |= modifiers->info.is_optional;
    param->info.is_zeroed |= modifiers->info.is_zeroed;
    param->is_workspace |= modifiers->is_workspace;
    if (!lexer_accept(lexer, ":")) {
        return TC_OK;
    }
    TRY(at_attribute(lexer) ? TC_OK : refine_type(parser, param));
    return parse_attributes(parser, param);
}

static tc_status declare_param(struct parser *parser, const struct param *modifiers)
{
    struct lexer *lexer = &parser->lexer;
    struct signature *signature = parser->signature;
    if (signature_find_param(signature, lexer->token)) {
        return fail_syntax(lexer, "two parameters have this name");
    }
    if (signature->param_count == MAX_PARAMS) {
        return fail_syntax(lexer, "there are more than %d parameters", MAX_PARAMS);
    }
    struct lexer at_name = *lexer;
    struct token token = lexer_take(lexer);
    struct arena *arena = parser->scope.arena;
    const char *name = arena_substring(arena, token.text, (size_t)token.length);
    TRY(name ? lexer_expect(lexer, ":") : fail_no_memory());
    struct param *param = &signature->params[signature->param_count];
    *param = *modifiers;
    param->info.name = name;
    param->slot = signature->param_count++;

    TRY(parse_type(parser, param));
    if (param->info.kind == TC_PARAM_INT) {
        struct symbol *symbol;
        TRY(take_symbol(&at_name, parser, &symbol));
    }
    return parse_attributes(parser, param);
}

static tc_status parse_param(struct parser *parser)
{
    struct param modifiers = {0};
    while (at_modifier(&parser->lexer)) {
        TRY(parse_modifier(&parser->lexer, &modifiers));
    }
    if (parser->lexer.token.kind != TOKEN_WORD) {
        return fail_syntax(&parser->lexer, "expected a parameter's name");
    }
    return parser->is_refining ? refine_param(parser, &modifiers)
                               : declare_param(parser, &modifiers);
}

static tc_status parse_width(struct parser *parser)
{
    struct symbol *symbol;
    TRY(take_symbol(&parser->lexer, parser, &symbol));
    lexer_take(&parser->lexer);
    symbol->is_declared = true;
    TRY(parse_dtype(&parser->lexer, &symbol->info.dtype));
    if (!dtype_is_integer(symbol->info.dtype)) {
        return fail_syntax(&parser->lexer, "symbol %s must be an integer", symbol->info.name);
    }
    return TC_OK;
}

static tc_status parse_clause(struct parser *parser)
{
    struct signature *signature = parser->signature;
    if (parser->lexer.token.kind == TOKEN_WORD && token_is(lexer_peek(&parser->lexer), ":")) {
        return parse_width(parser);
    }
    if (signature->constraint_count == MAX_CONSTRAINTS) {
        return fail_syntax(&parser->lexer, "there are more than %d constraints", MAX_CONSTRAINTS);
    }
    struct constraint *constraints = arena_grow(parser->scope.arena, signature->constraints,
                                                signature->constraint_count, sizeof *constraints);
    if (!constraints) {
        return fail_no_memory();
    }
    signature->constraints = constraints;
    return expr_parse_comparison(&parser->lexer, &parser->scope,
                                 &constraints[signature->constraint_count++].test);
}

static tc_status parse_text(struct parser *parser, const char *subject, const char *text)
{
    if (strlen(text) > MAX_SIGNATURE_TEXT) {
        return fail(TC_ERROR_ARGUMENT, "%s: longer than %d bytes", subject, MAX_SIGNATURE_TEXT);
    }
    struct lexer *lexer = &parser->lexer;
    *lexer = lexer_start(subject, text);
    tc_status status = TC_OK;
    bool more = true;
    while (more && lexer->token.kind != TOKEN_END && !at_where_clause(lexer)) {
        status = parse_param(parser);
        more = status == TC_OK && lexer_accept(lexer, ",");
    }
    more = status == TC_OK && lexer_accept(lexer, "where");
    while (more) {
        status = parse_clause(parser);
        more = status == TC_OK && lexer_accept(lexer, ",") && lexer->token.kind != TOKEN_END;
    }
    return status == TC_OK ? lexer_expect_end(lexer) : status;
}

/* Each has a colon. Parameters are large, so their array is not left to grow. */
static size_t most_params_in(const char *text)
{
    size_t count = 0;
    for (; *text && count < MAX_PARAMS; text++) {
        count += *text == ':';
    }
    return count;
}

tc_status signature_parse(const char *text, const char *refinement, struct arena *arena,
                          const struct signature **signature)
{
    struct parser parser = {.signature = arena_array(arena, 1, sizeof(struct signature))};
    struct param *params = arena_array(arena, most_params_in(text), sizeof *params);
    if (!parser.signature || !params) {
        return fail_no_memory();
    }
    parser.signature->params = params;
    parser.scope = (struct expr_scope){arena, take_symbol, &parser};
    tc_status status = parse_text(&parser, "signature", text);
    if (status == TC_OK && refinement) {
        parser.is_refining = true;
        status = parse_text(&parser, "refinement", refinement);
    }
    if (status == TC_OK) {
        status = signature_analyse(parser.signature, arena);
    }
    if (status == TC_OK) {
        status = signature_print(parser.signature, arena);
    }
    *signature = parser.signature;
    return status;
}
