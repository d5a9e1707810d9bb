/*
 * Runs every case in the kit, whoever produced its kernel: in place and imported, on a stream and
 * in a graph. support/case.c describes the files. A pattern such as "zoo-*: decode*" selects tests.
 */
#include <stdlib.h>
#include <string.h>

#include "gpu/support/case_memory.h"
#include "gpu/support/gpu.h"

struct call {
    struct saved_case *saved;
    bool is_imported;
    tc_kernel *kernel;
    tc_arg args[2 * MAX_CASE_ARGS];
    size_t nargs;
    struct case_tensor workspace;
};

static void add_arg(struct call *call, tc_arg arg)
{
    assert_true(call->nargs < COUNT_OF(call->args));
    call->args[call->nargs++] = arg;
}

static bool has_free_symbol(const tc_entry *entry)
{
    for (size_t i = 0; tc_entry_symbol(entry, i); i++) {
        if (tc_entry_symbol(entry, i)->is_free) {
            return true;
        }
    }
    return false;
}

/* An entry that takes strides as integers takes a view as if it were compact. */
static tc_arg tensor_arg(const tc_tensor *tensor, const tc_entry *entry, size_t index)
{
    const tc_param_info *param = tc_entry_param(entry, index);
    assert_non_null(param);
    tc_tensor *view = scratch_memory(sizeof *view);
    *view = *tensor;
    if (param->kind == TC_PARAM_POINTER || (!param->strides[0] && has_free_symbol(entry))) {
        view->strides = NULL;
    }
    return tc_arg_tensor(view);
}

static void add_params_and_symbols(struct call *call, const tc_entry *entry)
{
    const struct saved_case *saved = call->saved;
    for (size_t i = 0; i < saved->nargs; i++) {
        struct case_tensor *tensor = saved->tensors[i];
        if (!tensor) {
            add_arg(call, saved->others[i]);
        } else if (tensor->role != ROLE_WORKSPACE || !call->is_imported) {
            reset_tensor(tensor);
            add_arg(call, tensor_arg(&tensor->tensor, entry, call->nargs));
        }
    }
    for (size_t i = 0; tc_entry_symbol(entry, i); i++) {
        const tc_symbol_info *symbol = tc_entry_symbol(entry, i);
        if (symbol->is_free) {
            add_arg(call, tc_arg_int(case_symbol(saved, symbol->name)));
        }
    }
}

static void add_workspace(struct call *call, const tc_entry *entry)
{
    struct case_tensor *workspace = &call->workspace;
    workspace->role = ROLE_WORKSPACE;
    assert_ok(tc_workspace_size(entry, call->args, call->nargs, &workspace->size));
    reset_tensor(workspace);
    if (workspace->size > 0) {
        add_arg(call, tc_arg_workspace(workspace->tensor.data, workspace->size));
    }
}

static void prepare(struct call *call, tc_cache *cache, const char *name)
{
    const tc_entry *entry = only_entry(cache, name);
    add_params_and_symbols(call, entry);
    add_workspace(call, entry);
    assert_ok(tc_lookup(cache, name, call->args, call->nargs, &entry));
    assert_ok(tc_load(entry, 0, &call->kernel));
}

static void for_each_tensor(struct call *call, void (*visit)(struct case_tensor *, const char *))
{
    for (size_t i = 0; i < call->saved->nargs; i++) {
        struct case_tensor *tensor = call->saved->tensors[i];
        if (tensor && tensor->tensor.data) {
            visit(tensor, format("argument %zu", i));
        }
    }
    visit(&call->workspace, "the workspace");
}

static void reset(struct case_tensor *tensor, const char *name)
{
    (void)name;
    reset_tensor(tensor);
}

static void release(struct case_tensor *tensor, const char *name)
{
    (void)name;
    assert_cuda(cudaFree(tensor->tensor.data));
    tensor->tensor.data = NULL;
}

static void check_result(struct case_tensor *tensor, const char *name)
{
    assert_tensor_is_right(tensor, name);
}

static void check_untouched(struct case_tensor *tensor, const char *name)
{
    if (tensor->role != ROLE_IN) {
        assert_tensor_is_poison(tensor, name);
    }
}

/* In place, nothing tells the library what to clear, so that is left to the caller. */
static void enqueue(const struct call *call, cudaStream_t stream)
{
    for (size_t i = 0; i < call->saved->nargs && !call->is_imported; i++) {
        const struct case_tensor *tensor = call->saved->tensors[i];
        if (tensor && tensor->role == ROLE_ZEROED) {
            assert_cuda(cudaMemsetAsync(tensor->tensor.data, 0, tensor->size, stream));
        }
    }
    assert_ok(tc_launch(call->kernel, call->args, call->nargs, stream));
}

static void run_on_a_stream(struct call *call)
{
    cudaStream_t stream = new_stream();
    enqueue(call, stream);
    assert_cuda(cudaStreamSynchronize(stream));
    for_each_tensor(call, check_result);
    assert_cuda(cudaStreamDestroy(stream));
}

static void run_in_a_graph(struct call *call)
{
    cudaStream_t stream = new_stream();
    for_each_tensor(call, reset);
    begin_capture(stream);
    enqueue(call, stream);
    cudaGraphExec_t graph = end_capture(stream, ANY_NODE_COUNT);
    assert_cuda(cudaDeviceSynchronize());
    for_each_tensor(call, check_untouched);

    for (int round = 0; round < 2; round++) {
        for_each_tensor(call, reset);
        replay(graph, stream);
        for_each_tensor(call, check_result);
    }
    assert_cuda(cudaGraphExecDestroy(graph));
    assert_cuda(cudaStreamDestroy(stream));
}

static void gives_the_saved_result(void **state)
{
    require_gpu();
    struct call *call = *state;
    const struct saved_case *saved = call->saved;
    const char *name = saved->kernel;
    tc_cache *cache = open_cache(saved->cache);
    if (call->is_imported) {
        const char *path = scratch_path("cache");
        publish_entry(path, "imported", TC_WRITE_NEW, only_entry(cache, name), &saved->refinement);
        tc_close_cache(cache);
        cache = open_cache(path);
        name = "imported";
    }
    prepare(call, cache, name);
    run_on_a_stream(call);
    run_in_a_graph(call);
    for_each_tensor(call, release);
    tc_close_cache(cache);
}

static struct CMUnitTest test_of(const char *path, bool is_imported)
{
    struct call *call = scratch_memory(sizeof *call);
    call->saved = read_case(path);
    call->is_imported = is_imported;

    char *rest = format("%s", path + strlen(build_path("caches/")));
    const char *directory = strsep(&rest, "/");
    const char *origin = is_imported ? "imported" : "in place";
    return (struct CMUnitTest){
        .name = format("%s: %s, %s", directory, basename(path), origin),
        .test_func = gives_the_saved_result,
        .initial_state = call,
    };
}

int main(int argc, char **argv)
{
    const char **paths = find_files(build_path("caches/*/cases/*.json"));
    size_t case_count = 0;
    while (paths[case_count]) {
        case_count++;
    }
    assert_true(case_count > 0);

    struct CMUnitTest *tests = scratch_memory(2 * case_count * sizeof *tests);
    size_t count = 0;
    for (size_t i = 0; i < case_count; i++) {
        if (!read_case(paths[i])->refinement.grid) {
            tests[count++] = test_of(paths[i], false);
        }
        tests[count++] = test_of(paths[i], true);
    }
    if (argc > 1) {
        cmocka_set_test_filter(argv[1]);
    }
    int failures = _cmocka_run_group_tests("cases", tests, count, NULL, NULL);
    return failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
