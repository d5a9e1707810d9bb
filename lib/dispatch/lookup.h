#ifndef TC_DISPATCH_LOOKUP_H
#define TC_DISPATCH_LOOKUP_H

#include "dispatch/choose.h"

/* The kernel that tc_dispatch would launch. `function` is the public call, for errors. */
tc_status lookup_kernel(const struct query *query, const char *function, tc_kernel **kernel);

#endif
