/* Which changes to a sequence are patched, and which build its graph again. */
#include "lib/harness/harness.h"
#include "lib/harness/steps.h"

enum { LENGTH = 4, MIDDLE = 2 };

static const char *const abis[] = {"cubin", "ffi", "call"};

/* Its graph has been built. */
static struct steps *open_with_middle(struct step middle)
{
    struct steps *steps = open_steps();
    for (size_t i = 0; i < LENGTH; i++) {
        set(steps, i, i == MIDDLE ? middle : STEP("cubin", .n = 8, .buffer = i));
    }
    assert_rebuilt(steps);
    return steps;
}

static struct cost cost_of_change_at(size_t index, struct step middle, struct step change)
{
    struct steps *steps = open_with_middle(middle);
    set(steps, index, change);
    struct cost cost = replay(steps);
    assert_int_equal(replay(steps).patches, 0);
    close_steps(steps);
    return cost;
}

static struct cost cost_of_change(struct step before, struct step after)
{
    return cost_of_change_at(MIDDLE, before, after);
}

#define assert_patches(count, before, after)                                                       \
    assert_patches_only(cost_of_change(before, after), count)
#define assert_builds(before, after) assert_int_equal(cost_of_change(before, after).builds, 1)

static void assert_patches_only(struct cost cost, long count)
{
    assert_int_equal(cost.builds + cost.updates, 0);
    assert_int_equal(cost.patches, count);
}

static void the_same_steps_again_cost_nothing(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT_OF(abis); i++) {
        struct steps *steps = open_with_middle(STEP(abis[i], .n = 8));
        truncate_steps(steps, 0);
        for (size_t j = 0; j < LENGTH; j++) {
            set(steps, j, steps->items[j]);
        }
        struct cost cost = replay(steps);
        assert_patches_only(cost, 0);
        assert_int_equal(cost.captures, 0);
        close_steps(steps);
    }
}

static void a_pointer_a_scalar_or_a_shape_takes_one_patch(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT_OF(abis); i++) {
        const struct step before = STEP(abis[i], .n = 8);
        assert_patches(1, before, STEP(abis[i], .n = 8, .buffer = 1));
        assert_patches(1, before, STEP(abis[i], .n = 8, .a = 64));
        assert_patches(1, before, STEP(abis[i], .n = 9));
    }
    assert_int_equal(cost_of_change(STEP("cubin", .n = 8), STEP("ffi", .n = 9)).captures, 0);
}

static void another_variant_or_kernel_takes_one_patch(void **state)
{
    (void)state;
    assert_patches(1, STEP("sized", .n = 64), STEP("sized", .n = 65));
    assert_patches(1, STEP("sized call", .n = 65), STEP("sized call", .n = 64));
    for (size_t from = 0; from < COUNT_OF(abis); from++) {
        for (size_t to = 0; to < COUNT_OF(abis); to++) {
            assert_patches(1, STEP(abis[from], .n = 8), STEP(abis[to], .n = 9));
        }
    }
}

static void a_step_of_several_nodes_has_each_patched(void **state)
{
    (void)state;
    assert_patches(2, STEP("pair", .n = 8, .a = 1), STEP("pair", .n = 9, .a = 2));
    assert_patches(2, STEP("sized call", .n = 8, .a = CALL_TWICE),
                   STEP("sized call", .n = 99, .a = CALL_TWICE));
    assert_patches(2, STEP("zeroed", .n = 8), STEP("zeroed", .n = 8, .buffer = 1));
    assert_patches(2, STEP("zeroed", .n = 8), STEP("zeroed call", .n = 4));
}

static void a_program_is_patched_from_its_arguments_unless_a_part_launches_for_itself(void **state)
{
    (void)state;
    struct cost cost =
        cost_of_change(STEP("program", .n = 8), STEP("program", .n = 9, .buffer = 1));
    assert_patches_only(cost, 3);
    assert_int_equal(cost.captures, 0);

    cost = cost_of_change(STEP("program with call", .n = 8), STEP("program with call", .n = 9));
    assert_patches_only(cost, 3);
    assert_int_equal(cost.captures, 1);
}

static void a_patch_that_the_driver_refuses_is_built(void **state)
{
    (void)state;
    assert_builds(STEP("zeroed", .n = 8), STEP("zeroed", .n = 9));
}

