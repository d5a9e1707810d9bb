#include "model/grid.h"

#include <string.h>

enum { MAX_GRID_TEXT = 4096 };

const char *const grid_symbols[GRID_AXES] = {"grid_x", "grid_y", "grid_z"};

struct grid {
    const struct signature *signature;
    const struct expr *extents[GRID_AXES];
    int axis_count; /* that the text gives */
};

/* The axis that the word stands for, or -1. */
static int axis_of(const struct signature *signature, struct token word)
{
    for (int axis = 0; axis < GRID_AXES; axis++) {
        if (token_is(word, grid_symbols[axis])) {
            const struct symbol *symbol = signature_find_symbol(signature, word);
            return symbol && !symbol->info.is_param ? axis : -1;
        }
    }
    return -1;
}

static bool is_open(const struct signature *signature, int axis)
{
    return axis < GRID_AXES && axis_of(signature, token_of(grid_symbols[axis])) == axis;
}

static tc_status take_symbol(struct lexer *lexer, void *context, struct symbol **symbol)
{
    const struct grid *grid = context;
    *symbol = signature_find_symbol(grid->signature, lexer->token);
    if (!*symbol || axis_of(grid->signature, lexer->token) >= 0) {
        return fail_syntax(lexer, "expected an integer parameter or a symbol of the refined "
                                  "signature; for a constant such as a block size, give its value");
    }
    lexer_take(lexer);
    return TC_OK;
}

/* Whether a '(' opens a tuple, as in Python, and not just the first operand. */
static bool at_tuple(struct lexer lexer)
{
    if (!lexer_accept(&lexer, "(")) {
        return false;
    }
    for (int depth = 1; depth > 0 && lexer.token.kind != TOKEN_END;) {
        struct token token = lexer_take(&lexer);
        depth += token_is(token, "(") - token_is(token, ")");
    }
    return lexer.token.kind == TOKEN_END;
}

/* The mark that is to close the axes, or NULL if they stand bare. */
static const char *take_opening(struct lexer *lexer)
{
    if (at_tuple(*lexer)) {
        lexer_take(lexer);
        return ")";
    }
    return lexer_accept(lexer, "[") ? "]" : NULL;
}

static bool accept_more(struct lexer *lexer, const char *closing)
{
    return lexer_accept(lexer, ",") && lexer->token.kind != TOKEN_END &&
           !(closing && token_is(lexer->token, closing));
}

static tc_status parse_grid(const char *text, struct arena *arena, struct grid *grid)
{
    if (strnlen(text, MAX_GRID_TEXT + 1) > MAX_GRID_TEXT) {
        return fail(TC_ERROR_ARGUMENT, "grid: longer than %d bytes", MAX_GRID_TEXT);
    }
    const struct expr_scope scope = {arena, take_symbol, grid};
    struct lexer lexer = lexer_start("grid", text);
    const char *closing = take_opening(&lexer);
    tc_status status;
    do {
        if (!is_open(grid->signature, grid->axis_count)) {
            return fail_syntax(&lexer, "there are more than %d axes", grid->axis_count);
        }
        status = expr_parse(&lexer, &scope, &grid->extents[grid->axis_count++]);
    } while (status == TC_OK && accept_more(&lexer, closing));
    if (status == TC_OK && closing) {
        status = lexer_expect(&lexer, closing);
    }
    return status == TC_OK ? lexer_expect_end(&lexer) : status;
}

/* Copies canonical text, without the declarations of the grid's symbols. */
static const char *substitute(const struct grid *grid, const char *original, struct arena *arena)
{
    struct text text = {0};
    struct lexer lexer = lexer_start("grid", original);
    const char *uncopied = original;
    /* Past this length, the result will be refused whatever follows. */
    while (lexer.token.kind != TOKEN_END && text.length <= MAX_LAUNCH_TEXT) {
        struct token token = lexer_take(&lexer);
        int axis = axis_of(grid->signature, token);
        if (axis < 0) {
            continue;
        }
        text_add(&text, "%.*s", (int)(token.text - uncopied), uncopied);
        if (lexer_accept(&lexer, ":")) {
            lexer_take(&lexer);
            lexer_accept(&lexer, ",");
        } else {
            text_add(&text, "(");
            expr_print(grid->extents[axis], &text);
            text_add(&text, ") ");
        }
        uncopied = lexer.token.text;
    }
    text_add(&text, "%s", uncopied);
    static const char empty_clause[] = "where ";
    if (ends_with(text_view(&text), empty_clause)) {
        text.length -= strlen(empty_clause);
        text.data[text.length] = '\0';
    }
    return text_finish(&text, arena);
}

tc_status grid_substitute(tc_entry *entry, const char *grid_text, const char **launch,
                          int *axis_count)
{
    static const struct expr one = {.operation = EXPR_NUMBER, .number = 1};
    struct grid grid = {entry->signature, {&one, &one, &one}, 0};
    if (!is_open(grid.signature, 0)) {
        return fail(TC_ERROR_ARGUMENT, "grid: the entry has one already; leave it out");
    }
    TRY(parse_grid(grid_text, &entry->arena, &grid));
    *axis_count = grid.axis_count;
    const char *signature = substitute(&grid, grid.signature->text, &entry->arena);
    *launch = substitute(&grid, *launch, &entry->arena);
    return signature && *launch ? entry_set_signature(entry, signature, NULL) : fail_no_memory();
}
