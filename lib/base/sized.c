#include "base/sized.h"

#include <string.h>

#include "base/error.h"

enum { MAX_SIZE = 4096 };

static tc_status read_size(const void *theirs, const char *type_name, uint32_t *size)
{
    memcpy(size, theirs, sizeof *size);
    if (*size == 0 || *size % sizeof(uint64_t) != 0 || *size > MAX_SIZE) {
        return fail(TC_ERROR_ARGUMENT, "%s.size is %u; start from the struct's _INIT macro",
                    type_name, *size);
    }
    return TC_OK;
}

tc_status sized_fill(void *theirs, const void *ours, size_t our_size, const char *type_name)
{
    uint32_t their_size;
    TRY(read_size(theirs, type_name, &their_size));
    memset(theirs, 0, their_size);
    memcpy(theirs, ours, their_size < our_size ? their_size : our_size);
    memcpy(theirs, &their_size, sizeof their_size);
    return TC_OK;
}

tc_status sized_copy(void *ours, size_t our_size, const void *theirs, const char *type_name)
{
    uint32_t their_size;
    TRY(read_size(theirs, type_name, &their_size));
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
