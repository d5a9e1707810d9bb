/* The calls that tuning would help, kept for tc_save_shapes. docs/tuning.md has the format. */
#ifndef TC_STATE_RECORDER_H
#define TC_STATE_RECORDER_H

#include <jansson.h>
#include <pthread.h>

#include "model/choice.h"

enum { MAX_RECORDED_CALLS = 4096 };

/* The reason that is given for a call that did find a kernel. */
#define RECORDED_HIT "unmeasured"

struct recorder {
    pthread_mutex_t lock;
    json_t *calls;     /* by a hash of what makes them distinct; NULL until there is one */
    size_t hit_count;  /* of those calls */
    uint64_t overflow; /* how often a call could not be kept */
};

void recorder_start(struct recorder *recorder);
void recorder_free(struct recorder *recorder);

/* Never fails, and leaves the last error as it is. */
void recorder_note(struct recorder *recorder, const struct choice_request *request,
                   const char *why);

#endif
