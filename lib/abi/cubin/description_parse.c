#include "abi/cubin/description.h"

enum { MAX_BOX = 256, BOX_ROW_ALIGNMENT = 16 };

static const struct expr zero = {.operation = EXPR_NUMBER, .number = 0};
static const struct expr one = {.operation = EXPR_NUMBER, .number = 1};

struct parser {
    struct lexer lexer;
    const struct signature *signature;
    struct expr_scope scope;
    size_t map_count; /* of the step */
};

static tc_status find_symbol(struct lexer *lexer, void *context, struct symbol **symbol)
{
    const struct parser *parser = context;
    *symbol = signature_find_symbol(parser->signature, lexer->token);
    if (!*symbol) {
        return fail_syntax(lexer, "the signature has no such integer or symbol");
    }
    lexer_take(lexer);
    return TC_OK;
}

static tc_status parse_expression(struct parser *parser, const struct expr **expr)
{
    return expr_parse(&parser->lexer, &parser->scope, expr);
}

static tc_status parse_axes(struct parser *parser, const struct expr *axes[3])
{
    axes[1] = axes[2] = &one;
    if (!lexer_accept(&parser->lexer, "[")) {
        return parse_expression(parser, &axes[0]);
    }
    TRY(parse_expression(parser, &axes[0]));
    for (size_t i = 1; i < 3 && lexer_accept(&parser->lexer, ","); i++) {
        TRY(parse_expression(parser, &axes[i]));
    }
    return lexer_expect(&parser->lexer, "]");
}

static tc_status expect_chevrons(struct lexer *lexer, const char *mark)
{
    for (int i = 0; i < 3; i++) {
        if (!lexer_accept(lexer, mark)) {
            return fail_syntax(lexer, "expected '%s%s%s'", mark, mark, mark);
        }
    }
    return TC_OK;
}

static tc_status parse_geometry(struct parser *parser, struct launch_step *step)
{
    struct lexer *lexer = &parser->lexer;
    TRY(expect_chevrons(lexer, "<"));
    TRY(parse_axes(parser, &step->extents[EXTENT_GRID]));
    TRY(lexer_expect(lexer, ","));
    TRY(parse_axes(parser, &step->extents[EXTENT_BLOCK]));
    if (lexer_accept(lexer, ",")) {
        TRY(parse_expression(parser, &step->extents[EXTENT_SHARED]));
    }
    if (token_is(lexer->token, ",")) {
        return fail_syntax(lexer, "each launch is given its stream, so leave it out");
    }
    return expect_chevrons(lexer, ">");
}

static tc_status parse_box(struct lexer *lexer, struct kernel_argument *map)
{
    tc_status status = lexer_expect(lexer, "[");
    for (int axis = 0; status == TC_OK && axis < map->tensor->info.ndim; axis++) {
        int64_t extent = 0;
        status = axis == 0 ? TC_OK : lexer_expect(lexer, ",");
        if (status == TC_OK) {
            status = lexer_take_number(lexer, &extent);
        }
        if (status == TC_OK && (extent < 1 || extent > MAX_BOX)) {
            return fail_syntax(lexer, "a box's sides are from 1 to %d", MAX_BOX);
        }
        map->box[axis] = (uint32_t)extent;
    }
    return status == TC_OK ? lexer_expect(lexer, "]") : status;
}

static tc_status parse_swizzle(struct lexer *lexer, struct kernel_argument *map)
{
    int64_t bytes = 0;
    tc_status status = lexer_accept(lexer, ",") ? lexer_take_number(lexer, &bytes) : TC_OK;
    if (status == TC_OK && bytes != 0 && bytes != 32 && bytes != 64 && bytes != 128) {
        return fail_syntax(lexer, "a swizzle spans 0, 32, 64 or 128 bytes");
    }
    map->swizzle_bytes = (int)bytes;
    return status;
}

/* The driver would refuse these at every launch, whatever the tensor. */
static tc_status check_box_row(struct lexer *lexer, const struct kernel_argument *map)
{
    const tc_param_info *tensor = &map->tensor->info;
    int bytes = (int)map->box[tensor->ndim - 1] * dtype_bits(tensor->dtype) / 8;
    if (bytes % BOX_ROW_ALIGNMENT != 0) {
        return fail_syntax(lexer, "the box's last side has %d bytes; make that a multiple of %d",
                           bytes, BOX_ROW_ALIGNMENT);
    }
    if (map->swizzle_bytes != 0 && bytes > map->swizzle_bytes) {
        return fail_syntax(lexer, "the box's last side has %d bytes; keep it within the swizzle",
                           bytes);
    }
    return TC_OK;
}

static bool can_be_mapped(const struct param *param)
{
    int bits = dtype_bits(param->info.dtype);
    return param->info.kind == TC_PARAM_TENSOR && param->info.ndim >= 1 &&
           param->info.ndim <= TENSOR_MAP_MAX_RANK && bits >= 8 && bits <= 64;
}

static tc_status parse_tensor_map(struct parser *parser, struct kernel_argument *map)
{
    struct lexer *lexer = &parser->lexer;
    *map = (struct kernel_argument){ARGUMENT_TENSOR_MAP, .size = sizeof(struct cu_tensor_map)};
    map->tensor = signature_find_param(parser->signature, lexer->token);
    if (!map->tensor || !can_be_mapped(map->tensor)) {
        return fail_syntax(lexer, "expected a tensor of rank 1 to %d and elements of 1 to 8 bytes",
                           TENSOR_MAP_MAX_RANK);
    }
    if (++parser->map_count > MAX_STEP_MAPS) {
        return fail_syntax(lexer, "a kernel takes at most %d tensor maps", MAX_STEP_MAPS);
    }
    lexer_take(lexer);
    TRY(lexer_expect(lexer, ","));
    TRY(parse_box(lexer, map));
    TRY(parse_swizzle(lexer, map));
    return check_box_row(lexer, map);
}

