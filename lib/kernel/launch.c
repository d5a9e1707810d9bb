/* Nothing here may allocate, block or synchronise: it runs under graph capture. */
#include <string.h>

#include "device/device.h"
#include "kernel/kernel.h"
#include "model/match.h"
#include "model/overlap.h"
#include "state/counting.h"

__attribute__((cold)) static tc_status fail_launch(const tc_kernel *kernel, tc_status status)
{
    const tc_entry_info *info = &kernel->entry->info;
    return fail_within(status, "'%s' @%.12s", info->name, info->id);
}

__attribute__((noinline)) static tc_status match_fully(const tc_kernel *kernel, const tc_arg *args,
                                                       size_t nargs, struct frame *frame)
{
    struct match_request request = {kernel->entry->signature, args, nargs, kernel->place,
                                    .purpose = MATCH_LAUNCH};
    if (match_arguments(&request, frame) == FITS) {
        return TC_OK;
    }
    request.explain = true;
    return match_arguments(&request, frame) == MISFIT_LAYOUT ? TC_ERROR_LAYOUT : TC_ERROR_ARGUMENT;
}

static inline tc_status check(const tc_kernel *kernel, const tc_arg *args, size_t nargs,
                              struct frame *frame)
{
    return fast_check_run(kernel->fast_check, args, nargs, frame, kernel->place) == FAST_FITS
               ? TC_OK
               : match_fully(kernel, args, nargs, frame);
}

static tc_status refuse_capture(const struct device *device, const char *reason, tc_stream stream)
{
    bool is_capturing = false;
    TRY(device->runtime->is_capturing(stream, &is_capturing));
    return is_capturing ? fail(TC_ERROR_UNSUPPORTED, "it cannot be captured: %s", reason) : TC_OK;
}

static tc_status clear_and_launch(const tc_kernel *kernel, const struct frame *frame)
{
    const struct signature *signature = kernel->entry->signature;
    TRY(signature->no_capture && kernel->device
            ? refuse_capture(kernel->device, signature->no_capture, frame_stream(frame))
            : TC_OK);
    if (!kernel->has_zeroed) {
        return kernel->launch(kernel->state, frame);
    }
    tc_status status = TC_OK;
    bool has_begun = false;
    for (size_t i = 0; status == TC_OK && i < signature->param_count; i++) {
        const struct param *param = &signature->params[i];
        int64_t address = frame->words[param->slot];
        struct layout layout;
        if (!param->info.is_zeroed || address == 0 || !layout_of(param, frame->words, &layout) ||
            layout.shape.bytes == 0) {
            continue;
        }
        const struct gpu_fill zeros = {(cu_address)address, layout.shape.bytes, 0};
        status = kernel->fill(&zeros, frame_stream(frame));
        if (status != TC_OK) {
            error_prefix("cannot clear %s", param->info.name);
        }
        has_begun |= status == TC_OK;
    }
    if (status == TC_OK) {
        status = kernel->launch(kernel->state, frame);
    }
    /* No other status may leave work on the stream. */
    return status != TC_OK && has_begun ? TC_ERROR_KERNEL : status;
}

static tc_status check_overlap(const tc_kernel *kernel, const tc_arg *args,
                               const struct frame *frame)
{
    const struct signature *signature = kernel->entry->signature;
    return signature_forbids_overlap(signature) && !frame->writes_nothing
               ? overlap_check(signature, args, frame)
               : TC_OK;
}

__attribute__((noinline)) static tc_status
launch_with_extra_steps(const tc_kernel *kernel, const tc_arg *args, const struct frame *frame)
{
    TRY(check_overlap(kernel, args, frame));
    TRY(clear_and_launch(kernel, frame));
    count_for_entry(kernel->entry, COUNTER_LAUNCHES);
    return TC_OK;
}

static inline tc_status run(const tc_kernel *kernel, const tc_arg *args, struct frame *frame,
                            tc_stream stream)
{
    if (frame->writes_nothing) {
        return TC_OK;
    }
    frame->words[SLOT_STREAM] = (int64_t)(uintptr_t)stream;
    return kernel->has_extra_steps ? launch_with_extra_steps(kernel, args, frame)
                                   : kernel->launch(kernel->state, frame);
}

