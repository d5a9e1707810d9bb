#include "model/lexer.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"

/* Not <ctype.h>, whose answers depend on the host's locale. */
static bool is_digit(char character)
{
    return character >= '0' && character <= '9';
}

bool is_word_character(char character)
{
    return (character >= 'a' && character <= 'z') || (character >= 'A' && character <= 'Z') ||
           character == '_' || is_digit(character);
}

static bool is_two_character_mark(const char *text)
{
    if (text[0] == '/' || text[0] == ':') {
        return text[1] == text[0];
    }
    return text[1] == '=' && strchr("=!<>", text[0]) != NULL;
}

struct token token_of(const char *text)
{
    while (*text == ' ' || (*text >= '\t' && *text <= '\r')) {
        text++;
    }
    if (*text == '\0') {
        return (struct token){TOKEN_END, text, 0};
    }
    if (!is_word_character(*text)) {
        return (struct token){TOKEN_MARK, text, is_two_character_mark(text) ? 2 : 1};
    }
    int length = 1;
    while (length < INT16_MAX && is_word_character(text[length])) {
        length++;
    }
    return (struct token){is_digit(*text) ? TOKEN_NUMBER : TOKEN_WORD, text, length};
}

struct lexer lexer_start(const char *subject, const char *text)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    if (starts_with(text, byte_order_mark)) {
        text += strlen(byte_order_mark);
    }
    return (struct lexer){subject, text, token_of(text)};
}

struct token lexer_peek(const struct lexer *lexer)
{
    return token_of(lexer->token.text + lexer->token.length);
}

struct token lexer_take(struct lexer *lexer)
{
    struct token token = lexer->token;
    lexer->token = lexer_peek(lexer);
    return token;
}

bool token_is(struct token token, const char *text)
{
    return token.text[0] == text[0] && strncmp(token.text, text, (size_t)token.length) == 0 &&
           text[token.length] == '\0';
}

bool lexer_accept(struct lexer *lexer, const char *text)
{
    if (!token_is(lexer->token, text)) {
        return false;
    }
    lexer_take(lexer);
    return true;
}

tc_status lexer_expect(struct lexer *lexer, const char *text)
{
    return lexer_accept(lexer, text) ? TC_OK : fail_syntax(lexer, "expected '%s'", text);
}

tc_status lexer_expect_end(const struct lexer *lexer)
{
    return lexer->token.kind == TOKEN_END ? TC_OK : fail_syntax(lexer, "expected ',' or the end");
}

tc_status lexer_take_number(struct lexer *lexer, int64_t *value)
{
    struct token token = lexer->token;
    if (token.kind != TOKEN_NUMBER || strspn(token.text, "0123456789") != (size_t)token.length) {
        return fail_syntax(lexer, "expected a decimal integer");
    }
    *value = 0;
    for (int i = 0; i < token.length; i++) {
        if (__builtin_mul_overflow(*value, 10, value) ||
            __builtin_add_overflow(*value, token.text[i] - '0', value)) {
            return fail_syntax(lexer, "the number is too large for 64 bits");
        }
    }
    lexer_take(lexer);
    return TC_OK;
}

void lexer_set_error(const struct lexer *lexer, const char *format, ...)
{
    char problem[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(problem, sizeof problem, format, arguments);
    va_end(arguments);
    if (lexer->token.kind == TOKEN_END) {
        error_set("%s: %s at the end", lexer->subject, problem);
    } else {
        error_set("%s: %s at column %td, near \"%.24s\"", lexer->subject, problem,
                  lexer->token.text - lexer->start + 1, lexer->token.text);
    }
}

char *word_from(const char *name, struct arena *arena)
{
    bool starts_badly = name[0] == '\0' || (name[0] >= '0' && name[0] <= '9');
    char *word = arena_format(arena, "%s%s", starts_badly ? "_" : "", name);
    for (char *character = word; character && *character != '\0'; character++) {
        if (!is_word_character(*character)) {
            *character = '_';
        }
    }
    return word;
}
