/* The caches that several operations start from. */
#ifndef TEST_FAULTS_OPERATIONS_STORES_H
#define TEST_FAULTS_OPERATIONS_STORES_H

#include <tilecache/write.h>

#define VECTOR "x: f32[n]"

enum { OLD_TAG = 1, FAST_TAG, SLOW_TAG, LOWER_TAG };

/* Two variants of VECTOR. The slow one is the default, so it runs if the other's timing is lost. */
struct variants {
    tc_kernel_file fast;
    tc_kernel_file slow;
    tc_measurement timing;
};

/* A writer's cache is below its workplace, so that creating it can be part of what is swept. */
const char *cache_in(const char *directory);

struct variants make_variants(void);

/* Gives "k" two revisions: OLD_TAG, and then those variants. */
void fill_store(const char *path);

/* Layers: `path`, over a cache whose `name` is older code that must never be chosen. */
const char *over_older_code(const char *path, const char *name, const char *signature);

#endif
