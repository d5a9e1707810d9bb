/*
 * Repeats one call on a host kernel, for launch_cost.sh to count what that takes.
 *
 *     launch_loop CACHE launch|dispatch|miss|operator NAME null|explicit|pointers COUNT
 *
 * The fourth argument says what the tensors have for strides, or that there are only pointers.
 */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <tilecache/operator.h>

enum { ROWS = 8, COLUMNS = 64, MAX_TENSORS = 13 };

struct call {
    const char *name;
    tc_tensor tensors[MAX_TENSORS];
    tc_arg args[MAX_TENSORS + 2];
    size_t nargs;
};

static void expect(tc_status actual, tc_status expected)
{
    if (actual != expected) {
        fprintf(stderr, "launch_loop: expected %s, got %s: %s\n", tc_status_name(expected),
                tc_status_name(actual), tc_last_error());
        exit(EXIT_FAILURE);
    }
}

static void make_arguments(struct call *call, const char *form)
{
    static float data[MAX_TENSORS][ROWS * COLUMNS];
    static const int64_t shape[] = {ROWS, COLUMNS};
    static const int64_t strides[] = {COLUMNS, 1};

    bool is_thirteen = strcmp(call->name, "thirteen") == 0;
    size_t count = is_thirteen ? MAX_TENSORS : 3;
    for (size_t i = 0; i < count; i++) {
        call->tensors[i] = tc_host_tensor(data[i], TC_F32, 2, shape);
        call->tensors[i].strides = strcmp(form, "explicit") == 0 ? strides : NULL;
        call->args[call->nargs++] = tc_arg_tensor(&call->tensors[i]);
    }
    if (is_thirteen) {
        call->args[call->nargs++] = tc_arg_float(0.5);
    }
}

static void pass_pointers(struct call *call)
{
    for (size_t i = 0; i < call->nargs; i++) {
        if (call->args[i].kind == TC_ARG_TENSOR) {
            call->args[i] = tc_arg_pointer(call->tensors[i].data);
        }
    }
    call->args[call->nargs++] = tc_arg_int(ROWS);
}

static void repeat_launch(tc_cache *cache, struct call *call, bool with_pointers, long count)
{
    const tc_entry *entry = NULL;
    tc_kernel *kernel = NULL;
    expect(tc_lookup(cache, call->name, call->args, call->nargs, &entry), TC_OK);
    expect(tc_load(entry, 0, &kernel), TC_OK);
    if (with_pointers) {
        pass_pointers(call);
    }
    for (long i = 0; i < count; i++) {
        expect(tc_launch(kernel, call->args, call->nargs, NULL), TC_OK);
    }
}

static void repeat_dispatch(tc_cache *cache, const struct call *call, long count, tc_status outcome)
{
    for (long i = 0; i < count; i++) {
        expect(tc_dispatch(cache, call->name, call->args, call->nargs, NULL), outcome);
    }
}

/* The last tensor is the output. */
static void repeat_operator(tc_cache *cache, const struct call *call, long count)
{
    size_t inputs = call->nargs - 1;
    for (long i = 0; i < count; i++) {
        const tc_entry *entry;
        tc_plan plan;
        expect(tc_operator_entry(cache, call->name, &entry), TC_OK);
        expect(tc_operator_plan(cache, call->name, call->args, inputs, &plan), TC_OK);
        expect(tc_operator_run(cache, call->name, call->args, inputs, &call->tensors[inputs], 1,
                               tc_arg_workspace(NULL, 0), NULL),
               TC_OK);
    }
}

int main(int argc, char **argv)
{
    if (argc != 6) {
        fprintf(stderr, "usage: launch_loop CACHE launch|dispatch|miss|operator NAME "
                        "null|explicit|pointers COUNT\n");
        return 2;
    }
    const char *action = argv[2];
    struct call call = {.name = argv[3]};
    make_arguments(&call, argv[4]);
    long count = strtol(argv[5], NULL, 10);

    tc_cache *cache = NULL;
    expect(tc_open_cache(argv[1], NULL, &cache), TC_OK);
    if (strcmp(action, "launch") == 0) {
        repeat_launch(cache, &call, strcmp(argv[4], "pointers") == 0, count);
    } else if (strcmp(action, "dispatch") == 0) {
        repeat_dispatch(cache, &call, count, TC_OK);
    } else if (strcmp(action, "operator") == 0) {
        repeat_operator(cache, &call, count);
    } else {
        call.tensors[2].dtype = TC_I32;
        repeat_dispatch(cache, &call, count, TC_ERROR_NO_MATCH);
    }
    tc_close_cache(cache);
    return EXIT_SUCCESS;
}
