/* Programs' files, written as docs/format.md describes them. Each function returns a path. */
#ifndef TEST_SUPPORT_PROGRAM_H
#define TEST_SUPPORT_PROGRAM_H

#include <stddef.h>

/* A part with no signature is a cubin, whose kernel has the part's name. */
struct part_file {
    const char *name;
    const char *path;
    const char *signature;
};

/* `parts` ends with one that has no name. */
const char *program_file(const struct part_file *parts);
#define PROGRAM_OF(...) program_file((const struct part_file[]){__VA_ARGS__, {0}})

/* With any text as its table. */
const char *program_with_table(const char *table, const void *code, size_t size);

#endif
