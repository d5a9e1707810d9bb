#include "abi/library.h"
#include "base/elf.h"
#include "base/float_modes.h"
#include "kernel/entry_binary.h"
#include "kernel/kernel.h"
#include "model/overlap.h"
#include "state/counting.h"

static tc_kernel *find_among(tc_kernel *kernel, int device)
{
    while (kernel && kernel->device && kernel->device->ordinal != device) {
        kernel = kernel->next_of_entry;
    }
    return kernel;
}

tc_kernel *kernel_find(const tc_entry *entry, int device)
{
    return find_among(atomic_load(&entry->original->kernels), device);
}

tc_kernel *kernel_find_by_id(const tc_entry *entry, int device)
{
    tc_kernel *kernel = atomic_load(&entry->cache->kernels);
    for (; kernel; kernel = kernel->next_in_cache) {
        if (hash_equal(&kernel->entry->id, &entry->id) &&
            (!kernel->device || kernel->device->ordinal == device)) {
            break;
        }
    }
    return kernel;
}

const struct gpu_runtime *entry_runtime(const tc_entry *entry)
{
    return runtime_for(target_device_type(&entry->target));
}

static tc_status check_runs_on_cpu(const tc_entry *entry)
{
    const tc_entry_info *info = &entry->info;
    if (info->refusal) {
        return fail(TC_ERROR_UNSUPPORTED, "%s", info->refusal);
    }
    if (info->cpu && !same_text(info->cpu, elf_own_cpu())) {
        return fail(TC_ERROR_UNSUPPORTED, "it is built for %s, and this machine is %s; rebuild it",
                    info->cpu, elf_own_cpu());
    }
    return TC_OK;
}

static tc_status check_runs_here(const tc_entry *entry, int ordinal)
{
    tc_status status = check_runs_on_cpu(entry);
    if (status != TC_OK || target_is_host(&entry->target)) {
        return status;
    }
    const struct device *device;
    status = runtime_find_device(entry_runtime(entry), ordinal, &device);
    if (status == TC_OK && target_affinity(&entry->target, device->arch) == 0) {
        return fail(TC_ERROR_UNSUPPORTED,
                    "it is built for %s, and device %d (%s) is %s; compile it for that",
                    entry->info.target, ordinal, device->model, arch_name(device->arch).text);
    }
    return status;
}

static tc_status load_on_device(const struct abi *abi, const struct load_request *request,
                                const void **state)
{
    const struct gpu_runtime *runtime = request->device->runtime;
    struct context_scope scope = {0};
    tc_status status = runtime->begin_scope(request->device, &scope);
    if (status == TC_OK) {
        status = abi->load(request, state);
    }
    runtime->end_scope(&scope);
    return status;
}

static tc_status load_code(tc_kernel *kernel, const tc_entry *entry, const struct abi *abi,
                           int ordinal)
{
    uint32_t flags = entry->cache->flags;
    struct entry_binary found;
    tc_status status = entry_binary_open_any(entry, &found);
    if (status == TC_OK && !target_is_host(&entry->target)) {
        status = runtime_open_device(entry_runtime(entry), ordinal, &kernel->device);
    }
    if (status == TC_OK) {
        const struct load_request request = {kernel->entry, kernel->device, &found.binary,
                                             (flags & TC_OPEN_COPY_IF_NOEXEC) != 0, &kernel->arena};
        /* Up to GCC 12, -ffast-math gives a library a constructor that changes these. */
        struct float_modes modes = float_modes_get();
        status = kernel->device ? load_on_device(abi, &request, &kernel->state)
                                : abi->load(&request, &kernel->state);
        float_modes_set(modes);
    }
    entry_binary_close(&found);
    return status;
}

/* `asked` has the same code as the kernel's entry, but may have come from a newer record. */
static tc_status prepare(tc_kernel *kernel, const tc_entry *asked, int ordinal)
{
    const tc_entry *entry = kernel->entry;
    const struct abi *abi;
    TRY(check_runs_here(entry, ordinal));
    TRY(abi_find(entry->info.abi, &abi));
    kernel->launch = abi->launch;
    kernel->has_zeroed = entry->signature->has_zeroed;
    kernel->has_extra_steps = signature_forbids_overlap(entry->signature) ||
                              entry->signature->no_capture || is_counting(entry->cache);
    TRY(load_code(kernel, asked, abi, ordinal));
    if (!abi->can_launch_into || abi->can_launch_into(kernel->state)) {
        kernel->launch_into = abi->launch_into;
    }
    kernel->fast_check = entry->fast_check;
    kernel->size_range = size_range_of(entry->signature);
    kernel->place = (tc_device){target_device_type(&entry->target), kernel->device ? ordinal : 0};
    return kernel_plan_launch(kernel);
}

/* If another thread has loaded the same meanwhile, its kernel stands. */
static tc_kernel *publish(tc_entry *entry, tc_kernel *kernel, int ordinal)
{
    kernel->next_of_entry = atomic_load(&entry->kernels);
    do {
        tc_kernel *rival = find_among(kernel->next_of_entry, ordinal);
        if (rival) {
            arena_free(&kernel->arena);
            return rival;
        }
    } while (!atomic_compare_exchange_weak(&entry->kernels, &kernel->next_of_entry, kernel));
    while (!atomic_compare_exchange_weak(&entry->cache->kernels, &kernel->next_in_cache, kernel)) {
    }
    count_for_entry(entry, COUNTER_LOADS);
    return kernel;
}

tc_status tc_load(const tc_entry *entry, int device, tc_kernel **kernel)
{
    if (!entry || !kernel) {
        return fail(TC_ERROR_ARGUMENT, "tc_load: the entry or the place for the kernel is NULL");
    }
    *kernel = kernel_find(entry, device);
    if (*kernel) {
        return TC_OK;
    }
    struct arena arena = {0};
    tc_kernel *made = arena_array(&arena, 1, sizeof *made);
    if (!made) {
        return fail_no_memory();
    }
    *made = (tc_kernel){.entry = entry->original, .arena = arena};
    tc_status status = prepare(made, entry, device);
    if (status != TC_OK) {
        arena_free(&made->arena);
        return fail_within(status, "cannot load '%s' @%.12s", entry->info.name, entry->info.id);
    }
    *kernel = publish(entry->original, made, device);
    log_message(&entry->cache->logger, TC_LOG_INFO, "loaded '%s' @%.12s from %s", entry->info.name,
                entry->info.id, entry->binary.path);
    return TC_OK;
}

static tc_status check_file(const tc_entry *entry, const struct abi *abi)
{
    struct entry_binary found;
    tc_status status = entry_binary_open_own(entry, &found);
    bool has_host_code = entry->info.cpu != NULL;
    if (status == TC_OK && has_host_code) {
        bool may_copy = (entry->cache->flags & TC_OPEN_COPY_IF_NOEXEC) != 0;
        bool is_noexec;
        status = library_check_mount(&found.binary, may_copy, &is_noexec);
    }
    if (status == TC_OK) {
        status = abi_check(abi, entry, &found.binary);
    }
    entry_binary_close(&found);
    return status;
}

tc_status tc_check_load(const tc_entry *entry)
{
    if (!entry) {
        return fail(TC_ERROR_ARGUMENT, "tc_check_load: the entry is NULL");
    }
    const struct abi *abi;
    TRY(check_runs_on_cpu(entry));
    TRY(abi_find(entry->info.abi, &abi));
    return check_file(entry, abi);
}
