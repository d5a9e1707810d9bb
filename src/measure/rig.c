#include "rig.h"

#include <stdlib.h>
#include <string.h>

#include "../cli/memory.h"
#include "../data/random.h"
#include "../data/tensor_view.h"

/* Every bit set is NaN in each real type. */
enum { POISON = 0xff };

/* Random data repeats after this many 8-byte words. It is prime, so rows and tiles all differ. */
enum { RANDOM_PERIOD = 131071 };

static size_t guarded_size(size_t size)
{
    return GUARD_SIZE + size + GUARD_SIZE;
}

static tc_status allocate_poisoned(const struct rig *rig, size_t size, char **memory)
{
    void *start = NULL;
    tc_status status = processor_allocate(rig->processor, guarded_size(size), &start);
    if (status != TC_OK) {
        return status;
    }
    *memory = (char *)start + GUARD_SIZE;
    return processor_set(rig->processor, start, POISON, guarded_size(size));
}

static tc_status allocate_on_host(size_t size, void **memory)
{
    *memory = calloc(1, size + 1);
    return *memory ? TC_OK : fail(TC_ERROR_NO_MEMORY, "cannot allocate %zu bytes", size);
}

tc_status rig_fetch(const struct rig *rig, const void *memory, size_t size, void **copy)
{
    tc_status status = allocate_on_host(size, copy);
    return status == TC_OK ? processor_download(rig->processor, *copy, memory, size) : status;
}

static tc_status fill_from_file(const struct rig *rig, const tc_shape *shape,
                                const struct array *array, char *memory)
{
    void *staged = NULL;
    tc_status status = allocate_on_host(shape->bytes, &staged);
    if (status == TC_OK) {
        status = tensor_fill(shape, staged, array);
    }
    if (status == TC_OK) {
        status = processor_upload(rig->processor, memory, staged, shape->bytes);
    }
    free(staged);
    return status;
}

static tc_status fill_at_random(const struct rig *rig, size_t index, uint64_t seed, char *memory)
{
    const tc_shape *shape = &rig->plan->operands[index].shape;
    size_t period = RANDOM_PERIOD * sizeof(uint64_t);
    size_t filled = shape->bytes < period ? shape->bytes : period;
    void *staged = NULL;
    tc_status status = allocate_on_host(filled, &staged);
    if (status == TC_OK) {
        random_fill(staged, filled, shape->dtype, seed, index);
        status = processor_upload(rig->processor, memory, staged, filled);
    }
    free(staged);
    for (; status == TC_OK && filled < shape->bytes; filled *= 2) {
        size_t left = shape->bytes - filled;
        status =
            processor_copy(rig->processor, memory + filled, memory, left < filled ? left : filled);
    }
    return status;
}

static bool starts_as_poison(const struct rig *rig, size_t index)
{
    return index == rig->plan->operand_count ||
           rig->plan->operands[index].param->role == TC_ROLE_OUT;
}

tc_status rig_fetch_initial(const struct rig *rig, size_t index, void **copy)
{
    const struct station *station = &rig->stations[index];
    if (!starts_as_poison(rig, index)) {
        return rig_fetch(rig, station->initial, station->size, copy);
    }
    tc_status status = allocate_on_host(station->size, copy);
    if (status == TC_OK) {
        memset(*copy, POISON, station->size);
    }
    return status;
}

static tc_status fill(const struct rig *rig, size_t index, uint64_t seed)
{
    const struct operand *operand = &rig->plan->operands[index];
    char *memory = rig->stations[index].initial;
    if (operand->origin == ORIGIN_FILE) {
        return fill_from_file(rig, &operand->shape, &operand->assignment->file->array, memory);
    }
    if (operand->origin == ORIGIN_RANDOM) {
        return fill_at_random(rig, index, seed, memory);
    }
    return processor_set(rig->processor, memory, 0, operand->shape.bytes);
}

