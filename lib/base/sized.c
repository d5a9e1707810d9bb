#include "base/sized.h"

#include <string.h>

#include "base/error.h"

enum { MAX_SIZE = 4096 };

tc_status sized_copy(void *ours, size_t our_size, const void *theirs, const char *type_name)
{
    uint32_t their_size;
    memcpy(&their_size, theirs, sizeof their_size);
    if (their_size == 0 || their_size % sizeof(uint64_t) != 0 || their_size > MAX_SIZE) {
        return fail(TC_ERROR_ARGUMENT, "%s.size is %u; start from the struct's _INIT macro",
                    type_name, their_size);
    }
    for (size_t i = our_size; i < their_size; i++) {
        if (((const char *)theirs)[i] != 0) {
            return fail(TC_ERROR_UNSUPPORTED,
                        "%s sets a field that this libtilecache does not know; upgrade the library",
                        type_name);
        }
    }
    memset(ours, 0, our_size);
    memcpy(ours, theirs, their_size < our_size ? their_size : our_size);
    return TC_OK;
}
