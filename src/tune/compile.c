/*
 * nvcc hands its arguments to a shell. So a compiler sees only names of our own: the macros and the
 * source's name are in a file, and each directory is reached through a link.
 */
#include "compile.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../cli/files.h"
#include "../cli/memory.h"
#include "../cli/report.h"
#include "../cli/template.h"
#include "../process/log.h"
#include "make_rule.h"

#define SOURCE_LINK "source"
#define INCLUDE_LINK "include"
#define EXPORTS "{ global: init; call; get_last_error; local: *; };\n"

enum { MAX_DEPENDENCY_FILE = 64 << 20 };

struct words {
    const char **items; /* with NULL after the last */
    size_t count;
};

static void add(struct words *words, const char *word)
{
    if (!words->items) {
        words->items = grow(NULL, 0, sizeof word);
    }
    words->items = grow(words->items, words->count + 1, sizeof word);
    words->items[words->count++] = word;
    words->items[words->count] = NULL;
}

static void add_each(struct words *words, const char *text)
{
    char *rest = format("%s", text);
    for (char *word; (word = strsep(&rest, " "));) {
        if (word[0] != '\0') {
            add(words, word);
        }
    }
}

static struct words words_of_variable(const char *variable, const char *fallback)
{
    struct words words = {0};
    const char *value = getenv(variable);
    add_each(&words, value ? value : "");
    if (words.count == 0) {
        add(&words, fallback);
    }
    return words;
}

static struct words compiler_of(const struct build_spec *build_spec)
{
    const char *named = build_spec->compiler;
    if (named) {
        struct words words = {0};
        add(&words, strchr(named, '/') ? build_spec_path(build_spec, named) : named);
        return words;
    }
    if (build_spec_is_cuda_source(build_spec)) {
        return words_of_variable("NVCC", "nvcc");
    }
    if (ends_with(build_spec->source, ".c")) {
        return words_of_variable("CC", "cc");
    }
    return words_of_variable("CXX", "c++");
}

const char *const *compile_version_command(const struct build_spec *build_spec)
{
    struct words words = compiler_of(build_spec);
    add(&words, "--version");
    return words.items;
}

/* The directories that links stand for: the source's, and then those to search. */
static struct words linked_directories(const struct build_options *build_options,
                                       const struct build_spec *build_spec)
{
    char parent[PATH_MAX];
    os_parent(build_spec_path(build_spec, build_spec->source), parent);
    struct words directories = {0};
    add(&directories, format("%s", parent));
    for (size_t i = 0; build_spec->include[i]; i++) {
        add(&directories, build_spec_path(build_spec, build_spec->include[i]));
    }
    for (size_t i = 0; build_options->include[i]; i++) {
        add(&directories, build_options->include[i]);
    }
    return directories;
}

static const char *link_name(size_t index)
{
    return index == 0 ? SOURCE_LINK : format(INCLUDE_LINK "%zu", index);
}

static const char *locate_among(const struct words *directories, const char *name)
{
    size_t length = strcspn(name, "/");
    size_t index =
        starts_with(name, INCLUDE_LINK) ? strtoul(name + strlen(INCLUDE_LINK), NULL, 10) : 0;
    if (name[0] == '/' || index >= directories->count) {
        return name;
    }
    return format("%s%s", directories->items[index], name + length);
}

const char *compile_locate(const struct build_options *build_options,
                           const struct build_spec *build_spec, const char *name)
{
    struct words directories = linked_directories(build_options, build_spec);
    return locate_among(&directories, name);
}

static const char *unit_name(const struct build_spec *build_spec)
{
    return format("unit%s", strrchr(build_spec->source, '.'));
}

static tc_status write_unit(const struct build_job *job)
{
    struct text unit = {0};
    const char *key;
    json_t *value;
    json_object_foreach (job->candidate->config, key, value) {
        text_add(&unit, "#define %s %s\n", key, value_text(value));
    }
    text_add(&unit, "#include \"" SOURCE_LINK "/%s\"\n", basename(job->filled.source));
    return file_write_text(format("%s/%s", job->directory, unit_name(&job->filled)), finish(&unit));
}

/* So that the library finds the shared runtime of the toolkit that built it. */
static void add_runtime_path(struct words *argv)
{
    const char *nvcc = program_find(".", argv->items[0]);
    if (!nvcc || path_resolve(nvcc, &nvcc) != TC_OK) {
        return;
    }
    char programs[PATH_MAX];
    os_parent(nvcc, programs);
    const char *libraries;
    bool is_found = path_resolve(format("%s/../lib64", programs), &libraries) == TC_OK;
    if (is_found && is_safe_for_a_shell(libraries) && !strchr(libraries, ',')) {
        add_each(argv, format("-Xlinker -rpath=%s", libraries));
    }
}

static void add_options(const struct build_options *build_options, const struct build_spec *filled,
                        struct words *argv)
{
    if (!build_spec_is_cuda_source(filled)) {
        add_each(argv, "-O2 -shared -fPIC -s -Wl,--version-script=exports,-z,defs");
        return;
    }
    const char *architecture = build_options->target + strlen("sm_");
    add_each(argv, format("-O3 -gencode=arch=compute_%s,code=sm_%s", architecture, architecture));
    if (filled->launch && strstr(filled->launch, "<<<")) {
        add(argv, "-cubin");
    } else {
        add_each(argv,
                 "-shared -cudart=shared -Xcompiler=-fPIC -Xlinker=-s,--version-script=exports");
        add_runtime_path(argv);
    }
}

tc_status compile_prepare(const struct build_options *build_options, const struct build_job *job,
                          struct program *program)
{
    struct words argv = compiler_of(&job->filled);
    add_options(build_options, &job->filled, &argv);
    struct words directories = linked_directories(build_options, &job->filled);
    for (size_t i = 0; i < directories.count; i++) {
        if (symlink(directories.items[i], format("%s/%s", job->directory, link_name(i))) != 0) {
            return fail_errno("cannot make a link in %s", job->directory);
        }
        add(&argv, format("-I%s", link_name(i)));
    }
    add_each(&argv,
             format("-MMD -MF headers %s -o %s", unit_name(&job->filled), basename(job->output)));
    for (size_t i = 0; job->filled.flags[i]; i++) {
        add(&argv, job->filled.flags[i]);
    }
    if (!build_spec_is_cuda_source(&job->filled)) {
        add_each(&argv, "-Wl,--as-needed -lm"); /* the tool has it loaded, but a server may not */
    }
    program->argv = argv.items;
    program->directory = job->directory;
    TRY(file_write_text(format("%s/exports", job->directory), EXPORTS));
    return write_unit(job);
}

bool compile_list_headers(const struct build_options *build_options, const struct build_job *job)
{
    struct bytes rule = {0};
    if (os_read_file(format("%s/headers", job->directory), MAX_DEPENDENCY_FILE, &rule) != TC_OK) {
        return false;
    }
    struct words directories = linked_directories(build_options, &job->filled);
    char *rest = rule.data;
    for (char *name; (name = make_rule_take_name(&rest));) {
        if (strchr(name, '/')) { /* which leaves out the rule's target and our own unit */
            json_object_set_new_nocheck(job->files, name,
                                        json_string(file_hash(locate_among(&directories, name))));
        }
    }
    free(rule.data);
    return true;
}

const char *compile_complaint(const char *log)
{
    const char *gist = log_gist(log);
    return starts_with(gist, SOURCE_LINK "/") ? gist + strlen(SOURCE_LINK "/") : gist;
}
