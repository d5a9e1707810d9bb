#ifndef TC_WRITE_CHANGE_H
#define TC_WRITE_CHANGE_H

#include "sources/store/proposal.h"

struct tc_change {
    struct proposal proposal;
    bool has_cache; /* we have made sure that it exists */
};

#endif
