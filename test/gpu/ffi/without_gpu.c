/* Takes the real exports as far as they go on the fake driver, which runs no device code. */
#include <string.h>

#include <tilecache/inspect.h>

#include "gpu/ffi/exports.h"
#include "lib/harness/launches.h"

static struct export_call *open_with_memory(const struct real_export *real)
{
    struct export_call *call = open_export(real);
    for (size_t i = 0; i < call->saved->nargs; i++) {
        struct case_tensor *tensor = call->saved->tensors[i];
        if (tensor) {
            tensor->tensor.data = scratch_memory(tensor->size);
        }
    }
    return call;
}

static void each_has_its_true_target(void **state)
{
    (void)state;
    static const char *const targets[EXPORT_COUNT] = {"sm_90a",           "sm_90a", "sm_90a",
                                                      "sm_90,compute_90", "sm_90",  "sm_90"};
    for (size_t i = 0; i < EXPORT_COUNT; i++) {
        const tc_entry *entry = open_export(&exports[i])->entry;
        assert_string_equal(tc_entry_describe(entry)->target, targets[i]);
        assert_ok(tc_check_load(entry));
    }
}

static void tvms_kernels_are_launched_with_either_host(void **state)
{
    (void)state;
    for (size_t i = 0; i < EXPORT_COUNT; i++) {
        if (!exports[i].is_from_tvm) {
            continue;
        }
        struct export_call *call = open_with_memory(&exports[i]);
        tc_kernel *kernel;
        assert_ok(tc_load(call->entry, 0, &kernel));
        for (int round = 0; round < 4; round++) {
            tc_stream stream = fake_stream(fake_primary_context(0));
            record_launches("ppi");
            name_address(call->saved->tensors[0]->tensor.data, "x");
            name_address(call->saved->tensors[1]->tensor.data, "y");
            assert_ok(tc_launch(kernel, call->args, call->saved->nargs, stream));
            assert_string_equal(recorded_launches(),
                                "affine_kernel [8, 1, 1] [128, 1, 1] 0 (x, y, 1000)");
            assert_ptr_equal(last_launch().stream, stream);
        }
    }
}

/* NVIDIA's runtimes take the fake driver for an old one, so this is where these exports must stop.
 */
static void the_others_fail_in_cuda_as_they_do_under_the_real_runtime(void **state)
{
    (void)state;
    for (size_t i = 0; i < EXPORT_COUNT; i++) {
        struct export_call *call = open_with_memory(&exports[i]);
        tc_kernel *kernel;
        load_directly(call, NULL);
        const char *message = call_directly(call);
        assert_non_null(message);
        assert_contains(message, strcmp(exports[i].name, "gemm") == 0 ? "Error Internal"
                                                                      : "is insufficient");
        if (strcmp(exports[i].name, "silu_and_mul") == 0) {
            assert_error(tc_load(call->entry, 0, &kernel), TC_ERROR_UNSUPPORTED, "CUDA error 35");
        } else if (!exports[i].is_from_tvm) {
            assert_ok(tc_load(call->entry, 0, &kernel));
            assert_error(tc_launch(kernel, call->args, call->saved->nargs, NULL), TC_ERROR_KERNEL,
                         message);
        }
    }
}

/* So the launches above have passed its checks, which come before any call of CUDA. */
static void attention_refuses_a_short_tuple(void **state)
{
    (void)state;
    struct export_call *call = open_with_memory(&exports[0]);
    const tc_entry_info *info = tc_entry_describe(call->entry);
    const char *tuple = strstr(info->launch, "(none, none)");
    assert_non_null(tuple);
    const tc_kernel_file file = {
        .path = info->binary_path,
        .signature = info->signature,
        .launch = format("%.*s(none), none, none)", (int)(tuple - info->launch), info->launch),
    };
    const char *path = scratch_path("cache");
    publish_file(path, "k", TC_WRITE_NEW, file);
    assert_error(tc_dispatch(open_cache(path), "k", call->args, call->saved->nargs, NULL),
                 TC_ERROR_ARGUMENT, "its host code refused the call", "aux_data");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_has_its_true_target),
        cmocka_unit_test(tvms_kernels_are_launched_with_either_host),
        cmocka_unit_test(the_others_fail_in_cuda_as_they_do_under_the_real_runtime),
        cmocka_unit_test(attention_refuses_a_short_tuple),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
