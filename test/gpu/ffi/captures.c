/* What ../cases.c leaves out for the real exports: a first launch that is captured, and sequences.
 */
#include <tilecache/sequence.h>

#include "gpu/ffi/export_memory.h"
#include "gpu/support/gpu.h"

/* CuTe DSL loads its kernel within that launch. So this test must come first. */
static void the_first_launch_can_be_captured(void **state)
{
    (void)state;
    require_gpu();
    cudaStream_t stream = new_stream();
    for (size_t i = 0; i < EXPORT_COUNT; i++) {
        struct export_call *call = open_export(&exports[i]);
        tc_kernel *kernel;
        reset_tensors(call);
        assert_ok(tc_load(call->entry, 0, &kernel));
        begin_capture(stream);
        assert_ok(tc_launch(kernel, call->args, call->saved->nargs, stream));
        replay(end_capture(stream, 1), stream);
        assert_results_are_right(call);
    }
}

static void a_sequence_follows_tensors_that_move(void **state)
{
    (void)state;
    require_gpu();
    cudaStream_t stream = new_stream();
    for (size_t i = 0; i < EXPORT_COUNT; i++) {
        tc_sequence *sequence;
        assert_ok(tc_new_sequence(open_export(&exports[i])->cache, &sequence));
        for (int round = 0; round < 3; round++) {
            struct export_call *call = open_export(&exports[i]);
            reset_tensors(call);
            assert_ok(
                tc_sequence_set(sequence, 0, exports[i].name, call->args, call->saved->nargs));
            assert_ok(tc_sequence_launch(sequence, stream));
            assert_results_are_right(call);
        }
        tc_free_sequence(sequence);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_first_launch_can_be_captured),
        cmocka_unit_test(a_sequence_follows_tensors_that_move),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
