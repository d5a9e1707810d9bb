#include "calls.h"

#include "../cache/params.h"
#include "../cli/memory.h"
#include "../cli/values.h"
#include "../data/element.h"

static bool has_axis(const struct axes *axes, const char *name)
{
    for (size_t i = 0; i < axes->count; i++) {
        if (same_text(axes->items[i].name, name)) {
            return true;
        }
    }
    return false;
}

static bool knows_every_axis(const tc_entry *variant, const struct axes *axes)
{
    for (size_t i = 0; i < axes->count; i++) {
        const char *name = axes->items[i].name;
        if (!axes->items[i].is_dtype && !find_symbol(variant, name, NULL) &&
            !find_param(variant, name, NULL)) {
            return false;
        }
    }
    return true;
}

static bool lacks_a_dimension(const tc_entry *variant, const struct axes *axes)
{
    for (size_t i = 0; tc_entry_symbol(variant, i); i++) {
        const char *name = tc_entry_symbol(variant, i)->name;
        if (is_in_a_shape(variant, name) && !has_axis(axes, name)) {
            return true;
        }
    }
    return false;
}

static void add_axes(struct text *text, const char *const *axes, int rank)
{
    text_add(text, "[");
    for (int axis = 0; axis < rank; axis++) {
        text_add(text, "%s%s", axis > 0 ? ", " : "", axes[axis]);
    }
    text_add(text, "]");
}

static void add_param(struct text *text, const tc_param_info *param, bool keeps_strides)
{
    char dtype[TC_DTYPE_NAME_SIZE] = "void";
    if (param->dtype.bits != 0) {
        tc_dtype_name(param->dtype, dtype);
    }
    text_separate(text, ", ");
    text_add(text, "%s%s: %s%s", param->is_optional ? "optional " : "", param->name, dtype,
             param->kind == TC_PARAM_POINTER ? "*" : "");
    if (param->kind == TC_PARAM_TENSOR) {
        add_axes(text, param->shape, param->ndim);
    }
    if (keeps_strides && param->strides[0]) {
        text_add(text, " strides ");
        add_axes(text, param->strides, param->ndim);
    }
}

/* With a `dtype`, the first tensor gets that, and so does each that had the same. */
static const char *calls_of(const tc_entry *variant, bool is_users, const tc_dtype *dtype)
{
    /* A kernel's strides say what it can take, but a program's are those of the user's calls. */
    bool keeps_strides = is_users || same_text(tc_entry_describe(variant)->abi, "program");
    struct text text = {0};
    for (size_t i = 0; tc_entry_param(variant, i); i++) {
        tc_param_info param = *tc_entry_param(variant, i);
        if (dtype && takes_memory(&param) &&
            same_dtype(param.dtype, first_tensor(variant)->dtype)) {
            param.dtype = *dtype;
        }
        add_param(&text, &param, keeps_strides);
    }
    const char *separator = " where ";
    for (size_t i = 0; tc_entry_symbol(variant, i); i++) {
        const tc_symbol_info *symbol = tc_entry_symbol(variant, i);
        if (symbol->is_free) {
            text_add(&text, "%s%s: i64", separator, symbol->name);
            separator = ", ";
        }
    }
    return finish(&text);
}

static bool has_dtype(const tc_entry *variant, const tc_dtype *dtype)
{
    return first_tensor(variant) && same_dtype(first_tensor(variant)->dtype, *dtype);
}

/* Those with the dtype if there are any. Otherwise any other shows the calls, which are gaps. */
static struct entries narrow_to_dtype(const struct entries *variants, const tc_dtype *dtype)
{
    struct entries narrowed = {0};
    for (size_t i = 0; i < variants->count; i++) {
        if (has_dtype(variants->items[i], dtype)) {
            entries_add(&narrowed, variants->items[i]);
        }
    }
    const tc_dtype *other = &first_tensor(variants->items[0])->dtype;
    return narrowed.count > 0 ? narrowed : narrow_to_dtype(variants, other);
}

static tc_status infer(const struct entries *variants, const struct axes *axes,
                       const tc_dtype *dtype, const char **signature)
{
    const tc_entry *incomplete = NULL;
    *signature = NULL;
    for (size_t i = 0; i < variants->count; i++) {
        const tc_entry *variant = variants->items[i];
        if (!knows_every_axis(variant, axes)) {
            continue;
        }
        if (lacks_a_dimension(variant, axes)) {
            incomplete = variant;
            continue;
        }
        const char *own = calls_of(variant, false, dtype);
        if (*signature && !same_text(own, *signature)) {
            return fail(TC_ERROR_AMBIGUOUS,
                        "these symbols could mean several calls; say which with --signature"
                        "\n  %s\n  %s",
                        *signature, own);
        }
        *signature = own;
    }
    /* What it lacks may belong to an optional tensor. If not, the library names it. */
    if (!*signature && incomplete) {
        *signature = calls_of(incomplete, false, dtype);
    }
    return *signature ? TC_OK
                      : fail(TC_ERROR_ARGUMENT,
                             "no variant has all of these symbols; say what they mean with "
                             "--signature, such as 'x: f32[n], y: f32[n]'%s",
                             entries_text(variants));
}

static tc_status infer_with_dtype(const struct entries *variants, const struct axes *axes,
                                  const char *dtype_name, const char **signature)
{
    tc_dtype dtype;
    TRY(tc_dtype_from_name(dtype_name, &dtype));
    if (*signature) {
        *signature = calls_of(variants->items[0], true, &dtype);
        return TC_OK;
    }
    const struct entries narrowed = narrow_to_dtype(variants, &dtype);
    return infer(&narrowed, axes, &dtype, signature);
}

/* The shapes of a file mostly have the same names, so the answer is kept. */
tc_status calls_infer(const struct entries *variants, const struct axes *axes,
                      const char **signature)
{
    static json_t *known;
    known = known ? known : new_object();
    const char *dtype = NULL;
    struct text names = {0};
    for (size_t i = 0; i < axes->count; i++) {
        const struct axis *axis = &axes->items[i];
        dtype = axis->is_dtype ? axis->text : dtype;
        text_add(&names, "%s=%s ", axis->name, axis->is_dtype ? axis->text : "");
    }
    const char *key = finish(&names);
    const char *answer = json_string_value(json_object_get(known, key));
    if (answer || (*signature && !dtype)) {
        *signature = answer ? answer : *signature;
        return TC_OK;
    }
    TRY(dtype ? infer_with_dtype(variants, axes, dtype, signature)
              : infer(variants, axes, NULL, signature));
    json_object_set_new_nocheck(known, key, json_string_nocheck(*signature));
    return TC_OK;
}
