/* All that can be listed and checked before anything is built. */
#include "../cache/open.h"
#include "../cli/files.h"
#include "../cli/memory.h"
#include "../cli/values.h"
#include "../shapes/shape_list.h"
#include "space.h"
#include "spec_files.h"
#include "tuning.h"

enum { FIRST_ARCH_WITH_SUFFIX = 90 };

static void add_candidate(struct tuning *tuning, struct candidate candidate)
{
    candidate.build_spec = &tuning->spec.build_spec;
    candidate.is_ours = tuning->candidate_count % tuning->shard_count == tuning->shard;
    tuning->candidates = grow(tuning->candidates, tuning->candidate_count, sizeof candidate);
    tuning->candidates[tuning->candidate_count++] = candidate;
}

static void add_original(struct tuning *tuning, const tc_entry *entry)
{
    const tc_entry_info *info = tc_entry_describe(entry);
    json_t *config = parse_json(info->config);
    const struct candidate candidate = {
        .config = config ? config : new_object(),
        .label = entry_label(entry),
        .identity = info->id,
        .original = entry,
    };
    add_candidate(tuning, candidate);
}

static tc_status list_entries(struct tuning *tuning)
{
    const struct build_spec *build_spec = &tuning->spec.build_spec;
    const struct command *command = tuning->build_options.command;
    const char *path = command_value(command, &cache_option);
    if (build_spec->from) {
        path = build_spec_path(build_spec, build_spec->from);
    }
    tc_cache *cache;
    tc_status status = command_open_another(command, path, &cache);
    for (size_t i = 0; status == TC_OK && build_spec->entries[i]; i++) {
        struct entries entries;
        status = entries_list(cache, build_spec->entries[i], &entries);
        for (size_t j = 0; status == TC_OK && j < entries.count; j++) {
            add_original(tuning, entries.items[j]);
        }
    }
    if (status != TC_OK) {
        return fail_at(node_member(build_spec->node, "entries"), "%s", tc_last_error());
    }
    return TC_OK;
}

static tc_status list_candidates(struct tuning *tuning)
{
    const struct spec *spec = &tuning->spec;
    tuning->reference = (struct candidate){&spec->reference, spec->reference_config,
                                           "the reference", .identity = "reference"};
    if (spec->reference_config) {
        tuning->reference.identity = format("reference %s", json_text(spec->reference_config));
    }
    if (spec->build_spec.kind == FROM_ENTRIES) {
        return list_entries(tuning);
    }
    const json_t *constants = space_constants(spec->configs);
    for (size_t i = 0; i < json_array_size(spec->configs); i++) {
        json_t *config = json_array_get(spec->configs, i);
        add_candidate(tuning, (struct candidate){.config = config,
                                                 .label = space_label(config, constants),
                                                 .identity = json_text(config)});
    }
    return TC_OK;
}

static tc_status check_default(const struct tuning *tuning)
{
    size_t matches = 0;
    for (size_t i = 0; i < tuning->candidate_count; i++) {
        if (space_config_has(tuning->candidates[i].config, tuning->spec.default_config)) {
            matches++;
        }
    }
    if (matches != 1) {
        return fail_at(node_member(tuning->spec.build_spec.node, "default"),
                       "it must pick one config, and picks %zu", matches);
    }
    return TC_OK;
}

