#include "abi/ffi/convention.h"

#include <string.h>

struct parser {
    struct lexer lexer;
    const struct signature *signature;
    bool is_used[MAX_PARAMS];
};

static tc_status parse_param(struct parser *parser, bool must_be_tensor, const struct param **param)
{
    *param = signature_find_param(parser->signature, parser->lexer.token);
    if (!*param || parser->is_used[(*param)->slot]) {
        return fail_syntax(&parser->lexer, "expected a parameter that has not been named yet");
    }
    if (must_be_tensor && (*param)->info.kind != TC_PARAM_TENSOR) {
        return fail_syntax(&parser->lexer, "expected a parameter with a shape");
    }
    parser->is_used[(*param)->slot] = true;
    lexer_take(&parser->lexer);
    return TC_OK;
}

static tc_status parse_list(struct parser *parser, bool must_be_tensors, struct param_list *list)
{
    tc_status status = lexer_expect(&parser->lexer, "(");
    if (status != TC_OK || lexer_accept(&parser->lexer, ")")) {
        return status;
    }
    do {
        const struct param *param;
        status = parse_param(parser, must_be_tensors, &param);
        if (status == TC_OK) {
            list->items[list->count++] = param;
        }
    } while (status == TC_OK && lexer_accept(&parser->lexer, ","));
    return status == TC_OK ? lexer_expect(&parser->lexer, ")") : status;
}

tc_status convention_parse(const char *text, const struct signature *signature,
                           struct convention *convention)
{
    struct parser parser = {.lexer = lexer_start("launch", text), .signature = signature};
    *convention = (struct convention){0};
    TRY(lexer_expect(&parser.lexer, "main"));
    TRY(parse_list(&parser, false, &convention->arguments));
    if (lexer_accept(&parser.lexer, "returns")) {
        TRY(parse_list(&parser, true, &convention->results));
    }
    if (lexer_accept(&parser.lexer, "allocates")) {
        TRY(parse_param(&parser, true, &convention->scratch));
    }
    if (lexer_accept(&parser.lexer, "pinned")) {
        memset(parser.is_used, 0, sizeof parser.is_used);
        TRY(parse_list(&parser, true, &convention->pinned));
    }
    if (parser.lexer.token.kind != TOKEN_END) {
        return fail_syntax(&parser.lexer, "expected 'returns', 'allocates', 'pinned' or the end");
    }
    return TC_OK;
}

void convention_default(const struct signature *signature, bool returns, bool allocates,
                        struct convention *convention)
{
    *convention = (struct convention){0};
    for (size_t i = 0; allocates && i < signature->param_count; i++) {
        if (signature->params[i].is_workspace) {
            convention->scratch = &signature->params[i];
        }
    }
    for (size_t i = 0; i < signature->param_count; i++) {
        const struct param *param = &signature->params[i];
        bool is_result =
            returns && param->info.role == TC_ROLE_OUT && param->info.kind == TC_PARAM_TENSOR;
        struct param_list *list = is_result ? &convention->results : &convention->arguments;
        if (param != convention->scratch) {
            list->items[list->count++] = param;
        }
    }
}

static void print_list(const char *word, const struct param_list *list, struct text *text)
{
    text_add(text, "%s(", word);
    for (size_t i = 0; i < list->count; i++) {
        text_add(text, "%s%s", i > 0 ? ", " : "", list->items[i]->info.name);
    }
    text_add(text, ")");
}

const char *convention_print(const struct convention *convention, struct arena *arena)
{
    struct text text = {0};
    print_list("main", &convention->arguments, &text);
    if (convention->results.count > 0) {
        print_list(" returns ", &convention->results, &text);
    }
    if (convention->scratch) {
        text_add(&text, " allocates %s", convention->scratch->info.name);
    }
    if (convention->pinned.count > 0) {
        print_list(" pinned ", &convention->pinned, &text);
    }
    return text_finish(&text, arena);
}
