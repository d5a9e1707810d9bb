#include <stdio.h>
#include <stdlib.h>

#include "../cache/open.h"
#include "../cli/memory.h"
#include "../cli/report.h"
#include "../data/processor.h"
#include "../doctor/examination.h"
#include "verbs.h"

enum { MAPPINGS_PER_LIBRARY = 5, MAPPINGS_FOR_THE_PROGRAM = 1000 };

static const struct option load_option = {
    .name = "--load",
    .help = "also load each entry in a child process, which runs its code",
};

static const char *show_places(const json_t *places)
{
    struct text text = {0};
    for (size_t i = 0; i < json_array_size(places); i++) {
        text_separate(&text, ", ");
        text_add(&text, "%s", processor_label(json_string_value(json_array_get(places, i))));
    }
    const char *list = finish(&text);
    return *list ? list : "nothing here";
}

static const struct field machine_fields[] = {
    {"driver", "driver", NULL},
    {"no GPU", "driver_problem", NULL},
    {"libraries", "library_count", NULL},
    {"vm.max_map_count", "max_map_count", NULL},
    {0},
};

static const struct field gpu_columns[] = {
    {"GPU", "device", NULL},
    {"TARGET", "target", NULL},
    {"MODEL", "gpu_model", NULL},
    {0},
};

static const struct field name_columns[] = {
    {"NAME", "name", NULL},
    {"BUILT FOR", "built_for", NULL},
    {"RUNS ON", "runs_on", show_places},
    {0},
};

static void describe_gpus(const struct gpus *gpus, json_t *report)
{
    int version = gpus->driver_version;
    set_text(report, "driver", version > 0 ? driver_label(version) : NULL);
    set_text(report, "driver_problem", *gpus->problem ? gpus->problem : NULL);
    json_t *rows = json_array();
    for (int i = 0; i < gpus->count; i++) {
        json_t *row = add_row(rows);
        set_text(row, "device", processor_name(i));
        set_text(row, "target", arch_name(gpus->items[i].arch).text);
        set_text(row, "gpu_model", gpus->items[i].model);
    }
    json_object_set_new(report, "gpus", rows);
}

/* 0 if the system does not say. */
static long read_mapping_limit(void)
{
    char line[32];
    FILE *file = fopen("/proc/sys/vm/max_map_count", "re");
    if (!file) {
        return 0;
    }
    long limit = fgets(line, sizeof line, file) ? strtol(line, NULL, 10) : 0;
    fclose(file);
    return limit;
}

static void check_mappings(const struct examination *examination, json_t *report)
{
    long libraries = (long)json_object_size(examination->libraries);
    long needed = libraries * MAPPINGS_PER_LIBRARY + MAPPINGS_FOR_THE_PROGRAM;
    long limit = read_mapping_limit();
    set_integer(report, "library_count", libraries);
    set_nonzero(report, "max_map_count", limit);
    if (limit > 0 && needed > limit) {
        const char *problem =
            format("a program that loads every library needs about %ld mappings, and may have %ld",
                   needed, limit);
        const char *remedy = format("run sysctl -w vm.max_map_count=%ld", 2 * needed);
        findings_add(examination->findings,
                     (struct finding){"mappings", "the cache", problem, remedy});
    }
}

static tc_status examine(struct command *command, struct examination *examination)
{
    struct finding finding = {"cache", "the cache", "the cache has no entries",
                              "name a cache that this user can read, with --cache or "
                              "TILECACHE_DIR, or fill this one with add or import"};
    if (command_open_logged(command, command_value(command, &cache_option), NULL, NULL) != TC_OK) {
        finding.problem = tc_last_error();
        findings_add_message(examination->findings, finding);
        return TC_OK;
    }
    tc_status status = examine_cache(examination, command->cache);
    if (json_array_size(examination->names) == 0 && json_array_size(examination->findings) == 0) {
        findings_add(examination->findings, finding);
    }
    return status;
}

static void print_report(const json_t *report)
{
    print_fields(machine_fields, report);
    print_section(gpu_columns, json_object_get(report, "gpus"));
    print_section(name_columns, json_object_get(report, "names"));
    const json_t *findings = json_object_get(report, "findings");
    findings_print(findings);
    if (json_array_size(findings) == 0) {
        puts("\nFound nothing that keeps this machine from running this cache.");
    }
}

static tc_status doctor(struct command *command)
{
    struct examination examination = {
        .should_load = command_has(command, &load_option),
        .names = keep_json(json_array()),
        .libraries = new_object(),
        .findings = keep_json(json_array()),
    };
    TRY(probe_gpus(&examination.gpus));
    TRY(examine(command, &examination));
    json_t *report = new_object();
    describe_gpus(examination.gpus, report);
    check_mappings(&examination, report);
    json_object_set(report, "names", examination.names);
    json_object_set(report, "findings", examination.findings);
    if (command_has(command, &json_option)) {
        print_json(report);
    } else {
        print_report(report);
    }
    size_t count = json_array_size(examination.findings);
    if (count > 0) {
        return fail(TC_ERROR_UNSUPPORTED, "this machine cannot run all of this cache: %zu %s",
                    count, count == 1 ? "finding" : "findings");
    }
    return TC_OK;
}

const struct verb doctor_verb = {
    .name = "doctor",
    .options = (const struct option *const[]){&load_option, &trust_option, &copy_option,
                                              &trusted_key_option, NULL},
    .summary = "say why this machine can or cannot run the cache",
    .description =
        "Holds the cache against this machine's driver, GPUs, libraries, mounts, permissions\n"
        "and limits. Gives each finding with its remedy, and exits with 1 if there is any.\n"
        "Runs no cached code without --load.\n",
    .examples = "  tilecache doctor\n"
                "  tilecache --cache /srv/kernels doctor --load --json\n",
    .run = doctor,
};
