#include "hip/support/fixtures.h"

#include <string.h>

#include "base/elf.h"

/* A copy, since a checkout may be writable by anyone, and so not trusted. */
const char *hip_fixture(const char *producer)
{
    if (strcmp(elf_own_cpu(), "x86_64") != 0) {
        skip_because("the saved HIP libraries are for x86-64");
    }
    const char *copy = scratch_path("cache");
    shell_output(
        format("cp -R --no-preserve=mode 'test/fixtures/hip/%s/cache' '%s'", producer, copy));
    return copy;
}

const char *hip_binary(const char *producer, const char *kernel)
{
    return tc_entry_describe(only_entry(view(hip_fixture(producer)), kernel))->binary_path;
}

void import_hip_entry(const char *path, const char *name, const char *producer, const char *kernel,
                      const tc_refinement *refinement)
{
    const tc_entry *entry = only_entry(view(hip_fixture(producer)), kernel);
    publish_entry(path, name, TC_WRITE_APPEND, entry, refinement);
}

struct call hip_call(const char *text, int device)
{
    struct call call = call_of(text);
    for (size_t i = 0; i < call.count; i++) {
        tc_arg *arg = &call.args[i];
        void *address = (void *)((i + 1) << 40);
        if (arg->kind == TC_ARG_POINTER) {
            arg->value.pointer = address;
        } else if (arg->kind == TC_ARG_TENSOR) {
            tc_tensor *tensor = (tc_tensor *)arg->value.tensor;
            *tensor = tc_rocm_tensor(address, device, tensor->dtype, tensor->ndim, tensor->shape);
        }
    }
    return call;
}

tc_status hip_dispatch(tc_cache *cache, const char *name, const char *args, int device,
                       tc_stream stream)
{
    struct call call = hip_call(args, device);
    return tc_dispatch(cache, name, call.args, call.count, stream);
}
