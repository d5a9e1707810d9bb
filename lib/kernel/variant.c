#include "kernel/variant.h"

#include "kernel/kernel.h"
#include "model/choice.h"

/* Leaves the last error as it is. */
static bool is_other_vendors_device(const struct gpu_runtime *own, int ordinal)
{
    struct kept_error kept;
    error_keep(&kept, TC_ERROR_NO_DRIVER);
    bool is_found = false;
    for (enum vendor vendor = 0; !is_found && vendor < VENDOR_COUNT; vendor++) {
        const struct device *device;
        is_found = vendor != own->vendor &&
                   runtime_find_device(gpu_runtimes[vendor], ordinal, &device) == TC_OK;
    }
    error_restore_text(&kept);
    return is_found;
}

/* Fails if that is for the driver to say, and it cannot. */
static tc_status check_runs_there(const tc_entry *entry, int ordinal, bool *runs)
{
    struct placement placement = {0};
    if (!entry->info.refusal && !target_is_host(&entry->target) && ordinal != TC_NO_GPU) {
        const struct device *device;
        tc_status status = runtime_find_device(entry_runtime(entry), ordinal, &device);
        bool is_absent = status == TC_ERROR_NO_DRIVER || status == TC_ERROR_ARGUMENT;
        if (is_absent && is_other_vendors_device(entry_runtime(entry), ordinal)) {
            *runs = false;
            return TC_OK;
        }
        if (status != TC_OK) {
            return fail_within(status, "cannot load '%s' @%.12s", entry->info.name, entry->info.id);
        }
        placement.arch = device->arch;
    }
    *runs = !entry->info.refusal && choice_runs_there(entry, &placement);
    return TC_OK;
}

tc_status variant_for_device(struct variant_set *set, size_t index, int device, tc_entry **found)
{
    tc_entry *entry;
    tc_status status = variant_set_entry(set, index, &entry);
    if (status != TC_OK) {
        return fail_within(status, "a variant of '%s' cannot be read", set->name);
    }
    bool runs = false;
    status = check_runs_there(entry, device, &runs);
    if (runs) {
        status = retain_entry(set->retained, SAME_CODE, &entry);
    }
    *found = runs ? entry : NULL;
    return status;
}

tc_status variant_load(struct variant_set *set, size_t index, int device)
{
    tc_entry *entry = NULL;
    tc_kernel *kernel;
    tc_status status = variant_for_device(set, index, device, &entry);
    return entry ? tc_load(entry, device, &kernel) : status;
}