static void other_nodes_are_built(void **state)
{
    (void)state;
    const struct step kinds[] = {
        STEP("cubin", .n = 0),        STEP("pair", .n = 8, .a = 0),
        STEP("pair", .n = 8, .a = 1), STEP("zeroed", .n = 8),
        STEP("cluster", .n = 8),      STEP("cooperative", .n = 8),
        STEP("built in", .n = 8),     STEP("zeroed call", .n = 8, .a = CALL_TWICE),
    };
    for (size_t from = 0; from < COUNT_OF(kinds); from++) {
        for (size_t to = 0; to < COUNT_OF(kinds); to++) {
            assert_int_equal(cost_of_change(kinds[from], kinds[to]).builds, from != to);
        }
    }
    assert_builds(STEP("call", .n = 8), STEP("call", .n = 8, .a = CALL_CLUSTER));
    assert_builds(STEP("call", .n = 8, .a = CALL_COOPERATES), STEP("call", .n = 8));
    assert_patches(0, STEP("cubin", .n = 0), STEP("call", .n = 0, .buffer = 1));
}

static void special_launches_are_patched_while_their_kind_stays(void **state)
{
    (void)state;
    assert_patches(1, STEP("cluster", .n = 8), STEP("cluster", .n = 10));
    assert_patches(1, STEP("built in", .n = 8), STEP("built in", .n = 10));
    assert_patches(1, STEP("waiting", .n = 8), STEP("waiting", .n = 10));
    assert_patches(1, STEP("cooperative", .n = 8), STEP("cooperative", .n = 8, .buffer = 1));
    assert_builds(STEP("cooperative", .n = 8), STEP("cooperative", .n = 10));
}

static void a_kernel_that_does_not_wait_never_starts_early(void **state)
{
    (void)state;
    const struct step waiters[] = {STEP("waiting", .n = 8), STEP("call", .n = 8, .a = CALL_WAITS)};
    for (size_t i = 0; i < COUNT_OF(waiters); i++) {
        for (size_t j = 0; j < COUNT_OF(abis); j++) {
            assert_builds(waiters[i], STEP(abis[j], .n = 8));
            assert_patches(1, STEP(abis[j], .n = 8), waiters[i]);
        }
        assert_patches(1, waiters[i], waiters[1 - i]);
    }
}

/* TileLang's call() allows every kernel to start early, so this is the usual case. */
static void a_call_that_starts_early_is_captured_with_just_the_one_ahead(void **state)
{
    (void)state;
    struct steps *steps = open_steps();
    for (size_t i = 0; i < MAX_STEPS; i++) {
        set(steps, i, STEP("call", .n = i == 8 ? 0 : 8, .a = CALL_WAITS));
    }
    assert_rebuilt(steps);
    set(steps, 9, STEP("call", .n = 9, .a = CALL_WAITS));
    long patches_before = fake_calls("cuGraphExecKernelNodeSetParams");
    probe.calls = 0;
    assert_ok(launch_steps(steps));
    assert_int_equal(probe.calls, 2);
    assert_int_equal(fake_calls("cuGraphExecKernelNodeSetParams") - patches_before, 1);
    assert_patches_only(replay(steps), 0);
    close_steps(steps);
}

static void another_length_is_built(void **state)
{
    (void)state;
    struct steps *steps = open_steps();
    assert_patched(steps);
    for (size_t i = 0; i < MAX_STEPS; i++) {
        set(steps, i, STEP(abis[i % COUNT_OF(abis)], .n = 1 + (int64_t)i));
        assert_rebuilt(steps);
    }
    truncate_steps(steps, 3);
    assert_rebuilt(steps);
    assert_contains(steps->log, "length 3");

    truncate_steps(steps, 1);
    set(steps, 1, STEP("cubin", .n = 7));
    set(steps, 2, steps->items[2]);
    assert_patches_only(replay(steps), 1);
    set(steps, 1, STEP("zeroed", .n = 7));
    assert_rebuilt(steps);
    assert_contains(steps->log, "step 1 ('zeroed')");
    close_steps(steps);
}

static void set_all_calls(struct steps *steps, int64_t n, int64_t a)
{
    for (size_t i = 0; i < LENGTH; i++) {
        set(steps, i, STEP("sized call", .n = n, .a = a, .buffer = i));
    }
}

static void many_changed_calls_are_patched_at_once(void **state)
{
    (void)state;
    struct steps *steps = open_with_middle(STEP("call", .n = 8));
    set_all_calls(steps, 100, 0);
    struct cost cost = replay(steps);
    assert_int_equal(cost.updates, 1);
    assert_int_equal(cost.builds + cost.patches, 0);
    set(steps, MIDDLE, STEP("cubin", .n = 3));
    assert_patches_only(replay(steps), 1);

    /* Once the driver has changed a node's cluster, that node is not patched alone. */
    set_all_calls(steps, 8, CALL_CLUSTER);
    assert_patched(steps);
    set(steps, MIDDLE, STEP("cluster", .n = 4));
    assert_rebuilt(steps);
    close_steps(steps);
}

