/* Reads a Python pickle as inert data. Nothing that it names is looked up or called. */
#ifndef TC_SOURCES_TILELANG_PICKLE_H
#define TC_SOURCES_TILELANG_PICKLE_H

#include "base/os.h"

enum pickle_kind {
    PICKLE_OTHER, /* None, a bool or a float */
    PICKLE_INTEGER,
    PICKLE_STRING,
    PICKLE_SEQUENCE, /* a list or a tuple */
    PICKLE_DICT,     /* its items are keys and values in turn */
    PICKLE_GLOBAL,   /* its text is the name, without the module */
    PICKLE_OBJECT    /* its items are what would be called, and the arguments */
};

/* Values are shared, and may form cycles. */
struct pickle_value {
    enum pickle_kind kind;
    int64_t integer;
    const char *text;
    struct pickle_value **items;
    size_t count;
    const struct pickle_value *state; /* of an object, or NULL */
};

/* An opcode that we have no use for is TC_ERROR_UNSUPPORTED. */
tc_status pickle_parse(const struct bytes *file, struct arena *arena,
                       const struct pickle_value **value);

/* An object's attribute, or NULL. */
const struct pickle_value *pickle_attribute(const struct pickle_value *object, const char *name);

#endif
