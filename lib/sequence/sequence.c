#include "sequence/sequence.h"

#include <stdlib.h>
#include <string.h>

#include "dispatch/lookup.h"
#include "model/overlap.h"
#include "state/counting.h"

enum { FIRST_CAPACITY = 16 };

tc_status tc_new_sequence(tc_cache *cache, tc_sequence **sequence)
{
    if (!sequence) {
        return fail(TC_ERROR_ARGUMENT, "tc_new_sequence: the place for the sequence is NULL");
    }
    *sequence = NULL;
    if (!cache) {
        return fail(TC_ERROR_ARGUMENT, "tc_new_sequence: the cache is NULL");
    }
    *sequence = calloc(1, sizeof **sequence);
    if (!*sequence) {
        return fail_no_memory();
    }
    (*sequence)->cache = cache;
    return TC_OK;
}

void tc_free_sequence(tc_sequence *sequence)
{
    if (!sequence) {
        return;
    }
    sequence_drop_graph(sequence);
    for (size_t i = 0; i < sequence->capacity; i++) {
        free(sequence->steps[i].words);
        kept_query_free(&sequence->steps[i].query);
    }
    free(sequence->steps);
    free(sequence);
}

tc_status tc_sequence_truncate(tc_sequence *sequence, size_t length)
{
    if (!sequence) {
        return fail(TC_ERROR_ARGUMENT, "tc_sequence_truncate: the sequence is NULL");
    }
    if (length > sequence->length) {
        return fail(TC_ERROR_ARGUMENT,
                    "tc_sequence_truncate: the length is %zu, and only tc_sequence_set can make "
                    "it %zu",
                    sequence->length, length);
    }
    sequence->length = length;
    return TC_OK;
}

static tc_status make_room(tc_sequence *sequence, size_t index)
{
    if (index < sequence->capacity) {
        return TC_OK;
    }
    size_t capacity = sequence->capacity > 0 ? 2 * sequence->capacity : FIRST_CAPACITY;
    struct sequence_step *steps = reallocarray(sequence->steps, capacity, sizeof *steps);
    if (!steps) {
        return fail_no_memory();
    }
    memset(steps + sequence->capacity, 0, (capacity - sequence->capacity) * sizeof *steps);
    sequence->steps = steps;
    sequence->capacity = capacity;
    return TC_OK;
}

static tc_status check_same_place(const tc_sequence *sequence, size_t index,
                                  const tc_kernel *kernel)
{
    size_t other = index == 0 ? 1 : 0;
    if (other < sequence->length && sequence->steps[other].kernel->device != kernel->device) {
        return fail(TC_ERROR_ARGUMENT,
                    "'%s' would run elsewhere than the other steps; give each device, and the "
                    "host, a sequence of its own",
                    kernel->entry->info.name);
    }
    return TC_OK;
}

static size_t count_words(const struct signature *signature)
{
    size_t count = signature->param_count;
    for (size_t i = 0; i < signature->symbol_count; i++) {
        count += !signature->symbols[i]->info.is_param;
    }
    return count;
}

static tc_status change_kernel(struct sequence_step *step, const tc_kernel *kernel)
{
    size_t count = count_words(kernel->entry->signature);
    /* A call has at most an argument for each word, and a workspace. */
    TRY(kept_query_reserve(&step->query, count + 1));
    /* One more, since an allocation of nothing may give NULL. */
    int64_t *words = reallocarray(step->words, count + 1, sizeof *words);
    if (!words) {
        return fail_no_memory();
    }
    step->kernel = kernel;
    step->words = words;
    step->word_count = count;
    step->has_shapeless_param = overlap_needs_arguments(kernel->entry->signature);
    return TC_OK;
}

static bool is_same_call(const struct sequence_step *step, const tc_kernel *kernel,
                         const struct frame *frame)
{
    return step->kernel == kernel && step->writes_nothing == frame->writes_nothing &&
           memcmp(step->words, frame->words, step->word_count * sizeof(int64_t)) == 0;
}

/* A query is kept only once it has come twice, so a step that always changes is not copied. */
static tc_status keep_call(tc_sequence *sequence, struct sequence_step *step,
                           const tc_kernel *kernel, const struct query *query,
                           const struct frame *frame)
{
    if (is_same_call(step, kernel, frame)) {
        TRY(step->has_shapeless_param ? kernel_check_overlap(kernel, query->args, frame) : TC_OK);
        kept_query_set(&step->query, query, kernel);
        return TC_OK;
    }
    TRY(kernel_check_overlap(kernel, query->args, frame));
    TRY(step->kernel == kernel ? TC_OK : change_kernel(step, kernel));
    memcpy(step->words, frame->words, step->word_count * sizeof(int64_t));
    kept_query_clear(&step->query);
    step->writes_nothing = frame->writes_nothing;
    step->has_changed = true;
    sequence->has_changed = true;
    return TC_OK;
}

