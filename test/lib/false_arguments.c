/* Arguments that overlap, and ranks and counts that are garbage. */
#include <tilecache/operator.h>
#include <tilecache/sequence.h>

#include "lib/harness/harness.h"

static void *memory_at(struct call call, size_t offset)
{
    return (char *)memory_of(call, 0) + offset;
}

static void move_tensor(struct call call, size_t index, size_t offset)
{
    ((tc_tensor *)call.args[index].value.tensor)->data = memory_at(call, offset);
}

static void a_zeroed_output_overlaps_nothing(void **state)
{
    (void)state;
    const char *path = new_cache();
    add_probe(path, "k", ANY_TAG, "x: f32[m, 2] strides [s, 1], zeroed out y: f32[m]");
    tc_cache *cache = view(path);
    tc_sequence *sequence;
    assert_ok(tc_new_sequence(cache, &sequence));
    struct call call = call_of("f32[2, 2] strides [8, 1], f32[2]");
    *(float *)memory_at(call, 36) = 1;

    move_tensor(call, 1, 36);
    assert_refused(tc_dispatch(cache, "k", call.args, 2, NULL), TC_ERROR_ARGUMENT, "y overlaps x");
    assert_error(tc_sequence_set(sequence, 0, "k", call.args, 2), TC_ERROR_ARGUMENT,
                 "y overlaps x");
    assert_true(*(float *)memory_at(call, 36) == 1);

    /* The refusal is not remembered for the shapes. */
    move_tensor(call, 1, 44);
    assert_runs(tc_dispatch(cache, "k", call.args, 2, NULL), ANY_TAG);
    tc_free_sequence(sequence);
}

static void a_sequence_sees_a_tensor_grow_into_an_output(void **state)
{
    (void)state;
    const char *path = new_cache();
    add_probe(path, "k", ANY_TAG, "x: f32*, zeroed out y: f32[2]");
    tc_sequence *sequence;
    assert_ok(tc_new_sequence(view(path), &sequence));
    struct call call = call_of("f32[16], f32[2]");
    tc_tensor *x = (tc_tensor *)call.args[0].value.tensor;
    const int64_t *whole = x->shape;
    move_tensor(call, 1, 32);

    x->shape = (const int64_t[]){8};
    assert_ok(tc_sequence_set(sequence, 0, "k", call.args, 2));
    x->shape = whole;
    assert_error(tc_sequence_set(sequence, 0, "k", call.args, 2), TC_ERROR_ARGUMENT,
                 "y overlaps x");
    tc_free_sequence(sequence);
}

static void the_part_of_a_workspace_in_use_overlaps_nothing(void **state)
{
    (void)state;
    tc_kernel *kernel = host_kernel("workspace a: u8[8], p: f32*, workspace b: f32[4]");
    struct call call = call_of("pointer, workspace 2048");
    char *workspace = call.args[1].value.pointer;
    call.args[0] = tc_arg_pointer(workspace + 256 + 12);
    assert_refused(tc_launch(kernel, call.args, 2, NULL), TC_ERROR_ARGUMENT,
                   "workspace overlaps p");
    call.args[0] = tc_arg_pointer(workspace + 256 + 16);
    assert_runs(tc_launch(kernel, call.args, 2, NULL), ANY_TAG);
}

static void other_tensors_may_overlap(void **state)
{
    (void)state;
    struct call call = call_of("f32[4], f32[4]");
    move_tensor(call, 1, 0);
    assert_runs(tc_launch(host_kernel("x: f32[n], out y: f32[n]"), call.args, 2, NULL), ANY_TAG);
}

