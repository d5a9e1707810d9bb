#include "storage.h"

#include "../cli/memory.h"
#include "../data/random.h"
#include "../data/tensor_view.h"

static tc_status allocate_workspace(const struct processor *processor, const struct call *call,
                                    struct buffer *buffer)
{
    const struct plan *plan = &call->plan;
    size_t size = 0;
    tc_status status = tc_workspace_size(call->entry, plan->args, plan->arg_count, &size);
    if (status == TC_OK) {
        status = buffer_allocate(processor, size, buffer);
    }
    if (status != TC_OK) {
        return fail_within(status, "the workspace");
    }
    plan->args[plan->arg_count - 1] = tc_arg_workspace(buffer->memory, size);
    return TC_OK;
}

tc_status storage_allocate(const struct processor *processor, const struct call *call,
                           struct storage *storage)
{
    const struct plan *plan = &call->plan;
    storage->count = plan->operand_count + 1;
    storage->buffers = allocate(storage->count, sizeof *storage->buffers);
    for (size_t i = 0; i < plan->operand_count; i++) {
        struct operand *operand = &plan->operands[i];
        if (!operand_has_memory(operand)) {
            continue;
        }
        tc_status status = buffer_allocate(processor, operand->shape.bytes, &storage->buffers[i]);
        if (status != TC_OK) {
            return fail_within(status, "%s", operand->param->name);
        }
        operand->tensor.data = storage->buffers[i].memory;
    }
    return allocate_workspace(processor, call, &storage->buffers[plan->operand_count]);
}

void storage_free(struct storage *storage)
{
    for (size_t i = 0; i < storage->count; i++) {
        buffer_free(&storage->buffers[i]);
    }
}

tc_status storage_fill(const struct storage *storage, const struct plan *plan, uint64_t seed)
{
    for (size_t i = 0; i < plan->operand_count; i++) {
        const struct operand *operand = &plan->operands[i];
        const struct buffer *buffer = &storage->buffers[i];
        tc_status status = TC_OK;
        if (operand->origin == ORIGIN_RANDOM) {
            random_fill(buffer->host, buffer->size, operand->shape.dtype, seed, i);
        } else if (operand->origin == ORIGIN_FILE) {
            status = tensor_fill(&operand->shape, buffer->host, &operand->assignment->file->array);
        }
        if (status == TC_OK) {
            status = buffer_upload(buffer);
        }
        if (status != TC_OK) {
            return fail_within(status, "%s", operand->param->name);
        }
    }
    return TC_OK;
}
