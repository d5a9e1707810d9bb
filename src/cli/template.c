#include "template.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "memory.h"
#include "values.h"

/* Of one text, or of a list in all. Linux passes no longer argument to a program. */
enum { MAX_FILLED_SIZE = 128 * 1024 };

/* The shortest that reads back as the same number, and still as a real one in C. */
static const char *real_text(double real)
{
    const char *text = format("%.1g", real);
    for (int digits = 2; strtod(text, NULL) != real; digits++) {
        text = format("%.*g", digits, real);
    }
    return strpbrk(text, ".e") ? text : format("%s.0", text);
}

const char *value_text(const json_t *value)
{
    if (json_is_string(value)) {
        return json_string_value(value);
    }
    if (json_is_real(value)) {
        return real_text(json_real_value(value));
    }
    if (json_is_boolean(value)) {
        return json_is_true(value) ? "1" : "0";
    }
    return json_is_integer(value) ? format("%lld", json_integer_value(value)) : json_text(value);
}

const char *setting_text(const json_t *value)
{
    double real = json_real_value(value);
    bool is_whole = json_is_real(value) && fabs(real) < 0x1p53 && real == trunc(real);
    return is_whole ? format("%.0f", real) : value_text(value);
}

/* Adds the next brace, value or stretch of plain text, and moves past it. */
static tc_status fill_piece(const char **rest, const json_t *values, struct text *filled)
{
    const char *start = *rest;
    if (starts_with(start, "{{") || starts_with(start, "}}")) {
        text_add(filled, "%c", *start);
        *rest = start + 2;
        return TC_OK;
    }
    const char *next_brace = start + 1 + strcspn(start + 1, "{}");
    int length = (int)(next_brace - start);
    if (*start != '{') {
        text_add(filled, "%.*s", length, start);
        *rest = next_brace;
        return TC_OK;
    }
    const char *key = format("%.*s", length - 1, start + 1);
    const json_t *value = json_object_get(values, key);
    if (!value || *next_brace != '}') {
        return fail(TC_ERROR_ARGUMENT, "there is no value for {%.60s}; write {{ for a brace", key);
    }
    text_add(filled, "%s", value_text(value));
    *rest = next_brace + 1;
    return TC_OK;
}

static tc_status check_size(size_t size)
{
    if (size > MAX_FILLED_SIZE) {
        return fail(TC_ERROR_ARGUMENT, "filled in, it has more than %d bytes", MAX_FILLED_SIZE);
    }
    return TC_OK;
}

tc_status template_fill(const char *template, const json_t *values, const char **text)
{
    if (!template) {
        *text = NULL;
        return TC_OK;
    }
    struct text filled = {0};
    tc_status status = TC_OK;
    while (status == TC_OK && *template != '\0') {
        status = fill_piece(&template, values, &filled);
        status = status == TC_OK ? check_size(filled.length) : status;
    }
    *text = finish(&filled);
    return status;
}

tc_status template_fill_all(const char *const *templates, const json_t *values,
                            const char *const **texts)
{
    size_t count = 0;
    while (templates[count]) {
        count++;
    }
    const char **filled = allocate(count + 1, sizeof *filled);
    tc_status status = TC_OK;
    size_t size = 0;
    for (size_t i = 0; status == TC_OK && i < count; i++) {
        status = template_fill(templates[i], values, &filled[i]);
        size += strlen(filled[i]);
        status = status == TC_OK ? check_size(size) : status;
    }
    *texts = filled;
    return status;
}
