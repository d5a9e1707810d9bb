/*
 * The body of every PyTorch operator that tilecache/torch.py declares. Each has the form
 *
 *     (inputs..., *, int[] symbols, int key) -> (outputs...)
 *
 * The functions here return NULL, or the text of an error.
 */
#include <string.h>

#include <tilecache/operator.h>

#include "registry.h"
#include "torch_api.h"

TC_API bool adapter_implement(const char *operator_name);

/* One call's arguments, and the tensors that it must free. */
struct call {
    tc_arg args[MAX_INPUTS];
    size_t count;
    torch_tensor tensors[MAX_INPUTS + TC_MAX_OUTPUTS + 1]; /* inputs, outputs, then workspace */
    tc_tensor views[MAX_INPUTS + TC_MAX_OUTPUTS + 1];
    size_t tensor_count;
};

static void take_input(struct call *call, char kind, union torch_value value)
{
    tc_arg arg = tc_arg_none();
    if (kind != 't') {
        arg = kind == 'i' ? tc_arg_int(value.integer) : tc_arg_float(value.real);
    } else if (value.optional) {
        arg = tc_arg_tensor(&call->views[call->tensor_count]);
        call->tensors[call->tensor_count++] = value.optional->tensor;
        torch.free_optional(value.optional);
    }
    call->args[call->count++] = arg;
}

static const char *take_symbols(struct call *call, torch_list symbols)
{
    size_t count = 0;
    torch.list_size(symbols, &count);
    bool fits = count <= MAX_INPUTS - call->count;
    for (size_t i = 0; fits && i < count; i++) {
        union torch_value symbol = {0};
        torch.list_item(symbols, i, &symbol);
        call->args[call->count++] = tc_arg_int(symbol.integer);
    }
    torch.free_list(symbols);
    return fits ? NULL : "there are more symbols than any kernel has";
}

/* The view points into the tensor. */
static const char *describe(torch_tensor tensor, tc_tensor *view)
{
    int64_t rank;
    int64_t *sizes;
    int64_t *strides;
    int32_t dtype;
    int32_t device_type;
    *view = (tc_tensor){.device = {TC_DEVICE_HOST, 0}};
    if (torch.get_data(tensor, &view->data) || torch.get_rank(tensor, &rank) ||
        torch.get_sizes(tensor, &sizes) || torch.get_strides(tensor, &strides) ||
        torch.get_dtype(tensor, &dtype) || torch.get_device_type(tensor, &device_type)) {
        return "a tensor has no memory with strides; pass a dense one";
    }
    view->ndim = (int32_t)rank;
    view->shape = sizes;
    view->strides = strides;
    if (device_type == torch.cuda_type() && torch.get_stream) {
        view->device.device_type = TC_DEVICE_CUDA;
        torch.get_device_index(tensor, &view->device.device_id);
    } else if (device_type != torch.host_type()) {
        return "a tensor is neither on the CPU nor on an NVIDIA GPU; move it";
    }
    return dtype_from_torch(dtype, &view->dtype)
               ? NULL
               : "a tensor has a dtype that no signature can name; convert it";
}

static const char *allocate(struct call *call, const tc_shape *shape, tc_device device)
{
    int32_t dtype;
    if (!dtype_to_torch(shape->dtype, &dtype)) {
        return "PyTorch lacks an output's dtype; mark it inout and pass it packed";
    }
    int32_t type = device.device_type == TC_DEVICE_CUDA ? torch.cuda_type() : torch.host_type();
    torch_tensor *tensor = &call->tensors[call->tensor_count];
    if (torch.new_tensor(shape->ndim, shape->shape, shape->strides, dtype, type, device.device_id,
                         tensor) != 0) {
        return "PyTorch could not allocate an output or the workspace; it may be out of memory";
    }
    tc_tensor *view = &call->views[call->tensor_count++];
    *view = (tc_tensor){NULL, device, shape->ndim, shape->dtype, shape->shape, shape->strides, 0};
    torch.get_data(*tensor, &view->data);
    return NULL;
}

/* The workspace is freed before the kernel ends, but PyTorch reuses it only on the same stream. */
static const char *launch(const struct declared_operator *declared, struct call *call,
                          const tc_plan *plan)
{
    const tc_tensor *outputs = &call->views[call->tensor_count];
    const char *error = NULL;
    for (size_t i = 0; !error && i < plan->noutputs; i++) {
        error = allocate(call, &plan->outputs[i], plan->device);
    }
    tc_arg workspace = tc_arg_workspace(NULL, plan->workspace_size);
    if (!error && workspace.size > 0) {
        const tc_shape bytes = {TC_U8, 1, {(int64_t)workspace.size}, {1}, workspace.size};
        error = allocate(call, &bytes, plan->device);
        workspace.value.pointer = error ? NULL : outputs[plan->noutputs].data;
    }
    tc_stream stream = NULL;
    if (!error && plan->device.device_type == TC_DEVICE_CUDA &&
        torch.get_stream(plan->device.device_id, &stream) != 0) {
        error = "PyTorch could not give the device's current stream";
    }
    if (!error && tc_operator_run(declared->cache, declared->name, call->args, call->count, outputs,
                                  plan->noutputs, workspace, stream) != TC_OK) {
        error = tc_last_error();
    }
    return error;
}

static const char *plan_and_launch(const struct declared_operator *declared, struct call *call,
                                   size_t output_count)
{
    for (size_t i = 0; i < call->tensor_count; i++) {
        const char *error = describe(call->tensors[i], &call->views[i]);
        if (error) {
            return error;
        }
    }
    tc_plan plan;
    if (tc_operator_plan(declared->cache, declared->name, call->args, call->count, &plan) !=
        TC_OK) {
        return tc_last_error();
    }
    return plan.noutputs == output_count
               ? launch(declared, call, &plan)
               : "the name has been given other outputs; call kernel() again";
}

static const char *run_declared(const struct declared_operator *declared, union torch_value *stack,
                                size_t output_count)
{
    struct call call;
    call.count = 0;
    call.tensor_count = 0;
    for (const char *kind = declared->kinds; *kind; kind++) {
        take_input(&call, *kind, stack[call.count]);
    }
    const size_t first_output = call.tensor_count;
    const char *error = take_symbols(&call, stack[call.count].list);
    error = error ? error : plan_and_launch(declared, &call, output_count);
    for (size_t i = 0; i < call.tensor_count; i++) {
        if (!error && i >= first_output && i < first_output + output_count) {
            stack[i - first_output].tensor = call.tensors[i];
        } else {
            torch.free_tensor(call.tensors[i]);
        }
    }
    return error;
}

/* An error leaves as a C++ exception, so it is raised only once nothing is left to free. */
static void run(union torch_value *stack, uint64_t argument_count, uint64_t result_count)
{
    const struct declared_operator *declared = find_declared(stack[argument_count - 1].integer);
    bool is_ours = declared && strlen(declared->kinds) + 2 == argument_count;
    const char *error = is_ours ? run_declared(declared, stack, result_count) : UNDECLARED;
    if (error) {
        torch.raise_unless(false, __func__, __FILE__, __LINE__, error);
    }
}

/* Makes `run` the body of that operator of the namespace tilecache, on every device. */
bool adapter_implement(const char *operator_name)
{
    torch_library library;
    return torch.open_library("tilecache", "CompositeExplicitAutograd", __FILE__, __LINE__,
                              &library) == 0 &&
           torch.implement(library, operator_name, run, TORCH_INTERFACE_VERSION) == 0;
}
