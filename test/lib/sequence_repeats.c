/* A step that is set the same again skips its checks, so every difference has to be noticed. */
#include <string.h>

#include <tilecache/sequence.h>

#include "lib/harness/harness.h"

#define SIGNATURE "x: f32[m, n] strides [s, 1], a: i32, b: f64, p: f32*, workspace w: u8[64]"

enum { X, A, B, P, WORKSPACE };

struct subject {
    tc_cache *cache;
    tc_sequence *sequence;
    char name[2];
    struct call call;
    tc_tensor *x;
    int64_t shape[2];
    int64_t strides[2];
};

static tc_status set_step(const struct subject *subject, size_t index)
{
    return tc_sequence_set(subject->sequence, index, subject->name, subject->call.args,
                           subject->call.count);
}

/* The second time keeps the call, and the third compares with it. */
static void set_repeatedly(const struct subject *subject, size_t index)
{
    for (int turn = 0; turn < 3; turn++) {
        assert_ok(set_step(subject, index));
    }
}

static void start(struct subject *subject, const char *path, const char *arguments)
{
    *subject = (struct subject){view(path), .name = "k", .call = call_of(arguments)};
    assert_ok(tc_new_sequence(subject->cache, &subject->sequence));
}

/* Each is made in place, so that no address gives it away. False if there are no more. */
static bool make_change(struct subject *subject, int number)
{
    tc_arg *args = subject->call.args;
    tc_tensor *x = subject->x;
    switch (number) {
    case 0:
        x->data = (float *)x->data + 4;
        break;
    case 1:
        x->byte_offset = 16;
        break;
    case 2:
        x->dtype = TC_I32;
        break;
    case 3:
        x->ndim = 1;
        break;
    case 4:
        x->device = (tc_device){TC_DEVICE_CUDA, 0};
        break;
    case 5:
        x->shape = NULL;
        break;
    case 6:
        x->strides = NULL;
        break;
    case 7:
        subject->shape[1] = 3;
        break;
    case 8:
        subject->strides[0] = 16;
        break;
    case 9:
        args[X].value.tensor = NULL;
        break;
    case 10:
        args[A].value.integer++;
        break;
    case 11:
        args[A].kind = TC_ARG_POINTER;
        break;
    case 12:
        args[B].value.real = 0.25;
        break;
    case 13:
        args[P].value.pointer = args[WORKSPACE].value.pointer;
        break;
    case 14:
        args[WORKSPACE].size = 63;
        break;
    case 15:
        args[WORKSPACE].value.pointer = (char *)args[WORKSPACE].value.pointer + 256;
        break;
    case 16:
        subject->call.count--;
        break;
    case 17:
        subject->call.args = NULL;
        break;
    case 18:
        subject->name[0] = 'j';
        break;
    default:
        return false;
    }
    return true;
}

static bool saw_the_same(const struct probe *a, const struct probe *b)
{
    /* The probe also reports whatever lies beyond the arguments. */
    enum { WORDS = 7 };
    return a->tag == b->tag && memcmp(a->words, b->words, WORDS * sizeof *a->words) == 0 &&
           a->reals[0] == b->reals[0];
}

static void any_change_has_the_effect_that_it_has_on_a_dispatch(void **state)
{
    (void)state;
    const char *path = new_cache();
    add_probe(path, "k", 1, SIGNATURE);
    add_probe(path, "j", 2, SIGNATURE);
    bool has_changed = true;
    for (int number = 0; has_changed; number++) {
        struct subject subject;
        start(&subject, path, "f32[2, 4], 5, 0.5, pointer, workspace 64");
        subject.x = (tc_tensor *)subject.call.args[X].value.tensor;
        subject.x->shape = memcpy(subject.shape, (int64_t[]){2, 4}, sizeof subject.shape);
        subject.x->strides = memcpy(subject.strides, (int64_t[]){8, 1}, sizeof subject.strides);
        set_repeatedly(&subject, 0);
        assert_runs(tc_sequence_launch(subject.sequence, NULL), 1);
        const struct probe before = probe;

        has_changed = make_change(&subject, number);
        tc_status status =
            tc_dispatch(subject.cache, subject.name, subject.call.args, subject.call.count, NULL);
        const struct probe expected = probe;
        assert_int_equal(status != TC_OK || !saw_the_same(&before, &expected), has_changed);
        assert_status(set_step(&subject, 0), status);
        assert_ok(tc_sequence_launch(subject.sequence, NULL));
        assert_true(saw_the_same(&probe, &expected));
        tc_free_sequence(subject.sequence);
    }
}

static void a_step_can_go_back_to_what_it_repeated_before(void **state)
{
    (void)state;
    const char *path = new_cache();
    add_probe(path, "k", 1, "a: i32");
    struct subject subject;
    start(&subject, path, "5");
    set_repeatedly(&subject, 0);
    for (int64_t a = 6; a >= 5; a--) {
        subject.call.args[0].value.integer = a;
        assert_ok(set_step(&subject, 0));
        assert_runs(tc_sequence_launch(subject.sequence, NULL), 1);
        assert_int_equal(probe.words[0], a);
    }
    tc_free_sequence(subject.sequence);
}

static void the_same_call_gets_new_code_after_a_refresh(void **state)
{
    (void)state;
    const char *path = new_cache();
    add_probe(path, "k", 1, "x: f32[n]");
    struct subject subject;
    start(&subject, path, "f32[4]");
    set_repeatedly(&subject, 0);
    replace_with_probe(path, "k", 2, "x: f32[n]");
    assert_ok(tc_refresh(subject.cache, NULL, NULL));
    assert_ok(set_step(&subject, 0));
    assert_runs(tc_sequence_launch(subject.sequence, NULL), 2);
    tc_free_sequence(subject.sequence);
}

static void the_same_pointers_follow_the_threads_context(void **state)
{
    (void)state;
    const char *path = new_cache();
    add_gpu_probe(path, "k", 1, "p: f32*", "sm_90");
    struct subject subject;
    start(&subject, path, "pointer");
    fake_set_context(fake_primary_context(0));
    set_repeatedly(&subject, 0);
    set_repeatedly(&subject, 1);
    fake_set_context(fake_primary_context(1));
    assert_error(set_step(&subject, 1), TC_ERROR_ARGUMENT, "a sequence of its own");

    /* A dropped step is still kept, but its neighbour may have moved. */
    assert_ok(tc_sequence_truncate(subject.sequence, 0));
    assert_ok(set_step(&subject, 0));
    fake_set_context(fake_primary_context(0));
    assert_error(set_step(&subject, 1), TC_ERROR_ARGUMENT, "a sequence of its own");
    fake_set_context(NULL);
    tc_free_sequence(subject.sequence);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_change_has_the_effect_that_it_has_on_a_dispatch),
        cmocka_unit_test(a_step_can_go_back_to_what_it_repeated_before),
        cmocka_unit_test(the_same_call_gets_new_code_after_a_refresh),
        cmocka_unit_test(the_same_pointers_follow_the_threads_context),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
