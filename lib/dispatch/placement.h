/* Works out where a call is to run, asking the driver only if nothing else says. */
#ifndef TC_DISPATCH_PLACEMENT_H
#define TC_DISPATCH_PLACEMENT_H

#include "device/runtime.h"
#include "model/choice.h"
#include "state/cache.h"

enum { NO_CONTEXT = -1, CONTEXT_NOT_ASKED = -2 };

/* What a runtime said of the thread's current device. */
struct current_device {
    int ordinal; /* or one of the above */
    enum vendor vendor;
};

/*
 * False if no tensor says. Pinned memory suits any kernel, and so says nothing. Managed memory
 * suits any GPU, and DLPack gives it the id 0, so it decides only if no tensor is on a GPU.
 */
bool find_tensor_device(const tc_arg *args, size_t nargs, tc_device *device);

/*
 * Sets the request's placement, and `current` if the thread's context had a say in it. Unless its
 * ordinal comes as CONTEXT_NOT_ASKED, that is a device, or TC_NO_GPU, to use in its place.
 */
tc_status place_request(const tc_cache *cache, struct choice_request *request,
                        struct current_device *current);

#endif
