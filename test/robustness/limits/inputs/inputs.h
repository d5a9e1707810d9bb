/* Every input, made to any size. The tests and the benchmark of growth share them. */
#ifndef TEST_LIMITS_INPUTS_INPUTS_H
#define TEST_LIMITS_INPUTS_INPUTS_H

#include "base/error.h"

/* cmocka has a fail() too, and here we want the library's. */
#pragma push_macro("fail")
#include "support/test.h"
#pragma pop_macro("fail")

#define KIB ((size_t)1024)
#define MIB (KIB * KIB)

struct input {
    const char *name;                 /* says what `size` counts */
    const char *(*make)(size_t size); /* a text, or a path */
    tc_status (*use)(const char *made);
    size_t usual;        /* 0 if its growth is not measured */
    size_t limit;        /* 0 if it has none */
    const char *refusal; /* part of the message, where that does not give `limit` itself */
};

/* Each ends with an input that has no name. */
extern const struct input text_inputs[];
extern const struct input binary_inputs[];
extern const struct input store_inputs[];
extern const struct input producer_inputs[];
extern const struct input tool_inputs[];

/* Those lists, and then NULL. */
extern const struct input *const all_inputs[];

/* `count` copies of `item`, in which each '#' stands for the number of the copy, from 1. */
const char *repeat(const char *item, const char *separator, size_t count);

/* The text, and then spaces up to `size` bytes. */
const char *pad(const char *text, size_t size);

/* These return the path of a new file. The second is all zeros, and takes no room. */
const char *file_of(const void *data, size_t size);
const char *empty_file_of(size_t size);

/* A host kernel that takes any signature, compiled once. */
const char *any_kernel(void);

/* The path of a cache whose name "k" holds so many. */
const char *cache_of_variants(size_t count);

/* Opens the cache, and reads every entry of the name "k". */
tc_status read_name(const char *path);

/* Files a kernel as "k" in a new cache. What that stores must then be read without fail. */
tc_status file_and_read(tc_kernel_file file);

#endif
