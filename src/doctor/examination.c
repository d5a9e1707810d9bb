#include "examination.h"

#include <string.h>

#include "../cache/entries.h"
#include "../cli/memory.h"
#include "../cli/values.h"
#include "../data/processor.h"
#include "base/elf.h"
#include "libraries.h"
#include "model/target.h"

/* Where the variants of one name can run. */
struct runnable_places {
    bool has_gpu_variant;
    bool has_cuda_variant;
    bool has_host_variant;
    bool has_other_cpu;
    uint64_t fitting_gpus; /* a bit for each */
    uint64_t sound_gpus;   /* those among them whose variant has no finding */
    bool host_is_sound;
    json_t *targets; /* has a key for each */
};

static void add_failure(struct examination *examination, const char *subject, tc_status status,
                        const char *message)
{
    struct finding finding = {"damage", subject, message, "add, import or compile it again"};
    if (status == TC_ERROR_IO || status == TC_ERROR_UNTRUSTED) {
        finding.check = "permissions";
        finding.remedy = "let this user read it, and search the directories above it";
    } else if (status == TC_ERROR_UNSUPPORTED) {
        finding.check = "support";
        finding.remedy = "use a newer libtilecache";
    }
    findings_add_message(examination->findings, finding);
}

static void note_damage(const char *subject, tc_status status, const char *problem, void *context)
{
    if (status != TC_OK) {
        add_failure(context, subject, status, problem);
    }
}

static tc_status check_loads(struct examination *examination, const tc_entry *entry, int device,
                             bool *is_sound)
{
    const tc_entry_info *info = tc_entry_describe(entry);
    tc_status status = tc_check_load(entry);
    *is_sound = status == TC_OK;
    if (!*is_sound) {
        add_failure(examination, entry_subject(entry), status, tc_last_error());
    }
    if (info->cpu && status != TC_ERROR_CORRUPT) {
        const char *place =
            format("%s@%llu", info->binary_path, (unsigned long long)info->binary_offset);
        set_flag(examination->libraries, hash_text(place, strlen(place)), true);
        *is_sound &= libraries_check(entry, examination->findings);
    }
    if (!*is_sound || !examination->should_load) {
        return TC_OK;
    }
    const char *problem = NULL;
    status = probe_load(entry, device, &problem);
    if (problem) {
        *is_sound = false;
        findings_add_message(examination->findings,
                             (struct finding){"load", entry_subject(entry), problem,
                                              "build it again for this machine, and replace it"});
    }
    return status;
}

static uint64_t gpus_that_fit(const struct gpus *gpus, const struct target *target)
{
    uint64_t fitting = 0;
    for (int i = 0; i < gpus->count; i++) {
        fitting |= (uint64_t)(target_affinity(target, gpus->items[i].arch) > 0) << i;
    }
    return fitting;
}

static tc_status examine_entry(struct examination *examination, const tc_entry *entry,
                               struct runnable_places *reach)
{
    const tc_entry_info *info = tc_entry_describe(entry);
    bool is_for_other_cpu = info->cpu && !same_text(info->cpu, elf_own_cpu());
    const char *label =
        is_for_other_cpu ? format("%s (%s)", info->target, info->cpu) : info->target;
    set_flag(reach->targets, label, true);

    struct target target;
    if (info->refusal || target_parse(info->target, &target) != TC_OK) {
        findings_add_message(examination->findings,
                             (struct finding){"refused", entry_subject(entry),
                                              info->refusal ? info->refusal : tc_last_error(),
                                              "compile it in another way, or leave it out"});
        return TC_OK;
    }
    if (is_for_other_cpu) {
        reach->has_other_cpu = true;
        return TC_OK;
    }
    if (target_is_host(&target)) {
        bool is_sound = false;
        tc_status status = check_loads(examination, entry, 0, &is_sound);
        reach->has_host_variant = true;
        reach->host_is_sound |= is_sound;
        return status;
    }
    reach->has_gpu_variant = true;
    reach->has_cuda_variant |= !target_is_amd(&target);
    uint64_t fitting = gpus_that_fit(examination->gpus, &target);
    if (fitting == 0) {
        return TC_OK;
    }
    bool is_sound = false;
    tc_status status = check_loads(examination, entry, __builtin_ctzll(fitting), &is_sound);
    reach->fitting_gpus |= fitting;
    reach->sound_gpus |= is_sound ? fitting : 0;
    return status;
}

