/*
 * Runs any cached kernel as a PyTorch operator. It uses only the stable ABI, so one build serves
 * PyTorch 2.11 and later. tilecache_torch.py declares an operator for each kernel, of the form
 *
 *     (inputs..., *, int[] symbols, str cached_name) -> (outputs...)
 */
#include <cstring>
#include <mutex>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include <torch/csrc/stable/library.h>
#include <torch/csrc/stable/tensor.h>

#include <tilecache/inspect.h>
#include <tilecache/operator.h>

using torch::stable::Tensor;
namespace boxing = torch::stable::detail;

/* $TILECACHE_DIR, opened at first use. It is never closed, as an operator is never removed. */
extern "C" TC_API tc_status adapter_cache(tc_cache **cache)
{
    static std::mutex lock;
    static tc_cache *opened;
    std::lock_guard<std::mutex> guard(lock);
    tc_status status = opened ? TC_OK : tc_open_cache(nullptr, nullptr, &opened);
    *cache = opened;
    return status;
}

namespace
{

/* PyTorch turns this into a RuntimeError. */
void check(tc_status status)
{
    if (status != TC_OK) {
        throw std::runtime_error(tc_last_error());
    }
}

struct DtypePair {
    int32_t theirs;
    tc_dtype ours;
};

tc_dtype named(const char *name)
{
    tc_dtype dtype;
    check(tc_dtype_from_name(name, &dtype));
    return dtype;
}

const DtypePair dtypes[] = {
    {aoti_torch_dtype_float16(), TC_F16},
    {aoti_torch_dtype_bfloat16(), TC_BF16},
    {aoti_torch_dtype_float32(), TC_F32},
    {aoti_torch_dtype_float64(), TC_F64},
    {aoti_torch_dtype_bool(), TC_BOOL},
    {aoti_torch_dtype_int8(), TC_I8},
    {aoti_torch_dtype_int16(), TC_I16},
    {aoti_torch_dtype_int32(), TC_I32},
    {aoti_torch_dtype_int64(), TC_I64},
    {aoti_torch_dtype_uint8(), TC_U8},
    {aoti_torch_dtype_uint16(), TC_U16},
    {aoti_torch_dtype_uint32(), TC_U32},
    {aoti_torch_dtype_uint64(), TC_U64},
    {aoti_torch_dtype_float8_e4m3fn(), TC_F8E4M3},
    {aoti_torch_dtype_float8_e5m2(), TC_F8E5M2},
    {aoti_torch_dtype_float8_e4m3fnuz(), named("f8e4m3fnuz")},
    {aoti_torch_dtype_float8_e5m2fnuz(), named("f8e5m2fnuz")},
    {torch_dtype_float8_e8m0fnu(), named("f8e8m0")},
    {torch_dtype_float4_e2m1fn_x2(), named("f4e2m1x2")},
};

tc_dtype dtype_of(const Tensor &tensor)
{
    int32_t theirs;
    TORCH_ERROR_CODE_CHECK(aoti_torch_get_dtype(tensor.get(), &theirs));
    for (const DtypePair &pair : dtypes) {
        if (pair.theirs == theirs) {
            return pair.ours;
        }
    }
    throw std::runtime_error("a tensor has a dtype that no signature can name; convert it");
}

int32_t torch_dtype(tc_dtype ours)
{
    for (const DtypePair &pair : dtypes) {
        if (std::memcmp(&pair.ours, &ours, sizeof ours) == 0) {
            return pair.theirs;
        }
    }
    throw std::runtime_error("PyTorch lacks an output's dtype; mark it inout and pass it packed");
}

/* It points into `tensor`, which must outlive it. */
tc_tensor describe(const Tensor &tensor)
{
    if (!tensor.is_cuda() && !tensor.is_cpu()) {
        throw std::runtime_error("a tensor is neither on the CPU nor on a CUDA device; move it");
    }
    tc_tensor view = tc_host_tensor(tensor.data_ptr(), dtype_of(tensor),
                                    static_cast<int>(tensor.dim()), tensor.sizes().data());
    view.strides = tensor.strides().data();
    if (tensor.is_cuda()) {
        view.device = {TC_DEVICE_CUDA, tensor.get_device_index()};
    }
    return view;
}

Tensor allocate(const tc_shape &shape, tc_device device)
{
    bool on_gpu = device.device_type == TC_DEVICE_CUDA;
    int32_t type = on_gpu ? aoti_torch_device_type_cuda() : aoti_torch_device_type_cpu();
    AtenTensorHandle handle;
    TORCH_ERROR_CODE_CHECK(aoti_torch_empty_strided(shape.ndim, shape.shape, shape.strides,
                                                    torch_dtype(shape.dtype), type,
                                                    device.device_id, &handle));
    return Tensor(handle);
}

tc_stream current_stream(tc_device device)
{
    void *stream = nullptr;
    if (device.device_type == TC_DEVICE_CUDA) {
#ifdef USE_CUDA
        TORCH_ERROR_CODE_CHECK(aoti_torch_get_current_cuda_stream(device.device_id, &stream));
#else
        throw std::runtime_error("the operator was built without CUDA; build it again");
#endif
    }
    return static_cast<tc_stream>(stream);
}

/* Takes over the values on PyTorch's stack. */
struct Inputs {
    std::vector<tc_arg> args;
    std::vector<Tensor> tensors;
    std::vector<tc_tensor> views;

