/* Measuring what `make tuning-kit` has built. */
#ifndef TEST_GPU_TUNING_KIT_H
#define TEST_GPU_TUNING_KIT_H

#include "tool/support/tool.h"

/* Whether the driver lists a Hopper GPU first. */
bool has_hopper(void);

/* Every test starts with this. It is skipped if there is no such GPU, and gets an empty cache. */
void start_tuning_test(void);

void use_empty_cache(void);

/* A copy of the kit's builds that this process may add to. */
const char *work_directory(void);

/* What the tool reports as JSON, which lasts. It must succeed. `spec` is relative to the kit. */
const json_t *tune(const char *spec, const char *options);
const json_t *bench(const char *name, const char *spec, const char *options);

/* These fail the test if there is no such member or row. */
const char *text_of(const json_t *object, const char *key);
double number_of(const json_t *object, const char *key);
const json_t *row_with(const json_t *rows, const char *key, const char *text);

/* The result with that label, at one shape of a report. */
const json_t *result_at(const json_t *report, size_t shape, const char *label);

size_t shape_count(const json_t *report);

#endif
