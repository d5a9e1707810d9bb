/* Real HIP binaries on the fake runtime: read in place, loaded and launched. */
#include <dlfcn.h>

#include "hip/fake_runtime/fake_hip.h"
#include "hip/support/fixtures.h"
#include "robustness/faults/operations/attempts.h"
#include "robustness/faults/operations/operations.h"

static struct subject {
    const char *path;
    const char *name;
    const char *args;
} subject;

/* The real runtime brings libstdc++ with it. glibc cannot load that once memory has run out. */
static void prepare_library(void)
{
    assert_non_null(dlopen("libstdc++.so.6", RTLD_NOW));
    subject = (struct subject){hip_fixture("tilelang-cython"), "matmul", MATMUL_ARGS};
}

static void prepare_embedded_module(void)
{
    subject = (struct subject){hip_fixture("tilelang-tvm_ffi"), "matmul", MATMUL_ARGS};
}

static void prepare_code_object(void)
{
    subject = (struct subject){hip_fixture("triton-3.9.0"), "row_sums", ROW_SUMS_ARGS};
}

static void prepare_stored(void)
{
    import_hip_entry(workplace, "sums", "triton-3.9.0", "row_sums", NULL);
    subject = (struct subject){workplace, "sums", ROW_SUMS_ARGS};
}

static void dispatch_on_stream(void)
{
    fake_hip_add_devices();
    struct call call = hip_call(subject.args, FAKE_HIP_GFX942);
    tc_cache *cache = attempt_open(subject.path, 0);
    attempt(
        tc_dispatch(cache, subject.name, call.args, call.count, fake_hip_stream(FAKE_HIP_GFX942)));
    const char *work = fake_hip_take_work();
    assert_contains(work, "device 1, own stream");
    assert_as_rehearsed(work);
    tc_close_cache(cache);
}

const struct operation hip_operations[] = {
    {"a HIP library", prepare_library, .run = dispatch_on_stream},
    {"an embedded HIP module", prepare_embedded_module, .run = dispatch_on_stream},
    {"a code object", prepare_code_object, .run = dispatch_on_stream},
    {"a stored code object", prepare_stored, .run = dispatch_on_stream},
    {0},
};