    Inputs(const tc_entry *entry, const StableIValue *stack)
    {
        for (size_t i = 0; const tc_param_info *param = tc_entry_param(entry, i); i++) {
            if (param->role != TC_ROLE_OUT) {
                args.push_back(take(param->kind, *stack++));
            }
        }
        for (int64_t symbol : boxing::to<std::vector<int64_t>>(*stack)) {
            args.push_back(tc_arg_int(symbol));
        }
        /* This can throw, so it waits until nothing on the stack is left to leak. */
        views.reserve(tensors.size());
        for (tc_arg &arg : args) {
            if (arg.kind == TC_ARG_TENSOR) {
                arg.value.tensor = &views.emplace_back(describe(tensors[views.size()]));
            }
        }
    }

    tc_arg take(tc_param_kind kind, StableIValue value)
    {
        if (kind == TC_PARAM_INT) {
            return tc_arg_int(boxing::to<int64_t>(value));
        }
        if (kind == TC_PARAM_FLOAT) {
            return tc_arg_float(boxing::to<double>(value));
        }
        std::optional<Tensor> tensor = boxing::to<std::optional<Tensor>>(value);
        if (!tensor) {
            return tc_arg_none();
        }
        tensors.push_back(*tensor);
        return tc_arg_tensor(nullptr);
    }
};

void run(StableIValue *stack, uint64_t stack_size, uint64_t /* output count */)
{
    std::string name = boxing::to<std::string>(stack[stack_size - 1]);
    tc_cache *cache;
    const tc_entry *entry;
    check(adapter_cache(&cache));
    check(tc_operator_entry(cache, name.c_str(), &entry));
    Inputs inputs(entry, stack);

    tc_plan plan;
    check(tc_operator_plan(cache, name.c_str(), inputs.args.data(), inputs.args.size(), &plan));
    std::vector<Tensor> outputs;
    tc_tensor views[TC_MAX_OUTPUTS];
    for (size_t i = 0; i < plan.noutputs; i++) {
        views[i] = describe(outputs.emplace_back(allocate(plan.outputs[i], plan.device)));
    }

    /* It is freed before the kernel ends, but the allocator reuses it only on the same stream. */
    std::optional<Tensor> scratch;
    if (plan.workspace_size > 0) {
        int64_t size = static_cast<int64_t>(plan.workspace_size);
        scratch = allocate({TC_U8, 1, {size}, {1}, plan.workspace_size}, plan.device);
    }
    tc_arg workspace =
        tc_arg_workspace(scratch ? scratch->data_ptr() : nullptr, plan.workspace_size);

    check(tc_operator_run(cache, name.c_str(), inputs.args.data(), inputs.args.size(), views,
                          plan.noutputs, workspace, current_stream(plan.device)));
    for (size_t i = 0; i < plan.noutputs; i++) {
        stack[i] = boxing::from(outputs[i]);
    }
}

} // namespace

/* Makes `run` the body of tilecache::OP on every device. Zero means success. */
extern "C" TC_API int adapter_implement(const char *op)
{
    TorchLibraryHandle library;
    return aoti_torch_library_init_impl("tilecache", "CompositeExplicitAutograd", __FILE__,
                                        __LINE__, &library) ||
           torch_library_impl(library, op, run, TORCH_ABI_VERSION);
}
