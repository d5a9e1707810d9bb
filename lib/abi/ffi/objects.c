#include "abi/ffi/objects.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "model/dtype.h"

#define TEXT(literal)                                                                              \
    {                                                                                              \
        literal, sizeof(literal) - 1                                                               \
    }

int ffi_retain(struct ffi_object *object)
{
    if (object) {
        __atomic_fetch_add(&object->references, 1, __ATOMIC_RELAXED);
    }
    return 0;
}

int ffi_release(struct ffi_object *object)
{
    if (!object) {
        return 0;
    }
    if (!object->deleter) {
        object->references--; /* It is lent to this thread alone. */
        return 0;
    }
    uint64_t before = __atomic_fetch_sub(&object->references, 1, __ATOMIC_ACQ_REL);
    if (before == FFI_ONE_OWNER) {
        object->deleter(object, FFI_DESTROY | FFI_FREE);
    } else if (before % FFI_WEAK_REFERENCE == 1) {
        object->deleter(object, FFI_DESTROY);
        if (__atomic_sub_fetch(&object->references, FFI_WEAK_REFERENCE, __ATOMIC_ACQ_REL) == 0) {
            object->deleter(object, FFI_FREE);
        }
    }
    return 0;
}

struct string_object {
    struct ffi_object header;
    struct ffi_text text;
    char characters[];
};

static void delete_string(void *string, int steps)
{
    if (steps & FFI_FREE) {
        free(string);
    }
}

/* Modules make strings for their messages and their metadata, so a sound launch makes none. */
int ffi_make_string(const struct ffi_text *text, struct ffi_value *string)
{
    struct string_object *object = malloc(sizeof *object + text->size + 1);
    if (!object) {
        *string = (struct ffi_value){.type = FFI_NONE};
        return -1;
    }
    object->header = (struct ffi_object){FFI_ONE_OWNER, FFI_STRING_OBJECT, 0, delete_string};
    object->text = (struct ffi_text){object->characters, text->size};
    memcpy(object->characters, text->data, text->size);
    object->characters[text->size] = '\0';
    *string = (struct ffi_value){FFI_STRING_OBJECT, .pointer = object};
    return 0;
}

/* These are TVM's names and not ours, since a module may compare them. */
int ffi_name_dtype(const tc_dtype *dtype, struct ffi_value *name)
{
    static const char *const by_code[] = {"int",
                                          "uint",
                                          "float",
                                          "handle",
                                          "bfloat",
                                          "complex",
                                          "bool",
                                          "float8_e3m4",
                                          "float8_e4m3",
                                          "float8_e4m3b11fnuz",
                                          "float8_e4m3fn",
                                          "float8_e4m3fnuz",
                                          "float8_e5m2",
                                          "float8_e5m2fnuz",
                                          "float8_e8m0fnu",
                                          "float6_e2m3fn",
                                          "float6_e3m2fn",
                                          "float4_e2m1fn"};
    bool is_known = dtype->code < sizeof by_code / sizeof by_code[0];
    char text[64];
    /* With no precision, zero prints as nothing. */
    int length =
        snprintf(text, sizeof text, "%s%.0d%s%.0d", is_known ? by_code[dtype->code] : "unknown",
                 dtype->code < CODE_BOOL ? dtype->bits : 0, dtype->lanes > 1 ? "x" : "",
                 dtype->lanes > 1 ? dtype->lanes : 0);
    return ffi_make_string(&(struct ffi_text){text, (size_t)length}, name);
}

/* A module asks in order to name a value that it did not expect, so these are the ones we pass. */
const struct ffi_type *ffi_describe_type(int32_t index)
{
    static const struct ffi_type any_object = {FFI_OBJECT, .name = TEXT("ffi.Object")};
    static const struct ffi_type *const ancestors[] = {&any_object};
    static const struct ffi_type types[] = {
        {FFI_NONE, .name = TEXT("None")},
        {FFI_INT, .name = TEXT("int")},
        {FFI_BOOL, .name = TEXT("bool")},
        {FFI_FLOAT, .name = TEXT("float")},
        {FFI_POINTER, .name = TEXT("void*")},
        {FFI_DLTENSOR, .name = TEXT("DLTensor*")},
        {FFI_TENSOR, 1, TEXT("ffi.Tensor"), .ancestors = ancestors},
        {FFI_TUPLE, 1, TEXT("ffi.Array"), .ancestors = ancestors},
    };
    for (size_t i = 0; i < sizeof types / sizeof types[0]; i++) {
        if (types[i].index == index) {
            return &types[i];
        }
    }
    return &any_object;
}

const struct ffi_text *ffi_backtrace(const char *file, int line, const char *function, int depth)
{
    (void)file;
    (void)line;
    (void)function;
    (void)depth;
    static const struct ffi_text none = TEXT("");
    return &none;
}

static void keep_backtrace(void *error, const struct ffi_text *backtrace, int32_t mode)
{
    (void)error;
    (void)backtrace;
    (void)mode;
}

static void keep_object(void *object, int steps)
{
    (void)object;
    (void)steps;
}

/*
 * A module takes the error of a function of ours in order to throw it. The call has noted the true
 * reason by then, unless that was a string for which there was no memory.
 */
void ffi_take_error(struct ffi_error **error)
{
    static struct ffi_error only = {{FFI_ONE_OWNER, FFI_ERROR, 0, keep_object},
                                    TEXT("MemoryError"),
                                    TEXT("out of memory"),
                                    TEXT(""),
                                    .update_backtrace = keep_backtrace};
    ffi_retain(&only.header);
    *error = &only;
}
