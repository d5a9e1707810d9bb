#include "c_text.h"

#include <ctype.h>
#include <string.h>

#include "../cli/memory.h"

enum { COMMENT_WIDTH = 96 };

/* The keywords of both languages, and macros that compilers and common headers define. */
static const char reserved_words[] =
    " alignas alignof and and_eq asm auto bitand bitor bool break case catch char class co_await"
    " co_return co_yield compl complex concept const const_cast consteval constexpr constinit"
    " continue decltype default delete do double dynamic_cast else enum errno explicit export"
    " extern false float for friend goto if inline int linux long mutable namespace new noexcept"
    " not not_eq nullptr operator or or_eq private protected public register reinterpret_cast"
    " requires restrict return short signed sizeof static static_assert static_cast stderr stdin"
    " stdout struct switch template this thread_local throw true try typedef typeid typename"
    " typeof typeof_unqual union unix unsigned using virtual void volatile while xor xor_eq"
    " EOF I NULL TILECACHE_H ";

static bool is_reserved(const char *name)
{
    static const char *const prefixes[] = {"_", "tc_", "TC_"};
    static const char *const suffixes[] = {"_t", "_MAX", "_MIN", "_WIDTH"};
    bool reserved = strstr(reserved_words, format(" %s ", name)) != NULL;
    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        reserved |= starts_with(name, prefixes[i]);
    }
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        reserved |= ends_with(name, suffixes[i]);
    }
    return reserved;
}

static bool is_taken(const struct c_scope *scope, const char *name)
{
    for (size_t i = 0; i < scope->count; i++) {
        if (same_text(scope->names[i], name)) {
            return true;
        }
    }
    return false;
}

const char *c_identifier(struct c_scope *scope, const char *wanted)
{
    char *stem = format("%s", wanted);
    for (char *character = stem; *character != '\0'; character++) {
        if (!isalnum((unsigned char)*character)) {
            *character = '_';
        }
    }
    if (!isalpha((unsigned char)stem[0]) || is_reserved(stem)) {
        stem = format("the_%s_value", stem);
    }
    const char *name = stem;
    for (int number = 2; is_taken(scope, name); number++) {
        name = format("%s%d", stem, number);
    }
    scope->names = grow(scope->names, scope->count, sizeof *scope->names);
    scope->names[scope->count++] = name;
    return name;
}

const char *c_string_literal(const char *text)
{
    struct text literal = {0};
    text_add(&literal, "\"");
    for (; *text != '\0'; text++) {
        unsigned char byte = (unsigned char)*text;
        /* '?' could start a trigraph. An octal escape, unlike a hexadecimal one, has an end. */
        if (strchr("\"\\?", byte)) {
            text_add(&literal, "\\%c", byte);
        } else if (isprint(byte)) {
            text_add(&literal, "%c", byte);
        } else {
            text_add(&literal, "\\%03o", byte);
        }
    }
    text_add(&literal, "\"");
    return finish(&literal);
}

static bool is_safe_in_comment(const char *character)
{
    return isprint((unsigned char)*character) && *character != '\\' &&
           !starts_with(character, "*/") && !starts_with(character, "/*") &&
           !starts_with(character, "??");
}

const char *c_comment_lines(const char *text)
{
    char *safe = format("%s", text);
    for (char *character = safe; *character != '\0'; character++) {
        if (!is_safe_in_comment(character)) {
            *character = '.';
        }
    }

    struct text lines = {0};
    size_t width = 0;
    char *rest = NULL;
    text_add(&lines, " *");
    for (char *word = strtok_r(safe, " ", &rest); word; word = strtok_r(NULL, " ", &rest)) {
        if (width > 0 && width + strlen(word) > COMMENT_WIDTH) {
            text_add(&lines, "\n *");
            width = 0;
        }
        text_add(&lines, " %s", word);
        width += strlen(word) + 1;
    }
    text_add(&lines, "\n");
    return finish(&lines);
}
