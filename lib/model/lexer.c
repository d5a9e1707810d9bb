#include "model/lexer.h"

#include <inttypes.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"

enum { BYTE_ORDER_MARK = 0xfeff, REPLACEMENT_CHARACTER = 0xfffd, MAX_QUOTED_CHARACTERS = 24 };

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

static bool continues_character(char byte)
{
    return (byte & 0xc0) == 0x80;
}

/* Takes one character of UTF-8, or of malformed text at least one byte. */
static uint32_t take_character(const char **text)
{
    unsigned char lead = (unsigned char)*(*text)++;
    int following = (lead >= 0xc0) + (lead >= 0xe0) + (lead >= 0xf0);
    uint32_t character = following > 0 ? lead & 0x3fU >> following : lead;
    for (; following > 0; following--) {
        if (!continues_character(**text)) {
            return REPLACEMENT_CHARACTER;
        }
        character = character << 6 | ((unsigned char)*(*text)++ & 0x3fU);
    }
    return continues_character((char)lead) ? REPLACEMENT_CHARACTER : character;
}

/* Text pasted from a page or a chat has spaces beyond ASCII's, some of them with no width. */
static bool is_space(uint32_t character)
{
    if (character < 0x80) {
        return character == ' ' || (character >= '\t' && character <= '\r');
    }
    return character == 0xa0 || (character >= 0x2000 && character <= 0x200b) ||
           character == 0x2028 || character == 0x2029 || character == 0x202f ||
           character == 0x205f || character == 0x2060 || character == 0x3000 ||
           character == BYTE_ORDER_MARK;
}

struct token token_of(const char *text)
{
    for (const char *next = text; is_space(take_character(&next));) {
        text = next;
    }
    if (*text == '\0') {
        return (struct token){TOKEN_END, text, 0};
    }
    if (!is_word_character(*text)) {
        return (struct token){TOKEN_MARK, text, is_two_character_mark(text) ? 2 : 1};
    }
    int length = 1;
    while (length < INT_MAX && is_word_character(text[length])) {
        length++;
    }
    return (struct token){is_digit(*text) ? TOKEN_NUMBER : TOKEN_WORD, text, length};
}

struct lexer lexer_start(const char *subject, const char *text)
{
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

static void append_place(const struct lexer *lexer)
{
    const char *place = lexer->token.text;
    size_t column = 1;
    for (const char *text = lexer->start; text < place;) {
        column += take_character(&text) != BYTE_ORDER_MARK;
    }
    const char *end = place;
    const char *line_end = place + strcspn(place, "\r\n");
    for (int i = 0; i < MAX_QUOTED_CHARACTERS && end < line_end; i++) {
        take_character(&end);
    }
    error_append(" at column %zu, near \"%.*s\"", column, (int)(end - place), place);

    /* It may look just like the character that was expected. */
    uint32_t character = take_character(&place);
    if (character >= 0x80) {
        error_append("; the character there is U+%04" PRIX32 ", so type it again in ASCII",
                     character);
    }
}

void lexer_set_error(const struct lexer *lexer, const char *format, ...)
{
    char problem[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(problem, sizeof problem, format, arguments);
    va_end(arguments);
    error_set("%s: %s", lexer->subject, problem);
    if (lexer->token.kind == TOKEN_END) {
        error_append(" at the end");
    } else {
        append_place(lexer);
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
