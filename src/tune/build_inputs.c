#include "build_inputs.h"

#include <string.h>

#include "../cli/files.h"
#include "../cli/memory.h"
#include "../cli/values.h"
#include "../process/cleanup_process.h"
#include "../process/log.h"
#include "base/json.h"
#include "compile.h"

/* Marks the names of files that are relative to the spec. */
#define SPEC_FILE "spec/"

enum { VERSION_TIMEOUT_SECONDS = 120 };

static tc_status ask_version(const struct build_spec *build_spec, const char *const *argv,
                             const char **version)
{
    const char *directory;
    TRY(temporary_directory(&directory));
    const struct program program = {
        .argv = argv,
        .directory = build_spec->node.document->directory,
        .log = format("%s/version", directory),
    };
    struct process process;
    tc_status status = process_run(&program, VERSION_TIMEOUT_SECONDS, &process);
    if (status == TC_OK && !process_succeeded(&process)) {
        status = fail(TC_ERROR_ARGUMENT, "asked for its version, %s %s: %s", argv[0],
                      process_ending(&process), log_gist(program.log));
    }
    *version = file_hash(program.log); /* with the command line, for any options in $CC */
    return status;
}

static tc_status hash_tool(const struct build_spec *build_spec, const char **tool)
{
    if (build_spec->kind == FROM_SOURCE) {
        return ask_version(build_spec, compile_version_command(build_spec), tool);
    }
    const char *version = "";
    tc_status status = TC_OK;
    if (build_spec->version[0]) {
        status = ask_version(build_spec, build_spec->version, &version);
    }
    const char *program =
        program_find(build_spec->node.document->directory, build_spec->command[0]);
    *tool = format("%s %s", version, program ? file_hash(program) : "");
    return status;
}

/* Asks once for the candidates, and once for the reference. */
static tc_status identify_tool(const struct build_spec *build_spec, const char **tool)
{
    static json_t *known;
    known = known ? known : new_object();
    *tool = json_get_string(known, build_spec->node.name);
    if (*tool) {
        return TC_OK;
    }
    tc_status status = hash_tool(build_spec, tool);
    if (status != TC_OK) {
        return fail_within(status, "%s", node_place(build_spec->node));
    }
    set_text(known, build_spec->node.name, *tool);
    return TC_OK;
}

/* Words that name no file are passed over. */
static void add_files(const struct build_spec *build_spec, const char *const *words, json_t *files)
{
    for (size_t i = 0; words[i]; i++) {
        const char *path = build_spec_path(build_spec, words[i]);
        if (file_is_regular(path)) {
            set_text(files, format(SPEC_FILE "%s", words[i]), file_hash(path));
        }
    }
}

tc_status build_inputs_gather(const struct build_options *build_options, struct build_job *job)
{
    const struct build_spec *build_spec = job->candidate->build_spec;
    job->files = new_object();
    add_files(build_spec, (const char *[]){build_spec->source, NULL}, job->files);
    add_files(build_spec, build_spec->depends, job->files);
    add_files(build_spec, build_spec->command, job->files);

    json_t *facts = build_spec_facts(build_spec);
    set_text(facts, "name", build_options->name);
    json_object_set(facts, "files", job->files);
    job->candidate->build_hash = json_hash(facts);

    /* A file that only this config names is no part of what all candidates share. */
    add_files(build_spec, job->filled.command, job->files);
    return identify_tool(build_spec, &job->tool);
}

void build_inputs_sum_up(const char *tool, json_t *files, struct candidate *candidate)
{
    json_t *portable = new_object();
    json_t *local = new_object();
    const char *name;
    json_t *hash;
    json_object_foreach (files, name, hash) {
        json_object_set_nocheck(name[0] == '/' ? local : portable, name, hash);
    }
    set_text(portable, "/recipe", candidate->build_hash);
    set_text(local, "tool", tool);
    candidate->sources = json_hash(portable);
    candidate->toolchain = json_hash(local);
}

static const char *locate(const struct build_options *build_options,
                          const struct build_spec *build_spec, const char *name)
{
    if (starts_with(name, SPEC_FILE)) {
        return build_spec_path(build_spec, name + strlen(SPEC_FILE));
    }
    return build_spec->kind == FROM_SOURCE ? compile_locate(build_options, build_spec, name) : name;
}

bool build_inputs_are_unchanged(const struct build_options *build_options,
                                const struct build_spec *build_spec, json_t *files)
{
    const char *name;
    json_t *hash;
    json_object_foreach (files, name, hash) {
        if (!same_text(json_string_value(hash),
                       file_hash(locate(build_options, build_spec, name)))) {
            return false;
        }
    }
    return true;
}

static bool is_before(struct timespec a, struct timespec b)
{
    return a.tv_sec != b.tv_sec ? a.tv_sec < b.tv_sec : a.tv_nsec < b.tv_nsec;
}

bool build_inputs_were_edited(const struct build_options *build_options,
                              const struct build_job *job)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    const char *name;
    json_t *hash;
    json_object_foreach (job->files, name, hash) {
        struct stat info;
        if (os_stat(locate(build_options, &job->filled, name), &info) == TC_OK &&
            is_before(job->started, info.st_mtim) && is_before(info.st_mtim, now)) {
            return true;
        }
    }
    return false;
}
