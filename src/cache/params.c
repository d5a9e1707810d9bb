#include "params.h"

#include <ctype.h>
#include <string.h>

#include "base/text.h"

size_t count_params(const tc_entry *entry)
{
    size_t count = 0;
    while (tc_entry_param(entry, count)) {
        count++;
    }
    return count;
}

size_t count_symbols(const tc_entry *entry)
{
    size_t count = 0;
    while (tc_entry_symbol(entry, count)) {
        count++;
    }
    return count;
}

const tc_param_info *find_param(const tc_entry *entry, const char *name, size_t *index)
{
    size_t i = 0;
    while (tc_entry_param(entry, i) && !same_text(tc_entry_param(entry, i)->name, name)) {
        i++;
    }
    if (index) {
        *index = i;
    }
    return tc_entry_param(entry, i);
}

const tc_symbol_info *find_symbol(const tc_entry *entry, const char *name, size_t *index)
{
    size_t i = 0;
    while (tc_entry_symbol(entry, i) && !same_text(tc_entry_symbol(entry, i)->name, name)) {
        i++;
    }
    if (index) {
        *index = i;
    }
    return tc_entry_symbol(entry, i);
}

bool takes_memory(const tc_param_info *param)
{
    return param->kind == TC_PARAM_TENSOR || param->kind == TC_PARAM_POINTER;
}

const char *role_name(const tc_param_info *param)
{
    if (!takes_memory(param)) {
        return NULL;
    }
    switch (param->role) {
    case TC_ROLE_IN:
        return "in";
    case TC_ROLE_OUT:
        return "out";
    case TC_ROLE_INOUT:
        return "inout";
    default:
        return "unknown";
    }
}

size_t word_length(const char *expression)
{
    size_t length = 0;
    while (isalnum((unsigned char)expression[length]) || expression[length] == '_') {
        length++;
    }
    return length;
}

static bool mentions(const char *expression, const char *symbol)
{
    while (expression && *expression != '\0') {
        size_t length = word_length(expression);
        if (length == strlen(symbol) && starts_with(expression, symbol)) {
            return true;
        }
        expression += length > 0 ? length : 1;
    }
    return false;
}

static bool any_mentions(const char *const expressions[], int count, const char *symbol)
{
    for (int i = 0; i < count; i++) {
        if (mentions(expressions[i], symbol)) {
            return true;
        }
    }
    return false;
}

bool shape_mentions(const tc_param_info *param, const char *symbol)
{
    return any_mentions(param->shape, param->ndim, symbol);
}

bool strides_mention(const tc_param_info *param, const char *symbol)
{
    return any_mentions(param->strides, param->ndim, symbol);
}

bool is_in_a_shape(const tc_entry *entry, const char *symbol)
{
    for (size_t i = 0; tc_entry_param(entry, i); i++) {
        if (shape_mentions(tc_entry_param(entry, i), symbol)) {
            return true;
        }
    }
    return false;
}

const tc_param_info *first_tensor(const tc_entry *entry)
{
    for (size_t i = 0; tc_entry_param(entry, i); i++) {
        const tc_param_info *param = tc_entry_param(entry, i);
        if (takes_memory(param) && param->dtype.bits != 0) {
            return param;
        }
    }
    return NULL;
}

bool names_the_dtype(const tc_entry *entry, const char *name)
{
    return same_text(name, DTYPE_INPUT) && first_tensor(entry) && !find_param(entry, name, NULL) &&
           !find_symbol(entry, name, NULL);
}
