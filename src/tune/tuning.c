#include "tuning.h"

#include "../cache/open.h"
#include "../cli/files.h"
#include "../cli/memory.h"
#include "../cli/report.h"
#include "../measure/shape_list.h"
#include "build.h"
#include "space.h"

enum { FIRST_ARCH_WITH_SUFFIX = 90 };

static void add_candidate(struct tuning *tuning, struct candidate candidate)
{
    candidate.blueprint = &tuning->spec.blueprint;
    candidate.is_ours = tuning->candidate_count % tuning->shard_count == tuning->shard;
    tuning->candidates = grow(tuning->candidates, tuning->candidate_count, sizeof candidate);
    tuning->candidates[tuning->candidate_count++] = candidate;
}

static tc_status list_entries(struct tuning *tuning)
{
    const struct blueprint *blueprint = &tuning->spec.blueprint;
    struct command *command = tuning->workshop.command;
    tc_cache *cache;
    tc_status status = command_open_another(
        command,
        blueprint->from ? path_from(tuning->spec.document.directory, blueprint->from)
                        : command_value(command, &cache_option),
        &cache);
    for (size_t i = 0; status == TC_OK && blueprint->entries[i]; i++) {
        struct entries entries;
        status = entries_list(cache, blueprint->entries[i], &entries);
        for (size_t j = 0; status == TC_OK && j < entries.count; j++) {
            const tc_entry_info *info = tc_entry_describe(entries.items[j]);
            json_t *config =
                info->config ? keep_json(json_loads(info->config, 0, NULL)) : new_object();
            add_candidate(tuning, (struct candidate){.config = config,
                                                     .label = entry_label(entries.items[j]),
                                                     .identity = info->id,
                                                     .original = entries.items[j]});
        }
    }
    return status == TC_OK
               ? TC_OK
               : fail_within(status, "%s", node_place(node_member(blueprint->node, "entries")));
}

static tc_status list_candidates(struct tuning *tuning)
{
    const struct spec *spec = &tuning->spec;
    tuning->reference = (struct candidate){&spec->reference, spec->reference_config,
                                           "the reference", .identity = "reference"};
    if (spec->reference_config) {
        tuning->reference.identity = format("reference %s", json_text(spec->reference_config));
    }
    if (spec->blueprint.kind == FROM_ENTRIES) {
        return list_entries(tuning);
    }
    for (size_t i = 0; i < json_array_size(spec->configs); i++) {
        json_t *config = json_array_get(spec->configs, i);
        add_candidate(tuning, (struct candidate){.config = config,
                                                 .label = space_label(config, spec->configs),
                                                 .identity = json_text(config)});
    }
    return TC_OK;
}

static tc_status check_paths(const struct blueprint *blueprint, const char *key,
                             const char *const *paths)
{
    struct node member = node_member(blueprint->node, key);
    for (size_t i = 0; paths[i]; i++) {
        struct stat info;
        if (os_stat(path_from(blueprint->node.document->directory, paths[i]), &info) != TC_OK) {
            return fail_at(json_is_array(member.value) ? node_item(member, i) : member, "%s",
                           tc_last_error());
        }
    }
    return TC_OK;
}

static tc_status check_files(const struct blueprint *blueprint)
{
    const char *const source[] = {blueprint->source, NULL};
    tc_status status = check_paths(blueprint, "source", source);
    if (status == TC_OK) {
        status = check_paths(blueprint, "include", blueprint->include);
    }
    return status == TC_OK ? check_paths(blueprint, "depends", blueprint->depends) : status;
}

static tc_status find_target(struct tuning *tuning)
{
    const struct spec *spec = &tuning->spec;
    struct workshop *workshop = &tuning->workshop;
    bool has_reference = spec->reference_config != NULL;
    bool needs_gpu = blueprint_needs_gpu_target(&spec->blueprint) ||
                     (has_reference && blueprint_needs_gpu_target(&spec->reference));
    bool is_cuda = blueprint_is_cuda_source(&spec->blueprint) ||
                   (has_reference && blueprint_is_cuda_source(&spec->reference));
    workshop->target = workshop->target ? workshop->target : spec->target;
    if (is_cuda && same_text(workshop->target, "host")) {
        return fail_at(node_member(spec->blueprint.node, "target"), "a .cu file needs a GPU's");
    }
    if (workshop->target || !needs_gpu) {
        workshop->target = workshop->target ? workshop->target : "host";
        return TC_OK;
    }
    struct machine *gpu = &tuning->study.contest.machine;
    tc_status status = machine_identify(tuning->ordinal, gpu);
    if (status != TC_OK) {
        return fail(status, "%s; to build without a GPU, give --only build and --target",
                    tc_last_error());
    }
    workshop->target = format("sm_%d%s", gpu->arch, gpu->arch >= FIRST_ARCH_WITH_SUFFIX ? "a" : "");
    return TC_OK;
}

