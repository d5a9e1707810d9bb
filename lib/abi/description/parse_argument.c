#include <math.h>
#include <stdlib.h>

#include "abi/description/parser.h"
#include "base/c_locale.h"

enum { MAX_BOX = 256, BOX_ROW_ALIGNMENT = 16 };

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

/* Reads "at(x, OFFSET)". */
static tc_status parse_offset(struct description_parser *parser, struct kernel_argument *address)
{
    struct lexer *lexer = &parser->lexer;
    parser->has_new_arguments = true;
    TRY(lexer_expect(lexer, "at"));
    TRY(lexer_expect(lexer, "("));
    const struct param *base = signature_find_param(parser->signature, lexer->token);
    if (!base || !param_is_memory(base)) {
        return fail_syntax(lexer, "expected a tensor or a pointer");
    }
    *address = (struct kernel_argument){ARGUMENT_OFFSET, sizeof(void *), .slot = base->slot,
                                        .name = base->info.name, .range = {0, INT64_MAX}};
    lexer_take(lexer);
    TRY(lexer_expect(lexer, ","));
    TRY(parse_expression(parser, &address->value));
    return lexer_expect(lexer, ")");
}

static tc_status parse_view_axes(struct description_parser *parser, const struct expr **axes,
                                 int32_t *rank)
{
    TRY(lexer_expect(&parser->lexer, "["));
    *rank = 0;
    do {
        TRY(parse_expression(parser, &axes[(*rank)++]));
    } while (*rank < TENSOR_MAP_MAX_RANK && lexer_accept(&parser->lexer, ","));
    return lexer_expect(&parser->lexer, "]");
}

/* Reads "at(x, OFFSET): f16[m, 64] strides [128, 1]". */
static tc_status parse_view(struct description_parser *parser, struct kernel_argument *map)
{
    struct lexer *lexer = &parser->lexer;
    struct param *view = arena_array(parser->scope.arena, 1, sizeof *view);
    TRY(view ? parse_offset(parser, map) : fail_no_memory());
    *view = (struct param){.info.kind = TC_PARAM_TENSOR, .slot = map->slot};
    map->tensor = view;
    TRY(lexer_expect(lexer, ":"));
    if (!dtype_parse(lexer->token.text, (size_t)lexer->token.length, &view->info.dtype)) {
        return fail_syntax(lexer, "expected a dtype");
    }
    lexer_take(lexer);
    int32_t stride_count = 0;
    TRY(parse_view_axes(parser, view->shape, &view->info.ndim));
    TRY(lexer_expect(lexer, "strides"));
    TRY(parse_view_axes(parser, view->strides, &stride_count));
    return stride_count == view->info.ndim ? TC_OK
                                           : fail_syntax(lexer, "give a stride for each dimension");
}

static bool can_be_mapped(const struct param *param)
{
    int bits = dtype_bits(param->info.dtype);
    return param->info.kind == TC_PARAM_TENSOR && param->info.ndim >= 1 &&
           param->info.ndim <= TENSOR_MAP_MAX_RANK && bits >= 8 && bits <= 64;
}

static bool is_at_offset(const struct description_parser *parser)
{
    return token_is(parser->lexer.token, "at") && token_is(lexer_peek(&parser->lexer), "(");
}

static tc_status parse_tensor_map(struct description_parser *parser, struct kernel_argument *map)
{
    struct lexer *lexer = &parser->lexer;
    bool is_view = is_at_offset(parser);
    *map =
        (struct kernel_argument){.tensor = signature_find_param(parser->signature, lexer->token)};
    TRY(is_view ? parse_view(parser, map) : TC_OK);
    if (!map->tensor || !can_be_mapped(map->tensor)) {
        return fail_syntax(lexer, "expected a tensor of rank 1 to %d and elements of 1 to 8 bytes",
                           TENSOR_MAP_MAX_RANK);
    }
    if (++parser->map_count > MAX_STEP_MAPS) {
        return fail_syntax(lexer, "a kernel takes at most %d tensor maps", MAX_STEP_MAPS);
    }
    if (!is_view) {
        map->name = map->tensor->info.name;
        lexer_take(lexer);
    }
    map->kind = ARGUMENT_TENSOR_MAP;
    map->size = sizeof(struct cu_tensor_map);
    TRY(lexer_expect(lexer, ","));
    TRY(parse_box(lexer, map));
    TRY(parse_swizzle(lexer, map));
    return check_box_row(lexer, map);
}

static tc_status parse_real(struct lexer *lexer, struct kernel_argument *real)
{
    char *end = NULL;
    locale_t locale = c_locale_enter();
    double value = strtod(lexer->token.text, &end);
    c_locale_leave(locale);
    real->kind = ARGUMENT_CONSTANT;
    /* A NaN's payload would not survive printing. */
    if (end == lexer->token.text ||
        !dtype_encode_real(real->dtype, isnan(value) ? NAN : value, &real->bits)) {
        return fail_syntax(lexer, "expected a number that fits in %s",
                           dtype_name(real->dtype).text);
    }
    lexer->token = token_of(end);
    return TC_OK;
}

