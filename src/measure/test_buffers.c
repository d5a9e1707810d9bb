#include "test_buffers.h"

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

static tc_status allocate_poisoned(const struct test_buffers *buffers, size_t size, char **memory)
{
    void *start = NULL;
    TRY(processor_allocate(buffers->processor, guarded_size(size), &start));
    *memory = (char *)start + GUARD_SIZE;
    return processor_set(buffers->processor, start, POISON, guarded_size(size));
}

static tc_status allocate_on_host(size_t size, void **memory)
{
    *memory = calloc(1, size + 1);
    return *memory ? TC_OK : fail(TC_ERROR_NO_MEMORY, "cannot allocate %zu bytes", size);
}

tc_status test_buffers_fetch(const struct test_buffers *buffers, const void *memory, size_t size,
                             void **copy)
{
    TRY(allocate_on_host(size, copy));
    return processor_download(buffers->processor, *copy, memory, size);
}

static tc_status fill_from_file(const struct test_buffers *buffers, const tc_shape *shape,
                                const struct array *array, char *memory)
{
    void *staged = NULL;
    tc_status status = allocate_on_host(shape->bytes, &staged);
    if (status == TC_OK) {
        status = tensor_fill(shape, staged, array);
    }
    if (status == TC_OK) {
        status = processor_upload(buffers->processor, memory, staged, shape->bytes);
    }
    free(staged);
    return status;
}

static tc_status fill_at_random(const struct test_buffers *buffers, size_t index, uint64_t seed,
                                char *memory)
{
    const tc_shape *shape = &buffers->plan->operands[index].shape;
    size_t period = RANDOM_PERIOD * sizeof(uint64_t);
    size_t filled = shape->bytes < period ? shape->bytes : period;
    void *staged = NULL;
    tc_status status = allocate_on_host(filled, &staged);
    if (status == TC_OK) {
        random_fill(staged, filled, shape->dtype, seed, index);
        status = processor_upload(buffers->processor, memory, staged, filled);
    }
    free(staged);
    for (; status == TC_OK && filled < shape->bytes; filled *= 2) {
        size_t left = shape->bytes - filled;
        status = processor_copy(buffers->processor, memory + filled, memory,
                                left < filled ? left : filled);
    }
    return status;
}

static bool starts_as_poison(const struct test_buffers *buffers, size_t index)
{
    return index == buffers->plan->operand_count ||
           buffers->plan->operands[index].param->role == TC_ROLE_OUT;
}

tc_status test_buffers_fetch_initial(const struct test_buffers *buffers, size_t index, void **copy)
{
    const struct guarded_buffer *buffer = &buffers->items[index];
    if (!starts_as_poison(buffers, index)) {
        return test_buffers_fetch(buffers, buffer->initial, buffer->size, copy);
    }
    TRY(allocate_on_host(buffer->size, copy));
    memset(*copy, POISON, buffer->size);
    return TC_OK;
}

static tc_status fill(const struct test_buffers *buffers, size_t index, uint64_t seed)
{
    const struct operand *operand = &buffers->plan->operands[index];
    char *memory = buffers->items[index].initial;
    if (operand->origin == ORIGIN_FILE) {
        return fill_from_file(buffers, &operand->shape, &operand->assignment->file->array, memory);
    }
    if (operand->origin == ORIGIN_RANDOM) {
        return fill_at_random(buffers, index, seed, memory);
    }
    return processor_set(buffers->processor, memory, 0, operand->shape.bytes);
}

static tc_status set_up_buffer(const struct test_buffers *buffers, size_t index, size_t size,
                               uint64_t seed)
{
    struct guarded_buffer *buffer = &buffers->items[index];
    buffer->size = size;
    TRY(allocate_poisoned(buffers, size, &buffer->live));
    /* For an output, only the guards are ever compared with this. */
    bool is_poison = starts_as_poison(buffers, index);
    tc_status status = allocate_poisoned(buffers, is_poison ? 0 : size, &buffer->initial);
    return status == TC_OK && !is_poison ? fill(buffers, index, seed) : status;
}

tc_status test_buffers_set_up(const struct processor *processor, struct problem *problem,
                              size_t workspace, uint64_t seed, struct test_buffers *buffers)
{
    struct plan *plan = &problem->plan;
    size_t last = plan->operand_count;
    *buffers = (struct test_buffers){processor, plan, allocate(last + 1, sizeof *buffers->items),
                                     .count = last + 1};
    for (size_t i = 0; i < last; i++) {
        struct operand *operand = &plan->operands[i];
        if (!operand_has_memory(operand)) {
            continue;
        }
        tc_status status = set_up_buffer(buffers, i, operand->shape.bytes, seed);
        if (status != TC_OK) {
            return fail_within(status, "%s", operand->param->name);
        }
        operand->tensor.data = buffers->items[i].live;
    }
    tc_status status = set_up_buffer(buffers, last, workspace, seed);
    plan->args[plan->arg_count - 1] = tc_arg_workspace(buffers->items[last].live, workspace);
    return status == TC_OK ? TC_OK : fail_within(status, "the workspace");
}

void test_buffers_free(struct test_buffers *buffers)
{
    for (size_t i = 0; i < buffers->count; i++) {
        char *const memories[] = {buffers->items[i].live, buffers->items[i].initial,
                                  buffers->items[i].expected};
        for (size_t j = 0; j < COUNT_OF(memories); j++) {
            processor_free(buffers->processor, memories[j] ? memories[j] - GUARD_SIZE : NULL);
        }
    }
    *buffers = (struct test_buffers){0};
}

tc_status test_buffers_reset(const struct test_buffers *buffers, enum reset reset)
{
    size_t margin = reset == RESET_EVERYTHING ? GUARD_SIZE : 0;
    for (size_t i = 0; i < buffers->count; i++) {
        const struct guarded_buffer *buffer = &buffers->items[i];
        size_t size = buffer->size + 2 * margin;
        if (!buffer->live) {
            continue;
        }
        if (starts_as_poison(buffers, i)) {
            TRY(processor_set(buffers->processor, buffer->live - margin, POISON, size));
        } else if (reset == RESET_EVERYTHING || operand_is_result(&buffers->plan->operands[i])) {
            TRY(processor_copy(buffers->processor, buffer->live - margin, buffer->initial - margin,
                               size));
        }
    }
    return TC_OK;
}

tc_status test_buffers_expect_current(const struct test_buffers *buffers)
{
    for (size_t i = 0; i < buffers->plan->operand_count; i++) {
        struct guarded_buffer *buffer = &buffers->items[i];
        if (!operand_is_result(&buffers->plan->operands[i])) {
            continue;
        }
        TRY(allocate_poisoned(buffers, buffer->size, &buffer->expected));
        TRY(processor_copy(buffers->processor, buffer->expected, buffer->live, buffer->size));
    }
    return TC_OK;
}

tc_status test_buffers_expect_files(const struct test_buffers *buffers,
                                    const struct assignments *files)
{
    tc_status status = TC_OK;
    for (size_t i = 0; status == TC_OK && i < buffers->plan->operand_count; i++) {
        const struct operand *operand = &buffers->plan->operands[i];
        const struct assignment *file = assignments_find(files, operand->param->name);
        struct guarded_buffer *buffer = &buffers->items[i];
        if (file && !buffer->expected) {
            status = allocate_poisoned(buffers, buffer->size, &buffer->expected);
        }
        if (file && status == TC_OK) {
            status = fill_from_file(buffers, &operand->shape, &file->file->array, buffer->expected);
        }
    }
    return status;
}
