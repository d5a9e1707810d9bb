#include <inttypes.h>

#include "base/c_locale.h"
#include "model/matcher.h"

static const char *kind_name(const tc_arg *arg)
{
    static const char *const names[] = {
        [TC_ARG_NONE] = "none",         [TC_ARG_TENSOR] = "a tensor",
        [TC_ARG_POINTER] = "a pointer", [TC_ARG_INT] = "an integer",
        [TC_ARG_FLOAT] = "a float",     [TC_ARG_WORKSPACE] = "a workspace",
    };
    bool is_known = arg->kind >= TC_ARG_NONE && arg->kind <= TC_ARG_WORKSPACE;
    return is_known ? names[arg->kind] : "not made by a tc_arg function";
}

static enum verdict wrong_kind(struct matcher *matcher, const struct param *param,
                               const tc_arg *arg, const char *remedy)
{
    return misfit(matcher, MISFIT_CALL, "argument %td (%s) is %s; pass %s",
                  arg - matcher->request->args, param->info.name, kind_name(arg), remedy);
}

static bool can_reach(tc_device kernel, tc_device memory)
{
    if (kernel.device_type == TC_DEVICE_HOST) {
        return memory.device_type == TC_DEVICE_HOST || device_is_pinned(memory);
    }
    switch (memory.device_type) {
    case TC_DEVICE_CUDA_PINNED:
    case TC_DEVICE_CUDA_MANAGED:
        return kernel.device_type == TC_DEVICE_CUDA;
    case TC_DEVICE_ROCM_PINNED:
        return kernel.device_type == TC_DEVICE_ROCM;
    default:
        return memory.device_type == kernel.device_type && memory.device_id == kernel.device_id;
    }
}

static void append_device(tc_device device)
{
    if (device.device_type == TC_DEVICE_HOST) {
        error_append("the host");
    } else if (device.device_type == TC_DEVICE_CUDA ||
               device.device_type == TC_DEVICE_CUDA_MANAGED) {
        error_append("CUDA device %d", device.device_id);
    } else if (device.device_type == TC_DEVICE_ROCM) {
        error_append("ROCm device %d", device.device_id);
    } else {
        error_append("a device of type %d", device.device_type);
    }
}

static enum verdict wrong_device(const struct matcher *matcher, const struct param *param,
                                 tc_device device)
{
    if (matcher->request->explain) {
        error_set("%s is on ", param->info.name);
        append_device(device);
        error_append(", but the kernel runs on ");
        append_device(matcher->request->device);
        error_append("; move the tensor there");
    }
    return MISFIT_DEVICE;
}

static enum verdict take_tensor(struct matcher *matcher, const struct param *param,
                                const tc_tensor *tensor)
{
    const tc_param_info *info = &param->info;
    if (!tensor_is_well_formed(tensor)) {
        return misfit(
            matcher, MISFIT_CALL,
            "%s is not a valid tensor: it or its shape is NULL, a size is negative, or its rank is "
            "not from 0 to %d",
            info->name, MAX_GIVEN_RANK);
    }
    if (matcher_checks_memory(matcher) && !can_reach(matcher->request->device, tensor->device)) {
        return wrong_device(matcher, param, tensor->device);
    }
    int packing = dtype_bits(info->dtype) == 0 ? 1 : dtype_packing(info->dtype, tensor->dtype);
    if (packing == 0) {
        return misfit(matcher, MISFIT_TYPE, "%s has dtype %s, expected %s; convert it", info->name,
                      dtype_name(tensor->dtype).text, dtype_name(info->dtype).text);
    }
    if (info->kind == TC_PARAM_TENSOR && tensor->ndim != info->ndim) {
        return misfit(matcher, MISFIT_TYPE, "%s has rank %d, expected %d; reshape it", info->name,
                      tensor->ndim, info->ndim);
    }
    matcher->binding.inputs[param->slot] = (struct input){INPUT_TENSOR, packing, tensor};
    matcher->binding.words[param->slot] = tensor->data ? (int64_t)tensor_address(tensor) : 0;
    return FITS;
}