static void assert_every_call_refuses(tc_cache *cache, const tc_arg *args, size_t count)
{
    const tc_entry *entry = only_entry(cache, "k");
    const tc_entry *found;
    const tc_call call = {"k", args, count};
    tc_sequence *sequence;
    tc_shape shape;
    tc_plan plan;
    size_t bytes;
    assert_ok(tc_new_sequence(cache, &sequence));
    const tc_status statuses[] = {
        tc_lookup(cache, "k", args, count, &found),
        tc_dispatch(cache, "k", args, count, NULL),
        tc_launch(load(entry, 0), args, count, NULL),
        tc_preload(cache, &call, 1, TC_NO_GPU),
        tc_output_shape(entry, args, count, 0, &shape),
        tc_workspace_size(entry, args, count, &bytes),
        tc_max_workspace_size(cache, "k", args, count, &bytes),
        tc_sequence_set(sequence, 0, "k", args, count),
        tc_operator_plan(cache, "k", args, count, &plan),
        tc_operator_run(cache, "k", args, count, NULL, 0, tc_arg_workspace(NULL, 0), NULL),
    };
    for (size_t i = 0; i < COUNT_OF(statuses); i++) {
        assert_int_equal(statuses[i], TC_ERROR_ARGUMENT);
    }
    assert_int_not_equal(tc_lookup(cache, "absent", args, count, &found), TC_OK);
    tc_free_sequence(sequence);
}

static void garbage_in_a_rank_or_a_count_is_refused(void **state)
{
    (void)state;
    static const char *const signatures[] = {"inout x: f32[n]",
                                             "inout x: f32*, workspace w: u8[1]"};
    static const int32_t ranks[] = {-1, INT32_MIN, 65, 1 << 20, INT32_MAX};
    static const size_t counts[] = {258, 1 << 20, (size_t)1 << 40, SIZE_MAX};
    for (size_t i = 0; i < COUNT_OF(signatures); i++) {
        const char *path = new_cache();
        add_probe(path, "k", ANY_TAG, signatures[i]);
        tc_cache *cache = view_with(path, TC_OPEN_RECORD_SHAPES, NULL, NULL);
        struct call call = call_of("f32[4] strides [1]");
        for (size_t j = 0; j < COUNT_OF(counts); j++) {
            assert_every_call_refuses(cache, call.args, counts[j]);
        }
        for (size_t j = 0; j < COUNT_OF(ranks); j++) {
            ((tc_tensor *)call.args[0].value.tensor)->ndim = ranks[j];
            assert_every_call_refuses(cache, call.args, 1);
        }
    }
}

static void garbage_in_the_length_of_another_array_is_refused(void **state)
{
    (void)state;
    const char *path = new_cache();
    add_probe(path, "k", ANY_TAG, "out y: f32[4], x: f32[n]");
    tc_cache *cache = view_with(path, 0, "host", NULL);
    const tc_entry *entry = only_entry(cache, "k");
    const tc_symbol_value given = {"n", 4};
    struct call call = call_of("f32[4]");
    tc_shape shapes[2];
    int64_t value;
    uint64_t gaps;
    tc_sweep sweep = TC_SWEEP_INIT;
    sweep.signature = "y: f32[4], x: f32[n]";
    sweep.given = &given;
    sweep.step = 1;
    for (size_t count = (size_t)1 << 32; count != 0; count <<= 16) {
        assert_status(tc_preload(cache, &(tc_call){.name = "k"}, count, 0), TC_ERROR_ARGUMENT);
        assert_status(tc_write_bundle(scratch_path("b"), &entry, count, NULL, NULL),
                      TC_ERROR_ARGUMENT);
        assert_status(tc_entry_solve(entry, NULL, &given, count, shapes, &value),
                      TC_ERROR_ARGUMENT);
        assert_status(tc_operator_run(cache, "k", call.args, 1, call.args[0].value.tensor, count,
                                      tc_arg_workspace(NULL, 0), NULL),
                      TC_ERROR_ARGUMENT);
        sweep.ngiven = count;
        sweep.count = 1;
        assert_status(tc_find_gaps(cache, "k", &sweep, &gaps), TC_ERROR_ARGUMENT);
        sweep.ngiven = 1;
        sweep.count = count;
        assert_status(tc_find_gaps(cache, "k", &sweep, &gaps), TC_ERROR_ARGUMENT);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_zeroed_output_overlaps_nothing),
        cmocka_unit_test(a_sequence_sees_a_tensor_grow_into_an_output),
        cmocka_unit_test(the_part_of_a_workspace_in_use_overlaps_nothing),
        cmocka_unit_test(other_tensors_may_overlap),
        cmocka_unit_test(garbage_in_a_rank_or_a_count_is_refused),
        cmocka_unit_test(garbage_in_the_length_of_another_array_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