static void check_reach(struct examination *examination, const char *name,
                        const struct runnable_places *reach)
{
    const struct gpus *gpus = examination->gpus;
    if (reach->has_other_cpu && !reach->has_gpu_variant && !reach->has_host_variant) {
        findings_add(examination->findings,
                     (struct finding){"target", name,
                                      format("no variant is built for %s", elf_own_cpu()),
                                      "compile one on a machine like this, and add it"});
    }
    if (reach->has_gpu_variant && !reach->has_host_variant && *gpus->problem) {
        bool needs_hip = !reach->has_cuda_variant && *gpus->hip_problem;
        findings_add_message(
            examination->findings,
            (struct finding){"driver", name, needs_hip ? gpus->hip_problem : gpus->problem,
                             "see whether nvidia-smi or rocminfo works for this user"});
    }
    for (int i = 0; reach->has_gpu_variant && i < gpus->count; i++) {
        const struct gpu *gpu = &gpus->items[i];
        if (!(reach->fitting_gpus >> i & 1)) {
            const struct arch_name arch = arch_name(gpu->arch);
            const char *problem = format("no variant runs on %s (%s)", gpu->model, arch.text);
            const char *remedy = format("compile one for %s, and add it", arch.text);
            findings_add(examination->findings, (struct finding){"target", name, problem, remedy});
        }
    }
}

static void add_name_row(struct examination *examination, const char *name,
                         const struct runnable_places *reach)
{
    json_t *targets = json_array();
    for (void *item = json_object_iter(reach->targets); item;
         item = json_object_iter_next(reach->targets, item)) {
        json_array_append_new(targets, json_string(json_object_iter_key(item)));
    }
    json_t *places = json_array();
    if (reach->host_is_sound) {
        json_array_append_new(places, json_string(processor_name(PROCESSOR_HOST)));
    }
    for (int i = 0; i < examination->gpus->count; i++) {
        if (reach->sound_gpus >> i & 1) {
            json_array_append_new(places, json_string(processor_name(i)));
        }
    }
    json_t *row = add_row(examination->names);
    set_text(row, "name", name);
    json_object_set_new(row, "built_for", targets);
    json_object_set_new(row, "runs_on", places);
}

/* Entries that only share a producer's name are not variants, and must each run. */
static bool are_variants(const tc_entry *first, const tc_entry *other)
{
    const tc_entry_info *info = tc_entry_describe(first);
    return first == other ||
           (info->is_filed && same_text(info->name, tc_entry_describe(other)->name));
}

tc_status examine_cache(struct examination *examination, tc_cache *cache)
{
    tc_verify(cache, note_damage, examination);
    struct entries entries = {0};
    tc_status status = entries_list(cache, NULL, &entries);
    if (status != TC_OK && json_array_size(examination->findings) == 0) {
        add_failure(examination, "the cache", status, tc_last_error());
    }
    for (size_t i = 0; i < entries.count;) {
        const tc_entry *first = entries.items[i];
        struct runnable_places reach = {.targets = new_object()};
        for (; i < entries.count && are_variants(first, entries.items[i]); i++) {
            status = examine_entry(examination, entries.items[i], &reach);
            if (status != TC_OK) {
                return status;
            }
        }
        const tc_entry_info *info = tc_entry_describe(first);
        const char *name = info->is_filed ? info->name : entry_subject(first);
        check_reach(examination, name, &reach);
        add_name_row(examination, name, &reach);
    }
    return TC_OK;
}