tc_status kernel_check(const tc_kernel *kernel, const tc_arg *args, size_t nargs,
                       struct frame *frame)
{
    tc_status status = check(kernel, args, nargs, frame);
    return status == TC_OK ? TC_OK : fail_launch(kernel, status);
}

tc_status kernel_check_overlap(const tc_kernel *kernel, const tc_arg *args,
                               const struct frame *frame)
{
    tc_status status = check_overlap(kernel, args, frame);
    return status == TC_OK ? TC_OK : fail_launch(kernel, status);
}

tc_status kernel_run(const tc_kernel *kernel, struct frame *frame, tc_stream stream)
{
    frame->words[SLOT_STREAM] = (int64_t)(uintptr_t)stream;
    tc_status status = frame->writes_nothing ? TC_OK : clear_and_launch(kernel, frame);
    return status == TC_OK ? TC_OK : fail_launch(kernel, status);
}

HOT static tc_status launch_with_cuda(const tc_kernel *kernel, const tc_arg *args, size_t nargs,
                                      tc_stream stream)
{
    struct frame frame;
    bool switched = false;
    tc_status status = check(kernel, args, nargs, &frame);
    if (status == TC_OK) {
        status = device_enter_for(kernel->device, stream, &switched);
    }
    if (status == TC_OK) {
        status = run(kernel, args, &frame, stream);
    }
    device_leave(switched);
    return status == TC_OK ? TC_OK : fail_launch(kernel, status);
}

static tc_status launch_with_any_runtime(const tc_kernel *kernel, const tc_arg *args, size_t nargs,
                                         tc_stream stream)
{
    const struct gpu_runtime *runtime = kernel->device->runtime;
    struct frame frame;
    struct context_scope scope = {0};
    tc_status status = check(kernel, args, nargs, &frame);
    if (status == TC_OK) {
        status = runtime->begin_stream_scope(kernel->device, stream, &scope);
    }
    if (status == TC_OK) {
        status = run(kernel, args, &frame, stream);
    }
    runtime->end_scope(&scope);
    return status == TC_OK ? TC_OK : fail_launch(kernel, status);
}

static tc_status launch_on_host(const tc_kernel *kernel, const tc_arg *args, size_t nargs,
                                tc_stream stream)
{
    (void)stream;
    struct frame frame;
    tc_status status = check(kernel, args, nargs, &frame);
    if (status == TC_OK) {
        status = run(kernel, args, &frame, NULL);
    }
    return status == TC_OK ? TC_OK : fail_launch(kernel, status);
}

HOT tc_status tc_launch(tc_kernel *kernel, const tc_arg *args, size_t nargs, tc_stream stream)
{
    if (!kernel) {
        return fail(TC_ERROR_ARGUMENT, "tc_launch: the kernel is NULL");
    }
    return kernel->check_and_launch(kernel, args, nargs, stream);
}

static tc_status fill_on_host(const struct gpu_fill *fill, tc_stream stream)
{
    (void)stream;
    memset((void *)(uintptr_t)fill->address, fill->value, fill->size);
    return TC_OK;
}

/* `state` is the kernel as its ABI loaded it. */
static tc_status launch_into_own_queue(const void *state, const struct frame *frame)
{
    const tc_kernel *loaded = state;
    const struct gpu_queue queue = loaded->device->runtime->queue_of(frame_stream(frame));
    return loaded->launch_into(loaded->state, frame, &queue);
}

tc_status kernel_plan_launch(tc_kernel *kernel)
{
    if (!kernel->device) {
        kernel->check_and_launch = launch_on_host;
        kernel->fill = fill_on_host;
        return TC_OK;
    }
    bool is_cuda = kernel->device->runtime == &cuda_runtime;
    kernel->check_and_launch = is_cuda ? launch_with_cuda : launch_with_any_runtime;
    kernel->fill = kernel->device->runtime->fill;

    /* Where the launches are ours to make, an ABI's own `launch` makes them with CUDA. */
    if (!is_cuda && kernel->launch_into) {
        kernel->state = arena_copy(&kernel->arena, kernel, 1, sizeof *kernel);
        kernel->launch = launch_into_own_queue;
        kernel->launch_into = NULL;
    }
    return arena_status(&kernel->arena);
}