static enum verdict take_memory(struct matcher *matcher, const struct param *param,
                                const tc_arg *arg)
{
    enum match_purpose purpose = matcher->request->purpose;
    struct input *input = &matcher->binding.inputs[param->slot];
    if (arg->kind == TC_ARG_TENSOR) {
        return take_tensor(matcher, param, arg->value.tensor);
    }
    bool may_be_output = param->info.role == TC_ROLE_OUT || param->info.role == TC_ROLE_UNKNOWN;
    bool awaits_allocation = arg->kind == TC_ARG_NONE && !param->info.is_optional &&
                             purpose != MATCH_LAUNCH && may_be_output;
    if (purpose == MATCH_SOLVE || awaits_allocation) {
        input->kind = INPUT_UNALLOCATED;
    } else if (arg->kind == TC_ARG_POINTER) {
        matcher->binding.words[param->slot] = (int64_t)(uintptr_t)arg->value.pointer;
    } else if (arg->kind == TC_ARG_NONE && param->info.is_optional) {
        input->kind = INPUT_LEFT_OUT;
    } else {
        return wrong_kind(matcher, param, arg, "a tensor or a pointer");
    }
    return FITS;
}

__attribute__((cold)) static enum verdict out_of_range(struct matcher *matcher,
                                                       const struct param *param, double value)
{
    locale_t locale = c_locale_enter();
    enum verdict verdict = misfit(matcher, MISFIT_SHAPE, "%s is %g, out of range for %s",
                                  param->info.name, value, dtype_name(param->info.dtype).text);
    c_locale_leave(locale);
    return verdict;
}

static enum verdict take_real(struct matcher *matcher, const struct param *param, const tc_arg *arg)
{
    if (arg->kind != TC_ARG_FLOAT && arg->kind != TC_ARG_INT) {
        return wrong_kind(matcher, param, arg, "tc_arg_float");
    }
    /* A choice is remembered whatever the floats are, so only a launch may refuse one. */
    double value = arg->kind == TC_ARG_FLOAT ? arg->value.real : (double)arg->value.integer;
    if (!param_encode_real(param, value, &matcher->binding.words[param->slot]) &&
        matcher->request->purpose == MATCH_LAUNCH) {
        return out_of_range(matcher, param, value);
    }
    return FITS;
}

static enum verdict take_param(struct matcher *matcher, const struct param *param,
                               const tc_arg *arg)
{
    if (param_is_memory(param)) {
        return take_memory(matcher, param, arg);
    }
    if (param->info.kind == TC_PARAM_INT && arg->kind == TC_ARG_INT) {
        binding_set(&matcher->binding, param->slot, arg->value.integer);
        return FITS;
    }
    if (matcher->request->purpose == MATCH_SOLVE) {
        return FITS;
    }
    return param->info.kind == TC_PARAM_FLOAT ? take_real(matcher, param, arg)
                                              : wrong_kind(matcher, param, arg, "tc_arg_int");
}

static bool must_follow(const struct binding *binding, const struct symbol *symbol)
{
    return !binding->known[symbol->slot] && !binding_will_lay_out(binding, symbol);
}

static size_t count_following(const struct binding *binding)
{
    size_t count = 0;
    for (size_t i = 0; i < binding->signature->symbol_count; i++) {
        count += must_follow(binding, binding->signature->symbols[i]);
    }
    return count;
}

static void append_following(const struct binding *binding)
{
    const char *separator = "";
    for (size_t i = 0; i < binding->signature->symbol_count; i++) {
        const struct symbol *symbol = binding->signature->symbols[i];
        if (must_follow(binding, symbol)) {
            error_append("%s%s", separator, symbol->info.name);
            separator = ", ";
        }
    }
}

