/* The calls that tuning would help, kept for tc_save_shapes. docs/tuning.md has the format. */
#ifndef TC_RECORD_H
#define TC_RECORD_H

#include <jansson.h>
#include <pthread.h>

#include "model/choice.h"

enum { MAX_RECORDED_CALLS = 4096 };

struct record {
    pthread_mutex_t lock;
    json_t *calls;     /* by a hash of what makes them distinct; NULL until there is one */
    uint64_t overflow; /* how often a call could not be kept */
};

void record_start(struct record *record);
void record_free(struct record *record);

/* Never fails, and leaves the last error as it is. */
void record_note(struct record *record, const struct choice_request *request, const char *why);

#endif
