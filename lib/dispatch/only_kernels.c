#include "dispatch/only_kernels.h"

#include "kernel/kernel.h"

enum { MAX_LISTED = 32 };

/* Each place in a name's list is a slot of its own. The list ends at the first that is missing. */
static inline struct memo_search find_place(const struct query *query, int place)
{
    const tc_arg number = tc_arg_int(place);
    const struct query by_name = {query->cache, query->name, &number, 1, MATCH_LAUNCH};
    return memo_find(&by_name, MEMO_ONLY_KERNEL);
}

void only_kernels_add(const struct query *query, struct answer answer, tc_kernel *kernel)
{
    answer.current.ordinal = CONTEXT_NOT_ASKED;
    for (int place = 0; place < MAX_LISTED; place++) {
        struct memo_search search = find_place(query, place);
        if (!search.slot) {
            memo_store(search.key, &answer, (struct memo_outcome){.kernel = kernel});
        }
        if (!search.slot || search.slot->kernel == kernel) {
            return;
        }
    }
}

/* Among variants for several ranges, a raw pointer may make the choice fail as ambiguous. */
static inline bool is_meant(const tc_kernel *kernel, const struct query *query, tc_device device)
{
    return kernel->place.device_type == device.device_type &&
           kernel->place.device_id == device.device_id &&
           (!kernel->size_range.is_bounded ||
            (size_range_holds(&kernel->size_range, query->args, query->nargs) &&
             !has_raw_pointer(query->args, query->nargs)));
}

HOT __attribute__((flatten)) const struct memo_slot *only_kernels_find(const struct query *query)
{
    tc_device device;
    bool has_device = find_tensor_device(query->args, query->nargs, &device);
    for (int place = 0; has_device && place < MAX_LISTED; place++) {
        const struct memo_slot *slot = find_place(query, place).slot;
        if (!slot || is_meant(slot->kernel, query, device)) {
            return slot;
        }
    }
    return NULL;
}
