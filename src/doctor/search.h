/*
 * Finds a library where the dynamic loader would. Asking the loader itself, as ldd does, can run
 * code that the file names.
 */
#ifndef TOOL_DOCTOR_SEARCH_H
#define TOOL_DOCTOR_SEARCH_H

#include "linkage.h"

/* A library, and the chain of those that led to it. */
struct dependent {
    const struct linkage *linkage;
    const struct dependent *parent; /* NULL for the kernel */
};

/* NULL if there is none. */
const struct linkage *search_library(const struct dependent *dependent, const char *name);

#endif
