#include "ingredients.h"

#include <string.h>

#include "../cli/files.h"
#include "../cli/memory.h"
#include "../cli/values.h"
#include "../process/janitor.h"
#include "../process/log.h"
#include "base/json.h"
#include "compile.h"

/* Marks the names of files that are relative to the spec. */
#define SPEC_FILE "spec/"

enum { VERSION_TIMEOUT_SECONDS = 120 };

static tc_status ask_version(const struct blueprint *blueprint, const char *const *argv,
                             const char **version)
{
    const char *directory;
    tc_status status = temporary_directory(&directory);
    if (status != TC_OK) {
        return status;
    }
    const struct program program = {
        .argv = argv,
        .directory = blueprint->node.document->directory,
        .log = format("%s/version", directory),
    };
    struct process process;
    status = process_run(&program, VERSION_TIMEOUT_SECONDS, &process);
    if (status == TC_OK && !process_succeeded(&process)) {
        status = fail(TC_ERROR_ARGUMENT, "asked for its version, %s %s: %s", argv[0],
                      process_ending(&process), log_gist(program.log));
    }
    *version = file_hash(program.log); /* with the command line, for any options in $CC */
    return status;
}

static tc_status hash_tool(const struct blueprint *blueprint, const char **tool)
{
    if (blueprint->kind == FROM_SOURCE) {
        return ask_version(blueprint, compile_version_command(blueprint), tool);
    }
    const char *version = "";
    tc_status status = TC_OK;
    if (blueprint->version[0]) {
        status = ask_version(blueprint, blueprint->version, &version);
    }
    const char *program = program_find(blueprint->node.document->directory, blueprint->command[0]);
    *tool = format("%s %s", version, program ? file_hash(program) : "");
    return status;
}

/* Asks once for the candidates, and once for the reference. */
static tc_status identify_tool(const struct blueprint *blueprint, const char **tool)
{
    static json_t *known;
    known = known ? known : new_object();
    *tool = json_get_string(known, blueprint->node.name);
    if (*tool) {
        return TC_OK;
    }
    tc_status status = hash_tool(blueprint, tool);
    if (status != TC_OK) {
        return fail_within(status, "%s", node_place(blueprint->node));
    }
    set_text(known, blueprint->node.name, *tool);
    return TC_OK;
}

/* Words that name no file are passed over. */
static void add_files(const struct blueprint *blueprint, const char *const *words, json_t *files)
{
    for (size_t i = 0; words[i]; i++) {
        const char *path = blueprint_path(blueprint, words[i]);
        if (file_is_regular(path)) {
            set_text(files, format(SPEC_FILE "%s", words[i]), file_hash(path));
        }
    }
}

tc_status ingredients_gather(const struct workshop *workshop, struct job *job)
{
    const struct blueprint *blueprint = job->candidate->blueprint;
    job->files = new_object();
    add_files(blueprint, (const char *[]){blueprint->source, NULL}, job->files);
    add_files(blueprint, blueprint->depends, job->files);
    add_files(blueprint, blueprint->command, job->files);

    json_t *facts = blueprint_facts(blueprint);
    set_text(facts, "name", workshop->name);
    json_object_set(facts, "files", job->files);
    job->candidate->recipe = json_hash(facts);

    /* A file that only this config names is no part of what all candidates share. */
    add_files(blueprint, job->filled.command, job->files);
    return identify_tool(blueprint, &job->tool);
}

void ingredients_sum_up(const char *tool, json_t *files, struct candidate *candidate)
{
    json_t *portable = new_object();
    json_t *local = new_object();
    const char *name;
    json_t *hash;
    json_object_foreach (files, name, hash) {
        json_object_set_nocheck(name[0] == '/' ? local : portable, name, hash);
    }
    set_text(portable, "/recipe", candidate->recipe);
    set_text(local, "tool", tool);
    candidate->sources = json_hash(portable);
    candidate->toolchain = json_hash(local);
}

static const char *locate(const struct workshop *workshop, const struct blueprint *blueprint,
                          const char *name)
{
    if (starts_with(name, SPEC_FILE)) {
        return blueprint_path(blueprint, name + strlen(SPEC_FILE));
    }
    return blueprint->kind == FROM_SOURCE ? compile_locate(workshop, blueprint, name) : name;
}

bool ingredients_are_unchanged(const struct workshop *workshop, const struct blueprint *blueprint,
                               json_t *files)
{
    const char *name;
    json_t *hash;
    json_object_foreach (files, name, hash) {
        if (!same_text(json_string_value(hash), file_hash(locate(workshop, blueprint, name)))) {
            return false;
        }
    }
    return true;
}

static bool is_before(struct timespec a, struct timespec b)
{
    return a.tv_sec != b.tv_sec ? a.tv_sec < b.tv_sec : a.tv_nsec < b.tv_nsec;
}

bool ingredients_were_edited(const struct workshop *workshop, const struct job *job)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    const char *name;
    json_t *hash;
    json_object_foreach (job->files, name, hash) {
        struct stat info;
        if (os_stat(locate(workshop, &job->filled, name), &info) == TC_OK &&
            is_before(job->started, info.st_mtim) && is_before(info.st_mtim, now)) {
            return true;
        }
    }
    return false;
}
