#include "template.h"

#include <stdlib.h>
#include <string.h>

#include "memory.h"

/* The shortest that reads back as the same number, and still as a real one in C. */
static const char *real_text(double real)
{
    const char *text = "";
    for (int digits = 1; digits <= 17 && (digits == 1 || strtod(text, NULL) != real); digits++) {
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
    return format("%lld", json_is_true(value) ? 1 : json_integer_value(value));
}

tc_status template_fill(const char *template, const json_t *values, const char **text)
{
    struct text filled = {0};
    *text = NULL;
    for (const char *at = template; at && *at != '\0';) {
        size_t length = strcspn(at + 1, "{}") + 1;
        if (starts_with(at, "{{") || starts_with(at, "}}")) {
            text_add(&filled, "%c", *at);
            at += 2;
        } else if (*at != '{') {
            text_add(&filled, "%.*s", (int)length, at);
            at += length;
        } else {
            const char *key = format("%.*s", (int)length - 1, at + 1);
            const json_t *value = at[length] == '}' ? json_object_get(values, key) : NULL;
            if (!value) {
                text_free(&filled);
                return fail(TC_ERROR_ARGUMENT,
                            "there is no value for {%.60s}; write {{ for a brace", key);
            }
            text_add(&filled, "%s", value_text(value));
            at += length + 1;
        }
    }
    *text = template ? finish(&filled) : NULL;
    return TC_OK;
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
    for (size_t i = 0; status == TC_OK && i < count; i++) {
        status = template_fill(templates[i], values, &filled[i]);
    }
    *texts = filled;
    return status;
}
