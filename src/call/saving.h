/* Saves a call's tensors as .npy files. A failure to write one leaves every path as it was. */
#ifndef TOOL_CALL_SAVING_H
#define TOOL_CALL_SAVING_H

#include "../data/output_file.h"
#include "storage.h"

struct saving {
    struct array *arrays;
    struct output_file *files;
    size_t count;
};

/* Finds what would go wrong before the kernel runs. `outputs` maps parameters to paths. */
tc_status saving_plan(const struct assignments *outputs, const struct plan *plan,
                      const struct storage *storage, struct saving *saving);

/* Writes the host's side of the storage. */
tc_status saving_write(const struct saving *saving);

#endif
