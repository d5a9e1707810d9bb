/* Gives a planned call its memory and its inputs. */
#ifndef TOOL_CALL_STORAGE_H
#define TOOL_CALL_STORAGE_H

#include "../data/buffer.h"
#include "choose.h"

/* Starts zeroed. */
struct storage {
    struct buffer *buffers; /* one per operand, empty for those without memory; then workspace */
    size_t count;
};

/* Points the call's arguments at the memory. Free the storage even if this fails. */
tc_status storage_allocate(const struct processor *processor, const struct call *call,
                           struct storage *storage);
void storage_free(struct storage *storage);

/* Puts each operand's initial contents where the kernel will read them. */
tc_status storage_fill(const struct storage *storage, const struct plan *plan, uint64_t seed);

#endif
