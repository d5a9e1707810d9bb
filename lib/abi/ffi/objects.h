/* The values and objects of tvm-ffi, and the functions of its runtime that only concern those. */
#ifndef TC_ABI_FFI_OBJECTS_H
#define TC_ABI_FFI_OBJECTS_H

#include <tilecache.h>

enum {
    FFI_NONE = 0,
    FFI_INT = 1,
    FFI_BOOL = 2,
    FFI_FLOAT = 3,
    FFI_POINTER = 4,
    FFI_DLTENSOR = 7,
    FFI_STRING = 8,
    FFI_OBJECT = 64, /* a value of this type or a later one points to a struct ffi_object */
    FFI_STRING_OBJECT = 65,
    FFI_ERROR = 67,
    FFI_TENSOR = 70,
    FFI_TUPLE = 71
};

/* TVMFFIAny */
struct ffi_value {
    int32_t type;
    uint32_t padding;
    union {
        int64_t integer;
        double real;
        void *pointer;
    };
};

/* TVMFFIByteArray */
struct ffi_text {
    const char *data;
    size_t size;
};

/* The low half of the count is of strong references. Those together hold one weak reference. */
#define FFI_WEAK_REFERENCE (UINT64_C(1) << 32)
#define FFI_ONE_OWNER (FFI_WEAK_REFERENCE + 1)

enum { FFI_DESTROY = 1, FFI_FREE = 2 };

/* TVMFFIObject, which starts each of the structs below. */
struct ffi_object {
    uint64_t references;
    int32_t type;
    uint32_t padding;
    void (*deleter)(void *object, int steps); /* NULL for one that we lend for a call */
};

struct ffi_tensor {
    struct ffi_object header;
    tc_tensor tensor;
};

struct ffi_tuple {
    struct ffi_object header;
    struct ffi_value *items;
    int64_t count;
    int64_t capacity;
    void (*free_items)(void *items);
};

struct ffi_error {
    struct ffi_object header;
    struct ffi_text kind;
    struct ffi_text message;
    struct ffi_text backtrace;
    void (*update_backtrace)(void *error, const struct ffi_text *backtrace, int32_t mode);
    void *cause;
    void *context;
};

/* TVMFFITypeInfo */
struct ffi_type {
    int32_t index;
    int32_t depth;
    struct ffi_text name;
    const struct ffi_type *const *ancestors;
    uint64_t reflection[5]; /* of which we offer none */
};

/* Makes an object of ours into a value. Nobody may keep it once the call is over. */
static inline struct ffi_value ffi_lend(struct ffi_object *object, int32_t type)
{
    *object = (struct ffi_object){.references = FFI_ONE_OWNER, .type = type};
    return (struct ffi_value){type, .pointer = object};
}

/* Each of the rest is the function of tvm-ffi that runtime.c binds it to. */
int ffi_retain(struct ffi_object *object);
int ffi_release(struct ffi_object *object);
int ffi_make_string(const struct ffi_text *text, struct ffi_value *string);
int ffi_name_dtype(const tc_dtype *dtype, struct ffi_value *name);
const struct ffi_type *ffi_describe_type(int32_t index);
const struct ffi_text *ffi_backtrace(const char *file, int line, const char *function, int depth);
void ffi_take_error(struct ffi_error **error);

#endif