static tc_status parse_computed(struct parser *parser, struct kernel_argument *argument)
{
    struct lexer *lexer = &parser->lexer;
    struct token function = lexer->token;
    bool is_map = token_is(function, "tensormap");
    *argument = (struct kernel_argument){.kind = ARGUMENT_VALUE};
    if (!is_map && !(dtype_parse(function.text, (size_t)function.length, &argument->dtype) &&
                     dtype_is_integer(argument->dtype))) {
        return fail_syntax(lexer, "expected tensormap() or an integer type, as in i32(n + 1)");
    }
    argument->size = argument->dtype.bits / 8U;
    lexer_take(lexer);
    lexer_take(lexer);
    TRY(is_map ? parse_tensor_map(parser, argument) : parse_expression(parser, &argument->value));
    return lexer_expect(lexer, ")");
}

static bool is_null(struct token word)
{
    return token_is(word, "null") || token_is(word, "NULL") || token_is(word, "nullptr");
}

static tc_status parse_argument(struct parser *parser, struct kernel_argument *argument)
{
    struct lexer *lexer = &parser->lexer;
    if (token_is(lexer_peek(lexer), "(")) {
        return parse_computed(parser, argument);
    }
    const struct param *param = signature_find_param(parser->signature, lexer->token);
    const struct symbol *symbol = signature_find_symbol(parser->signature, lexer->token);
    if (param) {
        size_t size = param_is_memory(param) ? sizeof(void *) : param->info.dtype.bits / 8U;
        *argument =
            (struct kernel_argument){ARGUMENT_WORD, size, param->slot, .name = param->info.name};
    } else if (symbol) {
        size_t size = symbol->info.dtype.bits / 8U;
        *argument =
            (struct kernel_argument){ARGUMENT_WORD, size, symbol->slot, .name = symbol->info.name};
    } else if (is_null(lexer->token)) {
        *argument =
            (struct kernel_argument){ARGUMENT_WORD, sizeof(void *), SLOT_ZERO, .name = "null"};
    } else {
        return fail_syntax(lexer, "expected a parameter, a symbol, null, or a type and a value, "
                                  "as in i32(4)");
    }
    lexer_take(lexer);
    return TC_OK;
}

static tc_status parse_arguments(struct parser *parser, struct launch_step *step)
{
    struct lexer *lexer = &parser->lexer;
    tc_status status = lexer_expect(lexer, "(");
    if (status != TC_OK || lexer_accept(lexer, ")")) {
        return status;
    }
    do {
        if (step->argument_count == MAX_STEP_ARGUMENTS) {
            return fail_syntax(lexer, "there are more than %d arguments", MAX_STEP_ARGUMENTS);
        }
        step->arguments = arena_grow(parser->scope.arena, step->arguments, step->argument_count,
                                     sizeof *step->arguments);
        status = step->arguments ? parse_argument(parser, &step->arguments[step->argument_count++])
                                 : fail_no_memory();
    } while (status == TC_OK && lexer_accept(lexer, ","));
    return status == TC_OK ? lexer_expect(lexer, ")") : status;
}

static tc_status parse_attributes(struct parser *parser, struct launch_step *step)
{
    struct lexer *lexer = &parser->lexer;
    while (lexer->token.kind != TOKEN_END && !lexer_accept(lexer, ";")) {
        if (lexer_accept(lexer, "cluster")) {
            step->has_cluster = true;
            TRY(parse_axes(parser, &step->extents[EXTENT_CLUSTER]));
        } else if (lexer_accept(lexer, "cooperative")) {
            step->is_cooperative = true;
        } else if (lexer_accept(lexer, "programmatic")) {
            step->is_programmatic = true;
        } else {
            return fail_syntax(lexer, "expected cluster, cooperative, programmatic or ';'");
        }
    }
    return TC_OK;
}

static tc_status parse_step(struct parser *parser, struct launch_step *step)
{
    if (parser->lexer.token.kind != TOKEN_WORD) {
        return fail_syntax(&parser->lexer, "expected the name of a kernel");
    }
    struct token name = lexer_take(&parser->lexer);
    step->kernel = arena_substring(parser->scope.arena, name.text, (size_t)name.length);
    for (size_t i = 0; i < EXTENT_COUNT; i++) {
        step->extents[i] = &zero;
    }
    parser->map_count = 0;
    TRY(step->kernel ? parse_geometry(parser, step) : fail_no_memory());
    TRY(parse_arguments(parser, step));
    return parse_attributes(parser, step);
}

tc_status description_parse(const char *text, const struct signature *signature,
                            struct arena *arena, struct launch_description *description)
{
    struct parser parser = {lexer_start("launch", text), signature,
                            .scope = {arena, find_symbol, &parser}};
    tc_status status = TC_OK;
    *description = (struct launch_description){0};
    do {
        if (description->step_count == MAX_LAUNCH_STEPS) {
            return fail_syntax(&parser.lexer, "there are more than %d launches", MAX_LAUNCH_STEPS);
        }
        description->steps = arena_grow(arena, description->steps, description->step_count,
                                        sizeof *description->steps);
        status = description->steps
                     ? parse_step(&parser, &description->steps[description->step_count++])
                     : fail_no_memory();
    } while (status == TC_OK && parser.lexer.token.kind != TOKEN_END);
    return status;
}
