#include "base/json_parse.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/c_locale.h"
#include "base/text.h"
#include "base/utf8.h"

#define DIGITS "0123456789"

enum { HIGH_SURROGATES = 0xd800, LOW_SURROGATES = 0xdc00, SURROGATE_COUNT = 0x400 };

/* It works on a terminated copy of the text, in which it decodes each string where it lies. */
struct parser {
    char *next;
    const char *end;
    size_t line;
    int depth;
    int max_depth;
    int value_count;
};

static tc_status fail_syntax(const struct parser *parser, const char *problem)
{
    if (parser->next == parser->end) {
        return fail(TC_ERROR_CORRUPT, "%s at the end of the text", problem);
    }
    int shown = (int)strcspn(parser->next, "\r\n");
    return fail(TC_ERROR_CORRUPT, "%s near '%.*s'", problem, shown < 20 ? shown : 20, parser->next);
}

static void skip_space(struct parser *parser)
{
    for (; *parser->next != '\0' && strchr(" \t\r\n", *parser->next); parser->next++) {
        parser->line += *parser->next == '\n';
    }
}

static bool take(struct parser *parser, const char *token)
{
    skip_space(parser);
    bool is_there = starts_with(parser->next, token);
    parser->next += is_there ? strlen(token) : 0;
    return is_there;
}

/* ---- Strings ---- */

/* What "\uXXXX" gives, or 0 if `text` does not start so. */
static uint32_t escaped_unit(const char *text)
{
    char digits[5] = "";
    if (starts_with(text, "\\u")) {
        strncat(digits, text + 2, 4);
    }
    return strspn(digits, DIGITS "abcdefABCDEF") == 4 ? (uint32_t)strtoul(digits, NULL, 16) : 0;
}

static bool is_among(uint32_t unit, uint32_t surrogates)
{
    return unit >= surrogates && unit < surrogates + SURROGATE_COUNT;
}

/* Gives 0, and stays where it is, for an escape that we do not accept. */
static uint32_t take_escape(struct parser *parser)
{
    static const char letters[] = "\"\\/bfnrt";
    static const unsigned char meanings[] = "\"\\/\b\f\n\r\t";
    const size_t unit_size = strlen("\\uXXXX");
    const char *letter = parser->next[1] != '\0' ? strchr(letters, parser->next[1]) : NULL;
    if (letter) {
        parser->next += 2;
        return meanings[letter - letters];
    }
    uint32_t unit = escaped_unit(parser->next);
    if (unit == 0 || is_among(unit, LOW_SURROGATES)) {
        return 0;
    }
    if (!is_among(unit, HIGH_SURROGATES)) {
        parser->next += unit_size;
        return unit;
    }
    uint32_t low = escaped_unit(parser->next + unit_size);
    if (!is_among(low, LOW_SURROGATES)) {
        return 0;
    }
    parser->next += 2 * unit_size;
    return 0x10000 + (unit - HIGH_SURROGATES) * SURROGATE_COUNT + (low - LOW_SURROGATES);
}

/* Returns the end of what it wrote. */
static char *put_utf8(uint32_t code, char *out)
{
    static const unsigned char leads[] = {0, 0xc0, 0xe0, 0xf0};
    int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    *out++ = (char)(leads[more] | code >> (6 * more));
    while (more-- > 0) {
        *out++ = (char)(0x80 | (code >> (6 * more) & 0x3f));
    }
    return out;
}

/* Of a character that a string may hold as it is, as it may DEL and the C1 controls; else 0. */
static size_t plain_size(const char *text)
{
    const unsigned char *bytes = (const unsigned char *)text;
    if (bytes[0] < 0x80) {
        return bytes[0] >= ' ';
    }
    return bytes[0] == 0xc2 && (bytes[1] & 0xc0) == 0x80 ? 2 : utf8_printable_size(text);
}

/* The opening quote has been taken. */
static tc_status parse_string(struct parser *parser, const char **string)
{
    char *out = parser->next;
    *string = out;
    while (*parser->next != '"') {
        if (*parser->next == '\\') {
            uint32_t code = take_escape(parser);
            if (code == 0) {
                return fail_syntax(parser, "an escape is malformed, or is \\u0000");
            }
            out = put_utf8(code, out);
            continue;
        }
        size_t size = plain_size(parser->next);
        if (size == 0) {
            return fail_syntax(parser, "a string is not closed, or is not UTF-8");
        }
        for (; size > 0; size--) {
            *out++ = *parser->next++;
        }
    }
    parser->next++;
    *out = '\0';
    return TC_OK;
}

/* ---- Numbers ---- */

/* NULL unless there is at least one. */
static char *after_digits(char *text)
{
    size_t count = strspn(text, DIGITS);
    return count > 0 ? text + count : NULL;
}

/* NULL if no number starts here. */
static char *end_of_number(char *text, bool *is_real)
{
    char *digits = text + (*text == '-');
    char *end = after_digits(digits);
    if (!end || (digits[0] == '0' && end > digits + 1)) {
        return NULL;
    }
    *is_real = *end == '.' || *end == 'e' || *end == 'E';
    if (*end == '.') {
        end = after_digits(end + 1);
    }
    if (end && (*end == 'e' || *end == 'E')) {
        end = after_digits(end + (end[1] == '+' || end[1] == '-' ? 2 : 1));
    }
    return end;
}

