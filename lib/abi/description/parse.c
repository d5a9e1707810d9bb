#include "abi/description/parser.h"

static const struct expr zero = {.operation = EXPR_NUMBER, .number = 0};
static const struct expr one = {.operation = EXPR_NUMBER, .number = 1};

static tc_status find_symbol(struct lexer *lexer, void *context, struct symbol **symbol)
{
    const struct description_parser *parser = context;
    *symbol = signature_find_symbol(parser->signature, lexer->token);
    if (!*symbol) {
        return fail_syntax(lexer, "the signature has no such integer or symbol");
    }
    lexer_take(lexer);
    return TC_OK;
}

static tc_status parse_axes(struct description_parser *parser, const struct expr *axes[3])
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

static tc_status parse_geometry(struct description_parser *parser, struct launch_step *step)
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

static tc_status parse_arguments(struct description_parser *parser, struct launch_step *step)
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

static tc_status parse_attributes(struct description_parser *parser, struct launch_step *step)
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

static tc_status parse_step(struct description_parser *parser, struct launch_step *step)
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
    parser->member_count = 0;
    TRY(step->kernel ? TC_OK : fail_no_memory());
    step->is_call = parser->kind == DESCRIBES_PROGRAM && token_is(parser->lexer.token, "(");
    if (step->is_call) {
        TRY(parse_arguments(parser, step));
        return parser->lexer.token.kind == TOKEN_END ? TC_OK : lexer_expect(&parser->lexer, ";");
    }
    TRY(parse_geometry(parser, step));
    TRY(parse_arguments(parser, step));
    return parse_attributes(parser, step);
}

tc_status description_parse(const char *text, enum description_kind kind,
                            const struct signature *signature, struct arena *arena,
                            struct launch_description *description)
{
    struct description_parser parser = {lexer_start("launch", text), kind, signature,
                                        .scope = {arena, find_symbol, &parser}};
    tc_status status = TC_OK;
    size_t max_steps = kind == DESCRIBES_CUBIN ? MAX_CUBIN_STEPS : MAX_PROGRAM_STEPS;
    *description = (struct launch_description){0};
    do {
        if (description->step_count == max_steps) {
            return fail_syntax(&parser.lexer, "there are more than %zu launches", max_steps);
        }
        description->steps = arena_grow(arena, description->steps, description->step_count,
                                        sizeof *description->steps);
        status = description->steps
                     ? parse_step(&parser, &description->steps[description->step_count++])
                     : fail_no_memory();
    } while (status == TC_OK && parser.lexer.token.kind != TOKEN_END);
    description->has_new_arguments = parser.has_new_arguments;
    return status;
}
