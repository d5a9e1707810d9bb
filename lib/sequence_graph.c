/*
 * Keeps a sequence's graph up to date. A step that we launch through the driver is patched from its
 * arguments. Any other is captured again as a model, whose nodes are copied. What neither can do,
 * and any failure on the way, is left to a rebuild, which also finds the right error.
 */
#include "cache.h"
#include "sequence.h"

enum selection { EVERY_STEP, STEPS_THAT_NEED_A_MODEL };

static const char *name_of(const struct sequence_step *step)
{
    return step->kernel->entry->info.name;
}

static bool needs_a_model(const struct sequence_step *step)
{
    return step->has_changed && !step->writes_nothing &&
           (!step->kernel->launch_into || step->kernel->has_zeroed);
}

static tc_status capture_step(tc_sequence *sequence, size_t index, struct capture *capture)
{
    struct sequence_step *step = &sequence->steps[index];
    tc_status status = sequence_run_step(sequence, index, sequence->stream);
    if (status != TC_OK) {
        return status;
    }
    status = capture_mark(capture, &step->captured);
    return status == TC_OK ? TC_OK : fail_within(status, "step %zu: '%s'", index, name_of(step));
}

/* Free the capture whatever the result. */
static tc_status capture_steps(tc_sequence *sequence, enum selection selection,
                               struct capture *capture)
{
    tc_status status = sequence->stream ? TC_OK : stream_create(&sequence->stream);
    if (status == TC_OK) {
        status = capture_begin(sequence->stream, capture);
    }
    for (size_t i = 0; status == TC_OK && i < sequence->length; i++) {
        if (selection == EVERY_STEP || needs_a_model(&sequence->steps[i])) {
            status = capture_step(sequence, i, capture);
        }
    }
    return status == TC_OK ? capture_end(capture) : status;
}

static tc_status rebuild(tc_sequence *sequence)
{
    struct capture capture = {0};
    graph_free(&sequence->graph);
    tc_status status = capture_steps(sequence, EVERY_STEP, &capture);
    if (status == TC_OK) {
        status = graph_make(&capture, &sequence->graph);
    }
    capture_free(&capture);
    for (size_t i = 0; i < sequence->length; i++) {
        sequence->steps[i].nodes = sequence->steps[i].captured;
    }
    sequence->graph_length = status == TC_OK ? sequence->length : 0;
    return status;
}

/* A model shows that it may start early only by its edge from the step ahead. */
static enum selection select_models(const tc_sequence *sequence)
{
    for (size_t i = 0; i < sequence->length; i++) {
        const struct sequence_step *step = &sequence->steps[i];
        if (needs_a_model(step) && graph_starts_early(&sequence->graph, step->nodes)) {
            return EVERY_STEP;
        }
    }
    return STEPS_THAT_NEED_A_MODEL;
}

static bool patch_from_model(tc_sequence *sequence, const struct sequence_step *step,
                             struct capture *models)
{
    if (!models->graph && capture_steps(sequence, select_models(sequence), models) != TC_OK) {
        return false;
    }
    return graph_patch_like(&sequence->graph, step->nodes, models, step->captured);
}

struct patcher {
    struct graph *graph;
    size_t next;
    size_t end;
};

static tc_status patch_next_node(const struct gpu_launch *launch, void *context)
{
    struct patcher *patcher = context;
    if (patcher->next == patcher->end || !graph_patch(patcher->graph, patcher->next, launch)) {
        return TC_ERROR_UNSUPPORTED;
    }
    patcher->next++;
    return TC_OK;
}

static bool patch_from_arguments(struct graph *graph, const struct sequence_step *step)
{
    struct patcher patcher = {graph, step->nodes.first, step->nodes.first + step->nodes.count};
    const struct gpu_queue queue = {.divert = patch_next_node, .context = &patcher};
    struct frame frame;
    sequence_step_frame(step, &frame);
    return step->kernel->launch_into(step->kernel->state, &frame, &queue) == TC_OK &&
           patcher.next == patcher.end;
}

static bool patch_step(tc_sequence *sequence, const struct sequence_step *step,
                       struct capture *models)
{
    if (step->writes_nothing) {
        return step->nodes.count == 0;
    }
    if (!capture_has_in_order(&sequence->graph.original, step->nodes)) {
        return false;
    }
    return needs_a_model(step) ? patch_from_model(sequence, step, models)
                               : patch_from_arguments(&sequence->graph, step);
}

/* Returns the first step that could not be patched, or the length. */
static size_t patch_changed_steps(tc_sequence *sequence)
{
    struct capture models = {0};
    size_t index = 0;
    for (; index < sequence->length; index++) {
        const struct sequence_step *step = &sequence->steps[index];
        if (step->has_changed && !patch_step(sequence, step, &models)) {
            break;
        }
    }
    capture_free(&models);
    return index;
}

static tc_status patch_or_rebuild(tc_sequence *sequence)
{
    const struct logger *logger = &sequence->cache->logger;
    if (sequence->graph_length != sequence->length) {
        log_message(logger, TC_LOG_INFO, "building a graph for a sequence of length %zu",
                    sequence->length);
        return rebuild(sequence);
    }
    size_t obstacle = patch_changed_steps(sequence);
    if (obstacle == sequence->length) {
        return TC_OK;
    }
    log_message(logger, TC_LOG_INFO,
                "building a graph again, since step %zu ('%s') has changed more than a patch can",
                obstacle, name_of(&sequence->steps[obstacle]));
    return rebuild(sequence);
}

tc_status sequence_update_graph(tc_sequence *sequence)
{
    if (!sequence->has_changed && sequence->graph_length == sequence->length) {
        return TC_OK;
    }
    struct visit visit;
    tc_status status = device_begin_visit(sequence->device, &visit);
    if (status == TC_OK) {
        status = patch_or_rebuild(sequence);
    }
    device_end_visit(&visit);
    if (status == TC_OK) {
        for (size_t i = 0; i < sequence->length; i++) {
            sequence->steps[i].has_changed = false;
        }
        sequence->has_changed = false;
    }
    return status;
}

void sequence_drop_graph(tc_sequence *sequence)
{
    if (!sequence->stream) {
        return;
    }
    /* Even if the visit fails, it is better to try than to leak. */
    struct visit visit;
    device_begin_visit(sequence->device, &visit);
    graph_free(&sequence->graph);
    driver.cuStreamDestroy(sequence->stream);
    device_end_visit(&visit);
    sequence->stream = NULL;
    sequence->graph_length = 0;
}
