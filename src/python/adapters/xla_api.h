/*
 * What we use of XLA's interface for foreign functions, version 0.3, so that no JAX is needed to
 * build. The tests hold these layouts against XLA's header.
 */
#ifndef ADAPTERS_XLA_API_H
#define ADAPTERS_XLA_API_H

#include <tilecache.h>

enum { XLA_MAJOR_VERSION = 0, XLA_MINOR_VERSION = 3 };
enum { XLA_INVALID_ARGUMENT = 3, XLA_INTERNAL_ERROR = 13 };
enum { XLA_METADATA_EXTENSION = 1, XLA_MAY_BE_CAPTURED = 1 };

/* Most structs start with this. Their size counts up to the end of the last field. */
struct xla_start {
    size_t size;
    struct xla_extension *extensions;
};

#define XLA_SIZE(type, last_field) (offsetof(type, last_field) + sizeof(((type *)0)->last_field))

struct xla_version {
    struct xla_start start;
    int major;
    int minor;
};

struct xla_metadata {
    size_t size;
    struct xla_version version;
    uint32_t traits;
};

struct xla_extension {
    size_t size;
    int type;
    struct xla_extension *next;
    struct xla_metadata *metadata; /* only if that is its type */
};

struct xla_buffer {
    struct xla_start start;
    int dtype;
    void *data;
    int64_t rank;
    int64_t *sizes;
};

struct xla_buffers {
    struct xla_start start;
    int64_t count;
    int *types;
    struct xla_buffer **items;
};

struct xla_array {
    int dtype;
    size_t count;
    void *data;
};

struct xla_attributes {
    struct xla_start start;
    int64_t count;
    int *types;
    void *names;
    void **items;
};

struct xla_error_request {
    struct xla_start start;
    const char *message;
    int code;
};

struct xla_stream_request {
    struct xla_start start;
    void *context;
    void *stream;
};

struct xla_device_request {
    struct xla_start start;
    void *context;
    int32_t ordinal;
};

/* Each function returns an error, or NULL. */
struct xla_api {
    struct xla_start start;
    struct xla_version version;
    void *internal;
    void *(*new_error)(struct xla_error_request *);
    void *before_stream[3];
    void *(*get_stream)(struct xla_stream_request *);
    void *before_device[12];
    void *(*get_device)(struct xla_device_request *);
};

struct xla_call {
    struct xla_start start;
    const struct xla_api *api;
    void *context;
    int stage;
    struct xla_buffers operands;
    struct xla_buffers results;
    struct xla_attributes attributes;
};

/* Our name for each of XLA's dtypes that has one, XLA's name, and its number. */
#define XLA_DTYPES(X)                                                                              \
    X("bool", PRED, 1)                                                                             \
    X("i8", S8, 2)                                                                                 \
    X("i16", S16, 3)                                                                               \
    X("i32", S32, 4)                                                                               \
    X("i64", S64, 5)                                                                               \
    X("u8", U8, 6)                                                                                 \
    X("u16", U16, 7)                                                                               \
    X("u32", U32, 8)                                                                               \
    X("u64", U64, 9)                                                                               \
    X("f16", F16, 10)                                                                              \
    X("f32", F32, 11)                                                                              \
    X("f64", F64, 12)                                                                              \
    X("bf16", BF16, 16)                                                                            \
    X("f8e5m2", F8E5M2, 19)                                                                        \
    X("f8e4m3", F8E4M3FN, 20)                                                                      \
    X("f8e5m2fnuz", F8E5M2FNUZ, 24)                                                                \
    X("f8e4m3fnuz", F8E4M3FNUZ, 25)                                                                \
    X("f8e8m0", F8E8M0FNU, 33)

#endif