static tc_status set_up_station(const struct rig *rig, size_t index, size_t size, uint64_t seed)
{
    struct station *station = &rig->stations[index];
    station->size = size;
    tc_status status = allocate_poisoned(rig, size, &station->live);
    if (status != TC_OK) {
        return status;
    }
    /* For an output, only the guards are ever compared with this. */
    bool is_poison = starts_as_poison(rig, index);
    status = allocate_poisoned(rig, is_poison ? 0 : size, &station->initial);
    return status == TC_OK && !is_poison ? fill(rig, index, seed) : status;
}

tc_status rig_set_up(const struct processor *processor, struct problem *problem, size_t workspace,
                     uint64_t seed, struct rig *rig)
{
    struct plan *plan = &problem->plan;
    size_t last = plan->operand_count;
    *rig = (struct rig){processor, plan, allocate(last + 1, sizeof *rig->stations), last + 1};
    for (size_t i = 0; i < last; i++) {
        struct operand *operand = &plan->operands[i];
        if (!operand_has_memory(operand)) {
            continue;
        }
        tc_status status = set_up_station(rig, i, operand->shape.bytes, seed);
        if (status != TC_OK) {
            return fail_within(status, "%s", operand->param->name);
        }
        operand->tensor.data = rig->stations[i].live;
    }
    tc_status status = set_up_station(rig, last, workspace, seed);
    plan->args[plan->arg_count - 1] = tc_arg_workspace(rig->stations[last].live, workspace);
    return status == TC_OK ? TC_OK : fail_within(status, "the workspace");
}

void rig_free(struct rig *rig)
{
    for (size_t i = 0; i < rig->count; i++) {
        char *const memories[] = {rig->stations[i].live, rig->stations[i].initial,
                                  rig->stations[i].expected};
        for (size_t j = 0; j < COUNT_OF(memories); j++) {
            processor_free(rig->processor, memories[j] ? memories[j] - GUARD_SIZE : NULL);
        }
    }
    *rig = (struct rig){0};
}

tc_status rig_reset(const struct rig *rig, enum reset reset)
{
    tc_status status = TC_OK;
    size_t margin = reset == RESET_EVERYTHING ? GUARD_SIZE : 0;
    for (size_t i = 0; status == TC_OK && i < rig->count; i++) {
        const struct station *station = &rig->stations[i];
        size_t size = station->size + 2 * margin;
        if (!station->live) {
            continue;
        }
        if (starts_as_poison(rig, i)) {
            status = processor_set(rig->processor, station->live - margin, POISON, size);
        } else if (reset == RESET_EVERYTHING || operand_is_result(&rig->plan->operands[i])) {
            status = processor_copy(rig->processor, station->live - margin,
                                    station->initial - margin, size);
        }
    }
    return status;
}

tc_status rig_expect_current(const struct rig *rig)
{
    tc_status status = TC_OK;
    for (size_t i = 0; status == TC_OK && i < rig->plan->operand_count; i++) {
        struct station *station = &rig->stations[i];
        if (!operand_is_result(&rig->plan->operands[i])) {
            continue;
        }
        status = allocate_poisoned(rig, station->size, &station->expected);
        if (status == TC_OK) {
            status =
                processor_copy(rig->processor, station->expected, station->live, station->size);
        }
    }
    return status;
}

tc_status rig_expect_files(const struct rig *rig, const struct assignments *files)
{
    tc_status status = TC_OK;
    for (size_t i = 0; status == TC_OK && i < rig->plan->operand_count; i++) {
        const struct operand *operand = &rig->plan->operands[i];
        const struct assignment *file = assignments_find(files, operand->param->name);
        struct station *station = &rig->stations[i];
        if (file && !station->expected) {
            status = allocate_poisoned(rig, station->size, &station->expected);
        }
        if (file && status == TC_OK) {
            status = fill_from_file(rig, &operand->shape, &file->file->array, station->expected);
        }
    }
    return status;
}
