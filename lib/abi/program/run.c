/* Makes the steps of a loaded program, one after the other. */
#include "abi/program/memory_steps.h"
#include "abi/program/program.h"

__attribute__((noinline)) static tc_status call_library(const struct launch_step *step,
                                                        const struct callee *callee,
                                                        const struct frame *frame,
                                                        const struct gpu_queue *queue)
{
    int64_t values[MAX_STEP_ARGUMENTS];
    struct frame inner;
    TRY(step_evaluate(step, frame, values));
    for (size_t i = 0; i < callee->slot_count; i++) {
        inner.words[callee->slots[i]] = values[i];
    }
    inner.words[SLOT_ZERO] = 0;
    inner.words[SLOT_STREAM] = (int64_t)(uintptr_t)queue->stream;
    inner.writes_nothing = false;
    tc_status status = queue->divert ? callee->abi->launch_into(callee->state, &inner, queue)
                                     : callee->abi->launch(callee->state, &inner);
    return status == TC_OK ? TC_OK : fail_within(status, "%s", step->kernel);
}

HOT tc_status program_launch_into(const void *state, const struct frame *frame,
                                  const struct gpu_queue *queue)
{
    const struct program *program = state;
    const struct launch_description *description = &program->description;
    bool has_begun = false;
    for (size_t i = 0; i < description->step_count; i++) {
        const struct launch_step *step = &description->steps[i];
        tc_status status;
        if (!step->is_call) {
            status = step_launch(step, description->device, frame, queue, &has_begun);
        } else if (program->callees[i]) {
            status = call_library(step, program->callees[i], frame, queue);
            has_begun |= status == TC_OK;
        } else {
            status = memory_step_run(step, frame, program->on_gpu ? queue : NULL, &has_begun);
        }
        if (status != TC_OK) {
            /* No other status may leave work on the stream. */
            return fail_within(has_begun ? TC_ERROR_KERNEL : status, "step %zu", i + 1);
        }
    }
    return TC_OK;
}

HOT tc_status program_launch(const void *state, const struct frame *frame)
{
    return program_launch_into(state, frame, &(struct gpu_queue){.stream = frame_stream(frame)});
}

bool program_can_launch_into(const void *state)
{
    const struct program *program = state;
    for (size_t i = 0; i < program->description.step_count; i++) {
        const struct callee *callee = program->callees[i];
        if (callee &&
            (!callee->abi->launch_into ||
             (callee->abi->can_launch_into && !callee->abi->can_launch_into(callee->state)))) {
            return false;
        }
    }
    return true;
}
