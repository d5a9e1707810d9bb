/* What a TC_OPEN_COUNT cache counts: for itself, for each name and for each entry. */
#ifndef TC_MODEL_TALLY_H
#define TC_MODEL_TALLY_H

#include <stdatomic.h>
#include <stdint.h>

enum tally_kind { TALLY_HITS, TALLY_MISSES, TALLY_LOADS, TALLY_LAUNCHES, TALLY_KINDS };

struct tally {
    _Atomic(uint64_t) counts[TALLY_KINDS];
};

#endif