static enum verdict wrong_count(const struct matcher *matcher, size_t got, size_t following)
{
    const struct signature *signature = matcher->request->signature;
    if (matcher->request->explain) {
        error_set("got %zu argument%s, expected %zu; pass one for each of (%s)", got,
                  got == 1 ? "" : "s", signature->positional_count + following, signature->text);
        if (following > 0) {
            error_append(", then an integer for each of: ");
            append_following(&matcher->binding);
        }
    }
    return got < signature->positional_count ? MISFIT_CALL : MISFIT_SYMBOLS;
}

static enum verdict take_following(struct matcher *matcher, size_t nargs)
{
    struct binding *binding = &matcher->binding;
    const struct signature *signature = binding->signature;
    size_t following = count_following(binding);
    if (nargs != signature->positional_count + following) {
        return wrong_count(matcher, nargs, following);
    }
    size_t index = signature->positional_count;
    for (size_t i = 0; index < nargs; i++) {
        const struct symbol *symbol = signature->symbols[i];
        if (!must_follow(binding, symbol)) {
            continue;
        }
        const tc_arg *arg = &matcher->request->args[index];
        if (arg->kind != TC_ARG_INT) {
            return misfit(matcher, MISFIT_CALL, "argument %zu (symbol %s) is %s; pass tc_arg_int",
                          index, symbol->info.name, kind_name(arg));
        }
        binding_set(binding, symbol->slot, arg->value.integer);
        index++;
    }
    return FITS;
}

static enum verdict take_given(struct matcher *matcher)
{
    const struct match_request *request = matcher->request;
    struct binding *binding = &matcher->binding;
    for (size_t i = 0; i < request->signature->symbol_count; i++) {
        const struct symbol *symbol = request->signature->symbols[i];
        for (size_t j = 0; j < request->given_count; j++) {
            int64_t value = request->given[j].value;
            if (!same_text(request->given[j].name, symbol->info.name)) {
                continue;
            }
            if (binding->known[symbol->slot] && binding->words[symbol->slot] != value) {
                return misfit(matcher, MISFIT_SHAPE, "%s is given as both %" PRId64 " and %" PRId64,
                              symbol->info.name, binding->words[symbol->slot], value);
            }
            binding_set(binding, symbol->slot, value);
        }
    }
    return FITS;
}

static enum verdict require_solved(struct matcher *matcher)
{
    struct binding *binding = &matcher->binding;
    for (size_t i = 0; i < binding->signature->symbol_count; i++) {
        const struct symbol *symbol = binding->signature->symbols[i];
        if (symbol->info.is_param && !symbol->in_shape && !symbol->in_strides) {
            binding->known[symbol->slot] = true;
        }
    }
    if (count_following(binding) == 0) {
        return FITS;
    }
    if (matcher->request->explain) {
        error_set("nothing determines these symbols, so give their values: ");
        append_following(binding);
    }
    return MISFIT_SYMBOLS;
}

enum verdict matcher_take_arguments(struct matcher *matcher, enum idle_strides idle_strides)
{
    const struct match_request *request = matcher->request;
    const struct signature *signature = request->signature;
    size_t nargs = request->args ? request->nargs : 0;
    matcher->workspace = NULL;
    if (nargs > 0 && nargs <= MAX_CALL_ARGUMENTS &&
        request->args[nargs - 1].kind == TC_ARG_WORKSPACE) {
        matcher->workspace = &request->args[--nargs];
    }
    if (nargs < signature->positional_count) {
        return wrong_count(matcher, nargs, 0);
    }

    enum verdict verdict = FITS;
    for (size_t i = 0; verdict == FITS && i < signature->positional_count; i++) {
        verdict = take_param(matcher, signature->positional[i], &request->args[i]);
    }
    if (verdict == FITS) {
        verdict = take_given(matcher);
    }
    if (verdict != FITS) {
        return verdict;
    }
    binding_solve(&matcher->binding, idle_strides);
    verdict =
        request->purpose == MATCH_SOLVE ? require_solved(matcher) : take_following(matcher, nargs);
    if (verdict == FITS) {
        binding_lay_out_unallocated(&matcher->binding);
    }
    return verdict;
}