static tc_status parse_number(struct parser *parser, json_t **value)
{
    bool is_real = false;
    char *end = end_of_number(parser->next, &is_real);
    if (!end) {
        return fail_syntax(parser, "expected a value");
    }
    bool is_too_large;
    if (is_real) {
        locale_t locale = c_locale_enter();
        double real = strtod(parser->next, NULL);
        c_locale_leave(locale);
        is_too_large = isinf(real);
        *value = is_too_large ? NULL : json_real(real);
    } else {
        errno = 0;
        long long integer = strtoll(parser->next, NULL, 10);
        is_too_large = errno == ERANGE;
        *value = is_too_large ? NULL : json_integer(integer);
    }
    if (is_too_large) {
        return fail_syntax(parser, "a number is too large");
    }
    parser->next = end;
    return TC_OK;
}

/* ---- Values ---- */

static tc_status parse_value(struct parser *parser, json_t **value);

static tc_status parse_item(struct parser *parser, json_t *array)
{
    json_t *item;
    tc_status status = parse_value(parser, &item);
    return status == TC_OK && json_array_append_new(array, item) != 0 ? fail_no_memory() : status;
}

static tc_status parse_member(struct parser *parser, json_t *object)
{
    const char *key = NULL;
    TRY(take(parser, "\"") ? parse_string(parser, &key) : fail_syntax(parser, "expected a key"));
    if (json_object_get(object, key)) {
        return fail(TC_ERROR_CORRUPT, "duplicate key \"%.100s\"", key);
    }
    json_t *value = NULL;
    TRY(take(parser, ":") ? parse_value(parser, &value) : fail_syntax(parser, "expected ':'"));
    if (json_object_set_new_nocheck(object, key, value) != 0) {
        return fail_no_memory();
    }
    return TC_OK;
}

/* The opening bracket has been taken. */
static tc_status parse_contents(struct parser *parser, json_t *container)
{
    if (!container) {
        return fail_no_memory();
    }
    bool is_array = json_is_array(container);
    const char *closing = is_array ? "]" : "}";
    if (parser->depth == parser->max_depth) {
        return fail(TC_ERROR_CORRUPT, "the JSON nests more than %d deep", parser->max_depth);
    }
    if (take(parser, closing)) {
        return TC_OK;
    }
    parser->depth++;
    do {
        TRY(is_array ? parse_item(parser, container) : parse_member(parser, container));
    } while (take(parser, ","));
    parser->depth--;
    return take(parser, closing)
               ? TC_OK
               : fail_syntax(parser, is_array ? "expected ',' or ']'" : "expected ',' or '}'");
}

static tc_status parse_value(struct parser *parser, json_t **value)
{
    tc_status status = TC_OK;
    const char *string;
    *value = NULL;
    if (++parser->value_count > MAX_JSON_VALUES) {
        return fail(TC_ERROR_CORRUPT, "the JSON has more than %d values", MAX_JSON_VALUES);
    }
    if (take(parser, "\"")) {
        status = parse_string(parser, &string);
        *value = status == TC_OK ? json_string_nocheck(string) : NULL;
    } else if (take(parser, "{")) {
        *value = json_object();
        status = parse_contents(parser, *value);
    } else if (take(parser, "[")) {
        *value = json_array();
        status = parse_contents(parser, *value);
    } else if (take(parser, "true")) {
        *value = json_true();
    } else if (take(parser, "false")) {
        *value = json_false();
    } else if (take(parser, "null")) {
        *value = json_null();
    } else {
        status = parse_number(parser, value);
    }
    if (status != TC_OK) {
        json_decref(*value);
        *value = NULL;
        return status;
    }
    return *value ? TC_OK : fail_no_memory();
}

tc_status json_parse_with(struct json_reading *reading, const char *text, size_t size,
                          json_t **value)
{
    *value = NULL;
    char *copy = malloc(size + 1);
    if (!copy) {
        return fail_no_memory();
    }
    memcpy(copy, text, size);
    copy[size] = '\0';
    struct parser parser = {copy, copy + size, .line = 1, .max_depth = reading->max_depth};
    tc_status status = parse_value(&parser, value);
    skip_space(&parser);
    if (status == TC_OK && parser.next != parser.end && !reading->allows_more) {
        json_decref(*value);
        *value = NULL;
        status = fail_syntax(&parser, "expected no more");
    }
    reading->line = parser.line;
    reading->offset = (size_t)(parser.next - copy);
    free(copy);
    return status;
}

tc_status json_parse(const char *text, size_t size, int max_depth, json_t **value)
{
    struct json_reading reading = {.max_depth = max_depth};
    tc_status status = json_parse_with(&reading, text, size, value);
    return status == TC_ERROR_CORRUPT
               ? fail_within(status, "invalid JSON at line %zu", reading.line)
               : status;
}