static void as_many_nodes_shared_out_anew_are_built(void **state)
{
    (void)state;
    struct steps *steps = open_with_middle(STEP("call", .n = 8, .a = CALL_TWICE));
    set_all_calls(steps, 8, 0);
    set(steps, 0, STEP("call", .n = 8, .a = CALL_TWICE));
    assert_rebuilt(steps);
    close_steps(steps);
}

static void nodes_listed_out_of_order_are_never_mixed_up(void **state)
{
    (void)state;
    const struct step changes[] = {STEP("cubin", .n = 0), STEP("call", .n = 5),
                                   STEP("pair", .n = 5, .a = 2)};
    for (size_t position = 1; position <= LENGTH; position++) {
        fake_swap_listed_nodes(position);
        for (size_t index = 0; index < LENGTH; index++) {
            for (size_t i = 0; i < COUNT_OF(changes); i++) {
                cost_of_change_at(index, STEP("pair", .n = 8, .a = 1), changes[i]);
            }
        }
    }
    fake_swap_listed_nodes(0);
}

static struct step random_change(struct step step)
{
    static const char *const names[] = {
        "cubin", "ffi",     "call",    "sized",    "sized call",  "zeroed",
        "pair",  "waiting", "cluster", "built in", "cooperative", "zeroed call",
    };
    if (!step.name || one_in(6)) {
        step.name = names[random_below(COUNT_OF(names))];
    }
    if (step.n == 0 || one_in(3)) {
        step.n = one_in(12) ? 0 : 2 * (int64_t)random_below(BUFFER_LENGTH / 2);
    }
    if (one_in(4)) {
        step.a = one_in(2) ? 0 : (int64_t)random_below(CALL_SYNCS);
    }
    step.buffer = random_below(BUFFER_COUNT);
    return step;
}

static void random_edits_do_what_dispatching_does(void **state)
{
    (void)state;
    enum { ROUNDS = 10000, LONGEST = 6 };
    struct steps *steps = open_steps();
    struct cost total = {0};
    random_seed(5);
    for (int round = 0; round < ROUNDS; round++) {
        if (one_in(10)) {
            truncate_steps(steps, random_below(steps->length + 1));
        }
        for (size_t edits = random_below(4); edits > 0; edits--) {
            size_t index = random_below(steps->length < LONGEST ? steps->length + 1 : LONGEST);
            set(steps, index, random_change(steps->items[index]));
        }
        for (size_t i = one_in(4) ? 0 : steps->length; i < steps->length; i++) {
            struct step moved = steps->items[i];
            moved.buffer = random_below(BUFFER_COUNT);
            set(steps, i, moved);
        }
        struct cost cost = replay(steps);
        total.builds += cost.builds;
        total.patches += cost.patches;
        total.updates += cost.updates;
    }
    assert_in_range(total.builds, ROUNDS / 10, ROUNDS * 2 / 3);
    assert_true(total.patches > ROUNDS / 4 && total.updates > ROUNDS / 100);
    close_steps(steps);
}

static void an_export_that_launches_for_itself_is_captured(void **state)
{
    (void)state;
    struct cost cost = cost_of_change(STEP("export", .n = 8), STEP("export", .n = 9, .buffer = 1));
    assert_patches_only(cost, 1);
    assert_int_equal(cost.captures, 1);

    cost = cost_of_change(STEP("program with export", .n = 8), STEP("program with export", .n = 9));
    assert_patches_only(cost, 3);
    assert_int_equal(cost.captures, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_same_steps_again_cost_nothing),
        cmocka_unit_test(a_pointer_a_scalar_or_a_shape_takes_one_patch),
        cmocka_unit_test(another_variant_or_kernel_takes_one_patch),
        cmocka_unit_test(a_step_of_several_nodes_has_each_patched),
        cmocka_unit_test(a_program_is_patched_from_its_arguments_unless_a_part_launches_for_itself),
        cmocka_unit_test(a_patch_that_the_driver_refuses_is_built),
        cmocka_unit_test(other_nodes_are_built),
        cmocka_unit_test(special_launches_are_patched_while_their_kind_stays),
        cmocka_unit_test(a_kernel_that_does_not_wait_never_starts_early),
        cmocka_unit_test(a_call_that_starts_early_is_captured_with_just_the_one_ahead),
        cmocka_unit_test(another_length_is_built),
        cmocka_unit_test(many_changed_calls_are_patched_at_once),
        cmocka_unit_test(as_many_nodes_shared_out_anew_are_built),
        cmocka_unit_test(nodes_listed_out_of_order_are_never_mixed_up),
        cmocka_unit_test(random_edits_do_what_dispatching_does),
        cmocka_unit_test(an_export_that_launches_for_itself_is_captured),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