static tc_status set_step(tc_sequence *sequence, size_t index, const struct query *query)
{
    if (index < sequence->capacity && kept_query_matches(&sequence->steps[index].query, query)) {
        return check_same_place(sequence, index, sequence->steps[index].kernel);
    }
    tc_kernel *kernel = NULL;
    struct frame frame;
    TRY(lookup_kernel(query, "tc_sequence_set", &kernel));
    TRY(kernel_check(kernel, query->args, query->nargs, &frame));
    TRY(check_same_place(sequence, index, kernel));
    TRY(make_room(sequence, index));
    return keep_call(sequence, &sequence->steps[index], kernel, query, &frame);
}

tc_status tc_sequence_set(tc_sequence *sequence, size_t index, const char *name, const tc_arg *args,
                          size_t nargs)
{
    if (!sequence) {
        return fail(TC_ERROR_ARGUMENT, "tc_sequence_set: the sequence is NULL");
    }
    if (index > sequence->length) {
        return fail(TC_ERROR_ARGUMENT,
                    "tc_sequence_set: step %zu would leave a gap; the next is %zu", index,
                    sequence->length);
    }
    const struct query query = {sequence->cache, name, args, nargs, MATCH_LAUNCH};
    TRY(set_step(sequence, index, &query));
    if (index == sequence->length) {
        sequence->length++;
    }
    return TC_OK;
}

void sequence_step_frame(const struct sequence_step *step, struct frame *frame)
{
    memcpy(frame->words, step->words, step->word_count * sizeof(int64_t));
    frame->words[SLOT_ZERO] = 0;
    frame->writes_nothing = step->writes_nothing;
}

tc_status sequence_run_step(const tc_sequence *sequence, size_t index, tc_stream stream)
{
    const struct sequence_step *step = &sequence->steps[index];
    struct frame frame;
    sequence_step_frame(step, &frame);
    tc_status status = kernel_run(step->kernel, &frame, stream);
    return status == TC_OK ? TC_OK : fail_within(status, "step %zu", index);
}

/* Not done as a step runs, since capturing it for a graph launches nothing. */
static void count_launches(const tc_sequence *sequence, size_t length)
{
    for (size_t i = 0; is_counting(sequence->cache) && i < length; i++) {
        if (!sequence->steps[i].writes_nothing) {
            count_for_entry(sequence->steps[i].kernel->entry, COUNTER_LAUNCHES);
        }
    }
}

static tc_status launch_one_by_one(const tc_sequence *sequence, tc_stream stream)
{
    for (size_t i = 0; i < sequence->length; i++) {
        tc_status status = sequence_run_step(sequence, i, stream);
        if (status != TC_OK) {
            count_launches(sequence, i);
            /* No other status may leave work on the stream. */
            return i > 0 ? TC_ERROR_KERNEL : status;
        }
    }
    count_launches(sequence, sequence->length);
    return TC_OK;
}

static tc_status launch_on_device(tc_sequence *sequence, tc_stream stream)
{
    bool is_capturing = false;
    TRY(stream_is_capturing(stream, &is_capturing));
    /* A graph cannot be launched into a capture. */
    if (is_capturing) {
        return launch_one_by_one(sequence, stream);
    }
    TRY(sequence_launch_graph(sequence, stream));
    count_launches(sequence, sequence->length);
    return TC_OK;
}

static tc_status launch_without_graph(const tc_sequence *sequence, const struct device *device,
                                      tc_stream stream)
{
    struct context_scope scope = {0};
    tc_status status = device->runtime->begin_stream_scope(device, stream, &scope);
    if (status == TC_OK) {
        status = launch_one_by_one(sequence, stream);
    }
    device->runtime->end_scope(&scope);
    return status;
}

tc_status tc_sequence_launch(tc_sequence *sequence, tc_stream stream)
{
    if (!sequence) {
        return fail(TC_ERROR_ARGUMENT, "tc_sequence_launch: the sequence is NULL");
    }
    const struct device *device = sequence->length > 0 ? sequence->steps[0].kernel->device : NULL;
    if (!device) {
        return launch_one_by_one(sequence, NULL);
    }
    if (device != sequence->device) {
        if (!device->runtime->has_graphs) {
            return launch_without_graph(sequence, device, stream);
        }
        sequence_drop_graph(sequence);
        sequence->device = device;
    }
    bool switched;
    tc_status status = device_enter_for(device, stream, &switched);
    if (status == TC_OK) {
        status = launch_on_device(sequence, stream);
    }
    device_leave(switched);
    return status;
}
