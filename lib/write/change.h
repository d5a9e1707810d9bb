#ifndef TC_WRITE_CHANGE_H
#define TC_WRITE_CHANGE_H

#include "base/json.h"
#include "sources/store/proposal.h"

struct tc_change {
    struct proposal proposal;
    bool has_cache;  /* we have made sure that it exists */
    json_t *imports; /* what producers remember of the entries imported so far; NULL until one is */
};

#endif
