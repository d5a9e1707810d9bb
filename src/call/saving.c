#include "saving.h"

#include "../cache/params.h"
#include "../cli/memory.h"
#include "../data/tensor_view.h"

static tc_status check_distinct(const struct saving *saving, size_t index)
{
    for (size_t i = 0; i < index; i++) {
        if (same_text(saving->files[i].path, saving->files[index].path)) {
            return fail(TC_ERROR_ARGUMENT, "another tensor goes to %s too; give each its own file",
                        saving->files[i].path);
        }
    }
    return TC_OK;
}

tc_status saving_plan(const struct assignments *outputs, const struct plan *plan,
                      const struct storage *storage, struct saving *saving)
{
    *saving = (struct saving){
        .arrays = allocate(outputs->count, sizeof *saving->arrays),
        .files = allocate(outputs->count, sizeof *saving->files),
        .count = outputs->count,
    };
    for (size_t i = 0; i < outputs->count; i++) {
        const struct assignment *output = &outputs->items[i];
        size_t index;
        find_param(plan->entry, output->name, &index);
        tc_status status = tensor_as_array(&plan->operands[index].shape,
                                           storage->buffers[index].host, &saving->arrays[i]);
        if (status == TC_OK) {
            status = output_file_plan(output->value, &saving->files[i]);
        }
        if (status == TC_OK) {
            status = check_distinct(saving, i);
        }
        if (status != TC_OK) {
            return fail_within(status, "%s", output->name);
        }
    }
    return TC_OK;
}

static tc_status stage(const struct array *array, struct output_file *file)
{
    struct npy_file encoded = {0};
    tc_status status = npy_encode(array, &encoded);
    if (status == TC_OK) {
        status = output_file_stage(file, encoded.bytes.data, encoded.bytes.size);
    }
    npy_free(&encoded);
    return status;
}

tc_status saving_write(const struct saving *saving)
{
    tc_status status = TC_OK;
    for (size_t i = 0; status == TC_OK && i < saving->count; i++) {
        status = stage(&saving->arrays[i], &saving->files[i]);
    }
    for (size_t i = 0; status == TC_OK && i < saving->count; i++) {
        status = output_file_commit(&saving->files[i]);
    }
    for (size_t i = 0; i < saving->count; i++) {
        output_file_discard(&saving->files[i]);
    }
    return status;
}