static tc_status parse_integer(struct description_parser *parser, struct kernel_argument *integer)
{
    TRY(parse_expression(parser, &integer->value));
    integer->range = dtype_range(integer->dtype);
    integer->bits = integer->value->number;
    bool is_constant = integer->value->operation == EXPR_NUMBER &&
                       integer->bits >= integer->range.min && integer->bits <= integer->range.max;
    integer->kind = is_constant ? ARGUMENT_CONSTANT : ARGUMENT_VALUE;
    return TC_OK;
}

static tc_status parse_computed(struct description_parser *parser, struct kernel_argument *argument)
{
    struct lexer *lexer = &parser->lexer;
    struct token function = lexer->token;
    tc_dtype dtype = {0};
    bool is_map = token_is(function, "tensormap");
    bool is_typed = dtype_parse(function.text, (size_t)function.length, &dtype);
    bool is_real = is_typed && dtype_is_real(dtype);
    if (!is_map && !is_real && !(is_typed && dtype_is_integer(dtype))) {
        return fail_syntax(lexer,
                           "expected tensormap(), at() or a type, as in i32(n + 1) or f32(0.5)");
    }
    parser->has_new_arguments |= is_real;
    *argument = (struct kernel_argument){.size = dtype.bits / 8U, .dtype = dtype};
    lexer_take(lexer);
    lexer_take(lexer);
    if (is_map) {
        TRY(parse_tensor_map(parser, argument));
    } else {
        TRY(is_real ? parse_real(lexer, argument) : parse_integer(parser, argument));
    }
    return lexer_expect(lexer, ")");
}

static bool is_null(struct token word)
{
    return token_is(word, "null") || token_is(word, "NULL") || token_is(word, "nullptr");
}

static struct kernel_argument word_argument(const char *name, size_t slot, tc_dtype dtype)
{
    size_t size = dtype.bits > 0 ? dtype.bits / 8U : sizeof(void *);
    return (struct kernel_argument){ARGUMENT_WORD, size, dtype, slot, .name = name};
}

static size_t round_up(size_t size, size_t alignment)
{
    return (size + alignment - 1) / alignment * alignment;
}

static size_t alignment_of(const struct kernel_argument *argument)
{
    size_t alignment = argument->kind == ARGUMENT_STRUCT ? 1 : argument->size;
    for (size_t i = 0; i < argument->member_count; i++) {
        size_t own = alignment_of(&argument->members[i]);
        alignment = own > alignment ? own : alignment;
    }
    return alignment;
}

static tc_status parse_member(struct description_parser *parser, struct kernel_argument *whole)
{
    const struct lexer start = parser->lexer;
    whole->members =
        arena_grow(parser->scope.arena, whole->members, whole->member_count, sizeof *whole);
    TRY(whole->members ? TC_OK : fail_no_memory());
    struct kernel_argument *member = &whole->members[whole->member_count++];
    TRY(parse_argument(parser, member));
    /* Its alignment differs between CUDA's releases, so its place would be a guess. */
    if (member->kind == ARGUMENT_TENSOR_MAP) {
        return fail_syntax(&start, "a struct cannot hold a tensor map; pass the map beside it, or "
                                   "launch the kernel from a library with call()");
    }
    if (argument_is_single(member) && ++parser->member_count > MAX_STEP_MEMBERS) {
        return fail_syntax(&start, "a kernel's structs have at most %d members in all",
                           MAX_STEP_MEMBERS);
    }
    member->offset = round_up(whole->size, alignment_of(member));
    whole->size = member->offset + member->size;
    return TC_OK;
}

/* Reads what follows the opening brace, and lays it out as C does. */
static tc_status parse_struct(struct description_parser *parser, struct kernel_argument *whole)
{
    if (++parser->struct_depth > MAX_STRUCT_DEPTH) {
        return fail_syntax(&parser->lexer, "structs nest more than %d deep", MAX_STRUCT_DEPTH);
    }
    parser->has_new_arguments = true;
    *whole = (struct kernel_argument){.kind = ARGUMENT_STRUCT, .slot = parser->member_count};
    do {
        TRY(parse_member(parser, whole));
    } while (lexer_accept(&parser->lexer, ","));
    whole->size = round_up(whole->size, alignment_of(whole));
    parser->struct_depth--;
    return lexer_expect(&parser->lexer, "}");
}

tc_status parse_argument(struct description_parser *parser, struct kernel_argument *argument)
{
    struct lexer *lexer = &parser->lexer;
    if (lexer_accept(lexer, "{")) {
        return parse_struct(parser, argument);
    }
    if (token_is(lexer_peek(lexer), "(")) {
        return is_at_offset(parser) ? parse_offset(parser, argument)
                                    : parse_computed(parser, argument);
    }
    const tc_dtype address = {0};
    const struct param *param = signature_find_param(parser->signature, lexer->token);
    const struct symbol *symbol = signature_find_symbol(parser->signature, lexer->token);
    if (param) {
        *argument = word_argument(param->info.name, param->slot,
                                  param_is_memory(param) ? address : param->info.dtype);
    } else if (symbol) {
        *argument = word_argument(symbol->info.name, symbol->slot, symbol->info.dtype);
    } else if (is_null(lexer->token)) {
        *argument = word_argument("null", SLOT_ZERO, address);
    } else {
        return fail_syntax(lexer, "expected a parameter, a symbol, null, or a type and a value, "
                                  "as in i32(4) or f32(0.5)");
    }
    lexer_take(lexer);
    return TC_OK;
}