static tc_status gather_shapes(struct tuning *tuning, const struct entries *entries)
{
    struct spec *spec = &tuning->spec;
    const char *list = tuning->shape_list ? tuning->shape_list : spec->shape_list;
    tuning->shapes = list ? (struct shapes){0} : spec->shapes;
    tc_status status = list ? shape_list_read(list, spec->name, entries, &tuning->shapes) : TC_OK;
    if (status == TC_OK && !list && tuning->shapes.count == 0) {
        return fail_at(node_member(spec->blueprint.node, "shapes"),
                       "give some, or --shapes; [{}] will do for a kernel with no symbols");
    }
    shapes_share(&tuning->shapes, &spec->inputs);
    return status == TC_OK ? spec_check_judgeable(spec, &tuning->shapes) : status;
}

/* A list from production may well hold shapes that the kernel cannot take. A spec should not. */
static tc_status try_shapes(struct tuning *tuning)
{
    const struct spec *spec = &tuning->spec;
    tc_status status = gather_shapes(tuning, &spec->drafts);
    for (size_t i = 0; status == TC_OK && spec->drafts.count > 0 && i < tuning->shapes.count; i++) {
        struct shape *shape = &tuning->shapes.items[i];
        struct problem problem;
        status = problem_plan(shape, &spec->drafts, (tc_device){TC_DEVICE_HOST, 0}, &problem);
        if (status == TC_OK && !problem.is_planned && tuning->shapes.items == spec->shapes.items) {
            return fail(TC_ERROR_ARGUMENT, "%s: no config admits %s: %s", shape->origin,
                        problem.label, problem.misfit);
        }
    }
    return status;
}

static tc_status find_named_reference(struct tuning *tuning, struct contestant *reference)
{
    struct command *command = tuning->workshop.command;
    *reference =
        (struct contestant){PART_REFERENCE, "reference", .name = tuning->spec.reference_name};
    struct entries entries;
    tc_status status =
        command_open_another(command, command_value(command, &cache_option), &reference->cache);
    if (status == TC_OK) {
        status = entries_list(reference->cache, reference->name, &entries);
    }
    struct node node = node_member(tuning->spec.blueprint.node, "reference");
    return status == TC_OK ? TC_OK : fail_at(node, "%s", tc_last_error());
}

tc_status tuning_plan(struct tuning *tuning, bool will_measure)
{
    const struct spec *spec = &tuning->spec;
    struct contestant reference;
    tc_status status = list_candidates(tuning);
    if (status == TC_OK && tuning->workshop.may_build) {
        status = check_files(&spec->blueprint);
    }
    if (status == TC_OK && tuning->workshop.may_build && spec->reference_config) {
        status = check_files(&spec->reference);
    }
    if (status == TC_OK && will_measure) {
        status = try_shapes(tuning);
    }
    if (status == TC_OK && will_measure && spec->reference_name) {
        status = find_named_reference(tuning, &reference);
    }
    return status == TC_OK ? find_target(tuning) : status;
}

static bool is_built(const struct candidate *candidate)
{
    return candidate->entry || candidate->failure;
}

tc_status tuning_build(struct tuning *tuning, size_t count)
{
    struct candidate *reference = &tuning->reference;
    struct candidate **wanted = allocate(count + 1, sizeof(struct candidate *));
    size_t wanted_count = 0;
    if (reference->config && !is_built(reference)) {
        wanted[wanted_count++] = reference;
    }
    for (size_t i = 0; i < count && i < tuning->candidate_count; i++) {
        if (tuning->candidates[i].is_ours && !is_built(&tuning->candidates[i])) {
            wanted[wanted_count++] = &tuning->candidates[i];
        }
    }
    double start = seconds_now();
    tc_status status = build_all(&tuning->workshop, wanted, wanted_count);
    tuning->build_seconds += seconds_now() - start;
    if (status == TC_OK && reference->failure) {
        return fail(TC_ERROR_ARGUMENT, "the reference did not build: %s\nIts log is %s",
                    reference->failure, reference->log);
    }
    return status;
}

static tc_status enter_reference(struct tuning *tuning)
{
    struct contestant reference = {PART_REFERENCE, "reference", .entry = tuning->reference.entry};
    tc_status status =
        tuning->spec.reference_name ? find_named_reference(tuning, &reference) : TC_OK;
    if (status == TC_OK && (reference.entry || reference.name)) {
        study_add(&tuning->study, reference);
    }
    return status;
}

tc_status tuning_enter(struct tuning *tuning)
{
    struct contest *contest = &tuning->study.contest;
    *contest = (struct contest){contest->machine, tuning->spec.method, tuning->spec.tolerance,
                                .checker = tuning->spec.checker};
    tuning->entrants = allocate(tuning->candidate_count + 1, sizeof(struct candidate *));
    tc_status status = enter_reference(tuning);
    struct entries entries = {0};
    for (size_t i = 0; i < tuning->candidate_count; i++) {
        struct candidate *candidate = &tuning->candidates[i];
        if (candidate->entry) {
            tuning->entrants[contest->contestant_count] = candidate;
            study_add(&tuning->study, (struct contestant){PART_CANDIDATE, candidate->label,
                                                          .entry = candidate->entry});
            entries_add(&entries, candidate->entry);
        }
    }
    /* Without a signature in the spec, only now can a server's record be read. */
    if (status == TC_OK && tuning->spec.drafts.count == 0) {
        status = gather_shapes(tuning, &entries);
    }
    return status == TC_OK ? study_plan(&tuning->study, &entries, &tuning->shapes, tuning->ordinal)
                           : status;
}
