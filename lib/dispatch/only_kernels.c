#include "dispatch/only_kernels.h"

#include <string.h>

#include "kernel/kernel.h"

enum { MAX_LISTED = 32 };

struct only_kernel {
    struct only_choice choice;
    tc_kernel *kernel;
    tc_entry *entry;
};

static inline struct memo_search find_list(const struct query *query)
{
    const struct query by_name = {query->cache, query->name, .purpose = MATCH_LAUNCH};
    return memo_find(&by_name, MEMO_ONLY_KERNELS);
}

static size_t length_of(const struct memo_slot *list)
{
    return list ? list->detail_size / sizeof(struct only_kernel) : 0;
}

void only_kernels_add(const struct query *query, struct answer answer, tc_kernel *kernel)
{
    struct memo_search list = find_list(query);
    size_t length = length_of(list.slot);
    /* A refresh may have come between the choice and the list. */
    if (length == MAX_LISTED || (list.slot && list.slot->serial != answer.serial)) {
        return;
    }
    struct only_kernel items[MAX_LISTED];
    for (size_t i = 0; i < length; i++) {
        items[i] = ((const struct only_kernel *)list.slot->detail)[i];
        if (items[i].kernel == kernel) {
            return;
        }
    }
    items[length++] = (struct only_kernel){answer.only_choice, kernel, answer.entry};
    if (list.slot) {
        memo_forget(list.slot);
    }
    answer.current.ordinal = CONTEXT_NOT_ASKED;
    memo_store(list.key, &answer,
               (struct memo_outcome){.detail = items, .detail_size = length * sizeof *items});
}

/* Among several variants, a raw pointer may make the choice fail as ambiguous. */
static inline bool is_only_choice(const struct only_choice *choice, const struct query *query)
{
    return choice->kind == ONLY_VARIANT ||
           (size_range_holds(&choice->range, query->args, query->nargs) &&
            !has_raw_pointer(query->args, query->nargs));
}

HOT __attribute__((flatten)) bool only_kernels_find(const struct query *query,
                                                    struct memo_slot *slot)
{
    const struct memo_slot *list = find_list(query).slot;
    tc_device device;
    if (!list || !find_tensor_device(query->args, query->nargs, &device)) {
        return false;
    }
    const struct only_kernel *item = list->detail;
    for (const struct only_kernel *end = item + length_of(list); item < end; item++) {
        if (is_only_choice(&item->choice, query) &&
            item->kernel->place.device_type == device.device_type &&
            item->kernel->place.device_id == device.device_id) {
            *slot = (struct memo_slot){.serial = list->serial,
                                       .name = list->name,
                                       .entry = item->entry,
                                       .kernel = item->kernel,
                                       .device = (int16_t)device.device_id,
                                       .context_device = CONTEXT_NOT_ASKED};
            return true;
        }
    }
    return false;
}
