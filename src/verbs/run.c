#include "../cache/open.h"
#include "../call/results.h"
#include "../call/saving.h"
#include "../cli/memory.h"
#include "../cli/streams.h"
#include "../measure/method.h"
#include "base/hash.h"
#include "verbs.h"

enum { PROCESSOR_UNDECIDED = PROCESSOR_HOST - 1 };

static const struct option out_option = {
    .name = "--out",
    .value_name = "PARAM=FILE",
    .help = "save a tensor as .npy after the run; may be repeated",
    .is_repeatable = true,
};
static const struct option device_option = {
    .name = "--device",
    .value_name = "N|host",
    .help = "where to run (default: GPU 0, or the host for host code)",
};
static const struct option *const options[] = {
    &out_option,  &seed_option,        &device_option, &trust_option,
    &copy_option, &trusted_key_option, NULL,
};

struct run {
    struct assignments inputs;
    struct assignments outputs;
    int64_t seed;
    int64_t ordinal;
    struct processor processor;
    struct call call;
    struct storage storage;
    bool *changed; /* per operand */
};

static tc_status read_command(struct command *command, struct run *run)
{
    tc_status status = command_number(command, &seed_option, INT64_MAX, &run->seed);
    if (same_text(command_value(command, &device_option), "host")) {
        run->ordinal = PROCESSOR_HOST;
    } else if (status == TC_OK) {
        status = command_number(command, &device_option, MAX_DEVICES - 1, &run->ordinal);
    }
    if (status == TC_OK) {
        status = assignments_from_operands(&run->inputs, command);
    }
    for (size_t i = 0; status == TC_OK && command_nth_value(command, &out_option, i); i++) {
        status =
            assignments_add(&run->outputs, command, command_nth_value(command, &out_option, i));
    }
    return status;
}

/* The driver is asked only about a name that has variants of both kinds. */
static int default_processor(const struct entries *variants)
{
    size_t host_count = 0;
    for (size_t i = 0; i < variants->count; i++) {
        host_count += same_text(tc_entry_describe(variants->items[i])->target, "host");
    }
    const struct device *gpu;
    if (host_count == variants->count || (host_count > 0 && device_find(0, &gpu) != TC_OK)) {
        return PROCESSOR_HOST;
    }
    return 0;
}

static tc_status choose(tc_cache *cache, const char *name, struct run *run)
{
    struct entries variants;
    TRY(entries_list(cache, name, &variants));
    TRY(entries_check_variants(cache, name));
    TRY(entries_keep_runnable(&variants, name));
    const char *refusal = tc_entry_describe(variants.items[0])->refusal;
    if (variants.count == 1 && refusal) {
        return fail(TC_ERROR_UNSUPPORTED, "'%s' cannot be loaded: %s", name, refusal);
    }
    if (run->ordinal == PROCESSOR_UNDECIDED) {
        run->ordinal = default_processor(&variants);
    }
    TRY(processor_open((int)run->ordinal, &run->processor));
    struct plan_request request = {&run->inputs, &run->outputs, run->processor.device};
    return call_choose(cache, name, &variants, &request, &run->call);
}

static struct hash contents_of(const struct buffer *buffer)
{
    return hash_of(buffer->host, buffer->size);
}

/* Notes which tensors the kernel changes, since producers rarely record that. */
static tc_status launch(tc_kernel *kernel, struct run *run)
{
    const struct plan *plan = &run->call.plan;
    const struct buffer *buffers = run->storage.buffers;
    struct hash *before = allocate(plan->operand_count, sizeof *before);
    run->changed = allocate(plan->operand_count, sizeof *run->changed);
    for (size_t i = 0; i < plan->operand_count; i++) {
        before[i] = contents_of(&buffers[i]);
    }
    tc_status status = tc_launch(kernel, plan->args, plan->arg_count, NULL);
    if (status == TC_OK) {
        status = processor_wait(&run->processor);
    }
    for (size_t i = 0; status == TC_OK && i < plan->operand_count; i++) {
        status = buffer_download(&buffers[i]);
        struct hash after = contents_of(&buffers[i]);
        run->changed[i] = !hash_equal(&before[i], &after);
    }
    return status;
}

static tc_status perform(struct run *run)
{
    const struct plan *plan = &run->call.plan;
    tc_kernel *kernel = NULL;
    struct saving saving;
    TRY(storage_allocate(&run->processor, &run->call, &run->storage));
    TRY(saving_plan(&run->outputs, plan, &run->storage, &saving));
    TRY(tc_load(run->call.entry, run->processor.device.device_id, &kernel));
    TRY(storage_fill(&run->storage, plan, (uint64_t)run->seed));
    TRY(launch(kernel, run));
    return saving_write(&saving);
}

static tc_status run_kernel(struct command *command)
{
    struct run run = {.ordinal = PROCESSOR_UNDECIDED};
    tc_status status = read_command(command, &run);
    if (status == TC_OK) {
        status = command_open_cache(command);
    }
    if (status == TC_OK) {
        status = choose(command->cache, command->operands[0], &run);
    }
    if (status == TC_OK) {
        int output = streams_divert_output();
        status = perform(&run);
        streams_restore_output(output);
    }
    if (status == TC_OK) {
        struct results results = {&run.call, &run.processor, &run.storage, run.changed,
                                  &run.outputs};
        results_print(command, &results);
    }
    storage_free(&run.storage);
    processor_close(&run.processor);
    return status;
}

const struct verb run_verb = {
    .name = "run",
    .operands = "NAME|@ID [NAME=VALUE]...",
    .min_operands = 1,
    .max_operands = ANY_NUMBER,
    .options = options,
    .summary = "launch a kernel on .npy files or random inputs",
    .description =
        "Launches the variant that a program would get, once, and sums up each tensor.\n"
        "Give numbers and symbols by name, unless an input file determines them. A tensor's\n"
        "value is a .npy file, 'random' or 'zeros'. By default outputs are zeros, optional\n"
        "tensors are left out, and the rest are random. A pointer of unknown shape takes a\n"
        "file, 'random:COUNT' or 'zeros:COUNT'. bf16 and fp8 are read from floats or from\n"
        "their bits, and saved as float32; sub-byte types are packed in uint8.\n",
    .examples = "  tilecache run matmul m=128\n"
                "  tilecache run matmul A=a.npy B=b.npy --out C=c.npy\n"
                "  tilecache run axpy n=1000 alpha=0.5 --seed 7 --out x=x.npy --out y=y.npy\n",
    .run = run_kernel,
};
