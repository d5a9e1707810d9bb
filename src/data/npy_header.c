#include "npy_header.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "../cli/memory.h"

static const struct {
    const char *descr; /* without the byte order */
    uint8_t code;
    uint8_t bits;
} dtypes[] = {
    {"b1", DTYPE_BOOL, 8},   {"i1", DTYPE_INT, 8},    {"i2", DTYPE_INT, 16},
    {"i4", DTYPE_INT, 32},   {"i8", DTYPE_INT, 64},   {"u1", DTYPE_UINT, 8},
    {"u2", DTYPE_UINT, 16},  {"u4", DTYPE_UINT, 32},  {"u8", DTYPE_UINT, 64},
    {"f2", DTYPE_FLOAT, 16}, {"f4", DTYPE_FLOAT, 32}, {"f8", DTYPE_FLOAT, 64},
    {"V1", DTYPE_UINT, 8},   {"V2", DTYPE_UINT, 16},
};

static const char *descr_of(tc_dtype dtype)
{
    for (size_t i = 0; i < COUNT_OF(dtypes); i++) {
        if (dtypes[i].code == dtype.code && dtypes[i].bits == dtype.bits) {
            return dtypes[i].descr;
        }
    }
    return NULL;
}

bool npy_has_dtype(tc_dtype dtype)
{
    return descr_of(dtype) != NULL;
}

static void skip_space(const char **text)
{
    *text += strspn(*text, " \t\r\n");
}

static bool accept_word(const char **text, const char *word)
{
    skip_space(text);
    if (!starts_with(*text, word)) {
        return false;
    }
    *text += strlen(word);
    return true;
}

/* NULL if no quoted string comes next. */
static const char *accept_string(const char **text)
{
    skip_space(text);
    const char *start = *text;
    const char *end = *start == '\'' || *start == '"' ? strchr(start + 1, *start) : NULL;
    if (!end) {
        return NULL;
    }
    *text = end + 1;
    return format("%.*s", (int)(end - start - 1), start + 1);
}

static tc_status expected(const char *what, const char *found)
{
    return fail(TC_ERROR_CORRUPT,
                "expected %s in the header, at \"%.20s\"; write the file again with numpy.save",
                what, found);
}

static tc_status parse_descr(const char **text, struct npy_header *header)
{
    if (accept_word(text, "[")) {
        return fail(TC_ERROR_UNSUPPORTED, "it holds records; save one field as a plain array");
    }
    const char *descr = accept_string(text);
    if (!descr) {
        return expected("a dtype", *text);
    }
    header->is_big_endian = descr[0] == '>';
    const char *type = strspn(descr, "<>|=") == 1 ? descr + 1 : descr;
    header->array.is_opaque = type[0] == 'V';
    if (same_text(type, "f1")) { /* ml_dtypes writes it, though NumPy cannot read it back */
        header->array.dtype = TC_F8E5M2;
        return TC_OK;
    }
    for (size_t i = 0; i < COUNT_OF(dtypes); i++) {
        if (same_text(dtypes[i].descr, type)) {
            header->array.dtype = (tc_dtype){dtypes[i].code, dtypes[i].bits, 1};
            return TC_OK;
        }
    }
    return fail(TC_ERROR_UNSUPPORTED,
                "no kernel takes its dtype '%.20s'; save bools, integers or floats", descr);
}

static tc_status parse_order(const char **text, struct npy_header *header)
{
    if (accept_word(text, "True")) {
        header->order = COLUMN_MAJOR;
        return TC_OK;
    }
    header->order = ROW_MAJOR;
    return accept_word(text, "False") ? TC_OK : expected("True or False", *text);
}

static bool accept_extent(const char **text, int64_t *extent)
{
    skip_space(text);
    char *end;
    errno = 0;
    *extent = strtoimax(*text, &end, 10);
    if (!isdigit((unsigned char)**text) || errno != 0) {
        return false;
    }
    *text = end;
    accept_word(text, "L"); /* as Python 2 wrote */
    return true;
}

static tc_status parse_shape(const char **text, struct npy_header *header)
{
    struct array *array = &header->array;
    array->ndim = 0;
    if (!accept_word(text, "(")) {
        return expected("a shape", *text);
    }
    while (!accept_word(text, ")")) {
        int64_t extent;
        if (!accept_extent(text, &extent)) {
            return expected("a dimension", *text);
        }
        if (array->ndim == ARRAY_MAX_RANK) {
            return fail(TC_ERROR_UNSUPPORTED, "it has more than %d dimensions; reshape it",
                        ARRAY_MAX_RANK);
        }
        array->shape[array->ndim++] = extent;
        if (!accept_word(text, ",") && **text != ')') {
            return expected("',' or ')'", *text);
        }
    }
    return TC_OK;
}

static const struct {
    const char *name;
    tc_status (*parse)(const char **text, struct npy_header *header);
} keys[] = {{"descr", parse_descr}, {"fortran_order", parse_order}, {"shape", parse_shape}};

static tc_status parse_item(const char **text, struct npy_header *header, bool seen[])
{
    const char *start = *text;
    const char *name = accept_string(text);
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        if (same_text(keys[i].name, name) && !seen[i]) {
            seen[i] = true;
            return accept_word(text, ":") ? keys[i].parse(text, header) : expected("':'", *text);
        }
    }
    return expected("'descr', 'fortran_order' and 'shape', once each", start);
}

tc_status npy_header_parse(const char *text, struct npy_header *header)
{
    *header = (struct npy_header){0};
    bool seen[COUNT_OF(keys)] = {false};
    if (!accept_word(&text, "{")) {
        return expected("'{'", text);
    }
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        TRY(parse_item(&text, header, seen));
        if (!accept_word(&text, ",") && *text != '}') {
            return expected("',' or '}'", text);
        }
    }
    if (!accept_word(&text, "}")) {
        return expected("'}'", text);
    }
    skip_space(&text);
    return *text == '\0' ? TC_OK : expected("nothing more", text);
}

void npy_header_print(const struct array *array, struct text *text)
{
    text_add(text, "{'descr': '%c%s', 'fortran_order': False, 'shape': (",
             array->dtype.bits == 8 ? '|' : '<', descr_of(array->dtype));
    for (int axis = 0; axis < array->ndim; axis++) {
        text_add(text, "%s%" PRId64, axis > 0 ? ", " : "", array->shape[axis]);
    }
    text_add(text, "%s), }", array->ndim == 1 ? "," : "");
}