static tc_status find_target(struct tuning *tuning)
{
    const struct spec *spec = &tuning->spec;
    struct build_options *build_options = &tuning->build_options;
    bool has_reference = spec->reference_config != NULL;
    bool needs_gpu = build_spec_needs_gpu_target(&spec->build_spec) ||
                     (has_reference && build_spec_needs_gpu_target(&spec->reference));
    bool is_cuda = build_spec_is_cuda_source(&spec->build_spec) ||
                   (has_reference && build_spec_is_cuda_source(&spec->reference));
    build_options->target = build_options->target ? build_options->target : spec->target;
    if (is_cuda && same_text(build_options->target, "host")) {
        return fail_at(node_member(spec->build_spec.node, "target"), "a .cu file needs a GPU's");
    }
    if (!build_options->target && !needs_gpu) {
        build_options->target = "host";
    }
    if (build_options->target) {
        return TC_OK;
    }
    struct machine *gpu = &tuning->results.benchmark.machine;
    tc_status status = machine_identify(tuning->ordinal, gpu);
    if (status != TC_OK) {
        return fail(status, "%s; to build without a GPU, give --only build and --target",
                    tc_last_error());
    }
    build_options->target =
        format("sm_%d%s", gpu->arch, gpu->arch >= FIRST_ARCH_WITH_SUFFIX ? "a" : "");
    return TC_OK;
}

tc_status tuning_gather_shapes(struct tuning *tuning, const struct entries *entries)
{
    struct spec *spec = &tuning->spec;
    const char *list = tuning->shape_list ? tuning->shape_list : spec->shape_list;
    tuning->shapes = list ? (struct shapes){0} : spec->shapes;
    const struct shape_list file = {list, spec->name, entries, .shared = &spec->inputs};
    tc_status status = list ? shape_list_read(&file, &tuning->shapes) : TC_OK;
    if (status == TC_OK && !list && tuning->shapes.count == 0) {
        return fail_at(node_member(spec->build_spec.node, "shapes"),
                       "give some, or --shapes; [{}] will do for a kernel with no symbols");
    }
    if (!list) {
        status = shapes_share(&tuning->shapes, &spec->inputs);
    }
    return status == TC_OK ? spec_check_judgeable(spec, &tuning->shapes) : status;
}

/* A list from production may well hold shapes that the kernel cannot take. A spec should not. */
static tc_status try_shapes(struct tuning *tuning)
{
    const struct spec *spec = &tuning->spec;
    TRY(tuning_gather_shapes(tuning, &spec->drafts));
    for (size_t i = 0; spec->drafts.count > 0 && i < tuning->shapes.count; i++) {
        struct shape *shape = &tuning->shapes.items[i];
        struct problem problem;
        TRY(problem_plan(shape, &spec->drafts, (tc_device){TC_DEVICE_HOST, 0}, &problem));
        if (!problem.is_planned && tuning->shapes.items == spec->shapes.items) {
            return fail(TC_ERROR_ARGUMENT, "%s: no config admits %s: %s", shape->origin,
                        problem.label, problem.misfit);
        }
    }
    return TC_OK;
}

static tc_status find_named_reference(struct tuning *tuning)
{
    const struct command *command = tuning->build_options.command;
    const char *path = command_value(command, &cache_option);
    tc_status status = command_open_another(command, path, &tuning->reference_cache);
    if (status == TC_OK) {
        struct entries entries;
        status = entries_list(tuning->reference_cache, tuning->spec.reference_name, &entries);
    }
    if (status != TC_OK) {
        return fail_at(node_member(tuning->spec.build_spec.node, "reference"),
                       "%s; add that kernel to the cache first, or give its \"source\" here",
                       tc_last_error());
    }
    return TC_OK;
}

static tc_status plan_measuring(struct tuning *tuning)
{
    tc_status status = spec_files_check_for_measuring(&tuning->spec);
    if (status == TC_OK) {
        status = try_shapes(tuning);
    }
    return status == TC_OK && tuning->spec.reference_name ? find_named_reference(tuning) : status;
}

tc_status tuning_plan(struct tuning *tuning)
{
    TRY(list_candidates(tuning));
    if (tuning->spec.default_config) {
        TRY(check_default(tuning));
    }
    if (tuning->build_options.may_build) {
        TRY(spec_files_check_for_building(&tuning->spec));
    }
    if (tuning->will_measure) {
        TRY(plan_measuring(tuning));
    }
    return find_target(tuning);
}
