/* Splits signatures, prototypes and launch descriptions into words, numbers and punctuation. */
#ifndef TC_MODEL_LEXER_H
#define TC_MODEL_LEXER_H

#include <stdbool.h>

#include "base/arena.h"

enum token_kind { TOKEN_END, TOKEN_WORD, TOKEN_NUMBER, TOKEN_MARK };

struct token {
    enum token_kind kind;
    const char *text;
    int length;
};

struct lexer {
    const char *subject; /* what the text is, for errors */
    const char *start;
    struct token token; /* the next one, not yet taken */
};

struct lexer lexer_start(const char *subject, const char *text);
struct token lexer_take(struct lexer *lexer);

/* The token after the next. */
struct token lexer_peek(const struct lexer *lexer);

/* The word at the start of `text`. */
struct token token_of(const char *text);

bool token_is(struct token token, const char *text);

/* Takes the next token if it is `text`. */
bool lexer_accept(struct lexer *lexer, const char *text);
tc_status lexer_expect(struct lexer *lexer, const char *text);
tc_status lexer_expect_end(const struct lexer *lexer);
tc_status lexer_take_number(struct lexer *lexer, int64_t *value);

/* Sets an error that says where in the text the next token is. */
PRINTF_LIKE(2) void lexer_set_error(const struct lexer *lexer, const char *format, ...);
#define fail_syntax(lexer, ...) (lexer_set_error(lexer, __VA_ARGS__), (tc_status)TC_ERROR_ARGUMENT)

bool is_word_character(char character);

/* A name that is one word: other characters become '_'. NULL if memory runs out. */
char *word_from(const char *name, struct arena *arena);

#endif
