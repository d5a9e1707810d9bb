/*
 * Keeps a sequence's graph up to date. A step that we launch through the driver is patched from its
 * arguments. Any other is captured again as a model, whose nodes are copied. What neither can do,
 * and any failure on the way, is left to a rebuild, which also finds the right error.
 */
#include "sequence/sequence.h"
#include "state/cache.h"

enum outcome { PATCHED_NODE_BY_NODE, PATCHED_AT_ONCE, NOT_PATCHED };

static const char *name_of(const struct sequence_step *step)
{
    return step->kernel->entry->info.name;
}

static bool needs_a_model(const struct sequence_step *step)
{
    return step->has_changed && !step->writes_nothing &&
           (!step->kernel->launch_into || step->kernel->has_zeroed);
}

static void select_all(tc_sequence *sequence)
{
    for (size_t i = 0; i < sequence->length; i++) {
        sequence->steps[i].is_selected = true;
    }
}

static tc_status capture_step(tc_sequence *sequence, size_t index, struct capture *capture)
{
    struct sequence_step *step = &sequence->steps[index];
    TRY(sequence_run_step(sequence, index, sequence->stream));
    tc_status status = capture_mark(capture, &step->captured);
    return status == TC_OK ? TC_OK : fail_within(status, "step %zu: '%s'", index, name_of(step));
}

/* Captures the steps that are selected. Free the capture whatever the result. */
static tc_status capture_steps(tc_sequence *sequence, struct capture *capture)
{
    TRY(sequence->stream ? TC_OK : stream_create(&sequence->stream));
    TRY(capture_begin(sequence->stream, capture));
    for (size_t i = 0; i < sequence->length; i++) {
        if (sequence->steps[i].is_selected) {
            TRY(capture_step(sequence, i, capture));
        }
    }
    TRY(capture_end(capture));
    for (size_t i = 0; i < sequence->length; i++) {
        if (sequence->steps[i].is_selected) {
            capture_locate(capture, &sequence->steps[i].captured);
        }
    }
    return TC_OK;
}

static tc_status rebuild(tc_sequence *sequence)
{
    struct capture capture = {0};
    graph_free(&sequence->graph);
    select_all(sequence);
    tc_status status = capture_steps(sequence, &capture);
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

/* Returns how many steps have to be captured. */
static size_t select_models(tc_sequence *sequence)
{
    size_t count = 0;
    /* A model shows that it may start early only by its edge from a node ahead of it. */
    bool needs_node_ahead = false;
    for (size_t i = sequence->length; i-- > 0;) {
        struct sequence_step *step = &sequence->steps[i];
        step->is_selected = needs_a_model(step) || (needs_node_ahead && step->nodes.count > 0);
        if (step->is_selected) {
            needs_node_ahead =
                needs_a_model(step) && graph_starts_early(&sequence->graph, step->nodes);
            count++;
        }
    }
    /* From about two steps in three, it is quicker to patch the whole graph in one call. */
    if (3 * count < 2 * sequence->length) {
        return count;
    }
    select_all(sequence);
    return sequence->length;
}

static bool patch_all_at_once(tc_sequence *sequence, const struct capture *models)
{
    for (size_t i = 0; i < sequence->length; i++) {
        const struct sequence_step *step = &sequence->steps[i];
        if (!step->nodes.is_known || !step->captured.is_known ||
            step->captured.count != step->nodes.count) {
            return false;
        }
    }
    return graph_patch_all(&sequence->graph, models);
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

static tc_status patch_next_fill(const struct gpu_fill *fill, void *context)
{
    struct patcher *patcher = context;
    if (patcher->next == patcher->end || !graph_patch_fill(patcher->graph, patcher->next, fill)) {
        return TC_ERROR_UNSUPPORTED;
    }
    patcher->next++;
    return TC_OK;
}

static bool patch_from_arguments(struct graph *graph, const struct sequence_step *step)
{
    struct patcher patcher = {graph, step->nodes.first, step->nodes.first + step->nodes.count};
    const struct gpu_queue queue = {
        .divert = patch_next_node, .divert_fill = patch_next_fill, .context = &patcher};
    struct frame frame;
    sequence_step_frame(step, &frame);
    return step->kernel->launch_into(step->kernel->state, &frame, &queue) == TC_OK &&
           patcher.next == patcher.end;
}

static bool patch_step(struct graph *graph, const struct sequence_step *step,
                       const struct capture *models)
{
    if (!step->nodes.is_known) {
        return false;
    }
    if (step->writes_nothing) {
        return step->nodes.count == 0;
    }
    return needs_a_model(step) ? graph_patch_like(graph, step->nodes, models, step->captured)
                               : patch_from_arguments(graph, step);
}

/* Logs why, if the graph has to be built. */
static enum outcome try_patching(tc_sequence *sequence, struct capture *models)
{
    const struct logger *logger = &sequence->cache->logger;
    if (sequence->graph_length != sequence->length) {
        log_message(logger, TC_LOG_INFO, "building a graph for a sequence of length %zu",
                    sequence->length);
        return NOT_PATCHED;
    }
    size_t selected_count = select_models(sequence);
    if (selected_count > 0 && capture_steps(sequence, models) != TC_OK) {
        capture_free(models);
        log_message(logger, TC_LOG_INFO, "building a graph again, after this: %s", tc_last_error());
        return NOT_PATCHED;
    }
    if (selected_count == sequence->length && patch_all_at_once(sequence, models)) {
        return PATCHED_AT_ONCE;
    }
    for (size_t i = 0; i < sequence->length; i++) {
        const struct sequence_step *step = &sequence->steps[i];
        if (step->has_changed && !patch_step(&sequence->graph, step, models)) {
            log_message(logger, TC_LOG_INFO,
                        "building a graph again, since no patch can make step %zu ('%s')", i,
                        name_of(step));
            return NOT_PATCHED;
        }
    }
    return PATCHED_NODE_BY_NODE;
}

static tc_status update_and_launch(tc_sequence *sequence, tc_stream stream)
{
    struct capture models = {0};
    enum outcome outcome = try_patching(sequence, &models);
    tc_status status = outcome == NOT_PATCHED ? rebuild(sequence) : TC_OK;
    if (status == TC_OK) {
        status = graph_launch(&sequence->graph, stream);
    }
    /* The rest has waited until the GPU has something to do. */
    if (outcome == PATCHED_AT_ONCE) {
        graph_list_nodes(&sequence->graph, &models);
    }
    capture_free(&models);
    for (size_t i = 0; i < sequence->length; i++) {
        sequence->steps[i].has_changed = false;
    }
    sequence->has_changed = false;
    return status;
}

tc_status sequence_launch_graph(tc_sequence *sequence, tc_stream stream)
{
    if (!sequence->has_changed && sequence->graph_length == sequence->length) {
        return graph_launch(&sequence->graph, stream);
    }
    struct context_scope scope;
    tc_status status = device_begin_scope(sequence->device, &scope);
    if (status == TC_OK) {
        status = update_and_launch(sequence, stream);
    }
    device_end_scope(&scope);
    return status;
}

void sequence_drop_graph(tc_sequence *sequence)
{
    if (!sequence->stream) {
        return;
    }
    /* Even if the scope fails, it is better to try than to leak. */
    struct context_scope scope;
    device_begin_scope(sequence->device, &scope);
    graph_free(&sequence->graph);
    driver.cuStreamDestroy(sequence->stream);
    device_end_scope(&scope);
    sequence->stream = NULL;
    sequence->graph_length = 0;
}
