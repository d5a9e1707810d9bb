/* What a TC_OPEN_COUNT cache counts: for itself, for each name and for each entry. */
#ifndef TC_MODEL_COUNTERS_H
#define TC_MODEL_COUNTERS_H

#include <stdatomic.h>
#include <stdint.h>

enum counter_kind { COUNTER_HITS, COUNTER_MISSES, COUNTER_LOADS, COUNTER_LAUNCHES, COUNTER_KINDS };

struct counters {
    _Atomic(uint64_t) counts[COUNTER_KINDS];
};

#endif
