/* Running the tool as a user would. */
#ifndef TEST_TOOL_SUPPORT_TOOL_H
#define TEST_TOOL_SUPPORT_TOOL_H

#include <jansson.h>

#include "support/test.h"

/* A test that starts with $TILECACHE_DIR set to a path where nothing is yet, and fake GPUs. */
#define tool_test(function) cmocka_unit_test_setup(function, use_new_cache)

int use_new_cache(void **state);
const char *current_cache(void);

/*
 * Each takes the tool's arguments as the shell would, formatted as by printf, and requires one exit
 * status. They return standard output on success, and standard error otherwise.
 */
__attribute__((format(printf, 1, 2))) const char *tool_succeeds(const char *pattern, ...);
__attribute__((format(printf, 1, 2))) const char *tool_fails(const char *pattern, ...);
__attribute__((format(printf, 1, 2))) const char *tool_is_misused(const char *pattern, ...);

/* These give both streams: of a run that must exit with 1, and of one that may end in any way. */
__attribute__((format(printf, 1, 2))) struct outcome tool_reports_failure(const char *pattern, ...);
__attribute__((format(printf, 1, 2))) struct outcome tool_outcome(const char *pattern, ...);

/* The path of a new file that holds the text. */
const char *scratch_text(const char *name, const char *text);

/* The value at a path such as "0.params.1.name" in a JSON text: a string bare, others as JSON. */
const char *json_at(const char *json, const char *path);

/* Adds a library with these further options, and returns its id. */
const char *tool_add(const char *library, const char *name, const char *signature,
                     const char *options);

/* A host kernel that fits any signature, and does nothing. */
const char *idle_kernel(void);

#endif
