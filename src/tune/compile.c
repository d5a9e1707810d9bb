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

static struct words compiler_of(const struct blueprint *blueprint)
{
    bool is_cuda = blueprint_is_cuda_source(blueprint);
    bool is_c = ends_with(blueprint->source, ".c");
    const char *chosen = getenv(is_cuda ? "NVCC" : is_c ? "CC" : "CXX");
    const char *named = blueprint->compiler;
    struct words words = {0};
    if (named) {
        add(&words,
            strchr(named, '/') ? path_from(blueprint->node.document->directory, named) : named);
    } else if (chosen && chosen[strspn(chosen, " ")] != '\0') {
        add_each(&words, chosen);
    } else {
        add(&words, is_cuda ? "nvcc" : is_c ? "cc" : "c++");
    }
    return words;
}

const char *const *compile_version_command(const struct blueprint *blueprint)
{
    struct words words = compiler_of(blueprint);
    add(&words, "--version");
    return words.items;
}

/* The directories that links stand for: the source's, and then those to search. */
static struct words linked_directories(const struct workshop *workshop,
                                       const struct blueprint *blueprint)
{
    const char *base = blueprint->node.document->directory;
    char parent[PATH_MAX];
    os_parent(path_from(base, blueprint->source), parent);
    struct words directories = {0};
    add(&directories, format("%s", parent));
    for (size_t i = 0; blueprint->include[i]; i++) {
        add(&directories, path_from(base, blueprint->include[i]));
    }
    for (size_t i = 0; workshop->include[i]; i++) {
        add(&directories, workshop->include[i]);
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

const char *compile_locate(const struct workshop *workshop, const struct blueprint *blueprint,
                           const char *name)
{
    struct words directories = linked_directories(workshop, blueprint);
    return locate_among(&directories, name);
}

static const char *unit_name(const struct blueprint *blueprint)
{
    return format("unit%s", strrchr(blueprint->source, '.'));
}

static tc_status write_unit(const struct job *job)
{
    struct text unit = {0};
    const char *key;
    json_t *value;
    json_object_foreach (job->candidate->config, key, value) {
        text_add(&unit, "#define %s %s\n", key, value_text(value));
    }
    text_add(&unit, "#include \"" SOURCE_LINK "/%s\"\n", basename(job->filled.source));
    const char *text = finish(&unit);
    return file_write(format("%s/%s", job->directory, unit_name(&job->filled)), text, strlen(text));
}

/* So that the library finds the shared runtime of the toolkit that built it. */
static void add_runtime_path(struct words *argv)
{
    const char *nvcc = program_find(argv->items[0]);
    const char *libraries;
    if (nvcc && path_resolve(nvcc, &nvcc) == TC_OK &&
        path_resolve(format("%.*s/../lib64", (int)(strrchr(nvcc, '/') - nvcc), nvcc), &libraries) ==
            TC_OK &&
        is_safe_for_a_shell(libraries) && !strchr(libraries, ',')) {
        add_each(argv, format("-Xlinker -rpath=%s", libraries));
    }
}

static void add_options(const struct workshop *workshop, const struct blueprint *filled,
                        struct words *argv)
{
    if (!blueprint_is_cuda_source(filled)) {
        add_each(argv, "-O2 -shared -fPIC -s -Wl,--version-script=exports");
        return;
    }
    const char *architecture = workshop->target + strlen("sm_");
    add_each(argv, format("-O3 -gencode=arch=compute_%s,code=sm_%s", architecture, architecture));
    if (filled->launch && strstr(filled->launch, "<<<")) {
        add(argv, "-cubin");
    } else {
        add_each(argv,
                 "-shared -cudart=shared -Xcompiler=-fPIC -Xlinker=-s,--version-script=exports");
        add_runtime_path(argv);
    }
}

tc_status compile_prepare(const struct workshop *workshop, const struct job *job,
                          struct program *program)
{
    struct words argv = compiler_of(&job->filled);
    add_options(workshop, &job->filled, &argv);
    struct words directories = linked_directories(workshop, &job->filled);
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
    program->argv = argv.items;
    program->directory = job->directory;
    tc_status status = file_write(format("%s/exports", job->directory), EXPORTS, strlen(EXPORTS));
    return status == TC_OK ? write_unit(job) : status;
}

/* Cuts the next name out of a rule for make, undoing its escapes. NULL after the last. */
static char *take_name(char **rest)
{
    char *from = *rest;
    while (*from == ' ' || *from == '\t' || *from == '\n' || starts_with(from, "\\\n")) {
        from++;
    }
    char *name = from;
    char *to = from;
    while (*from != '\0' && *from != ' ' && *from != '\n') {
        from += starts_with(from, "\\ ") || starts_with(from, "\\#") || starts_with(from, "$$");
        *to++ = *from++;
    }
    *rest = *from == '\0' ? from : from + 1;
    *to = '\0';
    return to == name ? NULL : name;
}

bool compile_list_headers(const struct workshop *workshop, const struct job *job)
{
    struct bytes rule = {0};
    if (os_read_file(format("%s/headers", job->directory), MAX_DEPENDENCY_FILE, &rule) != TC_OK) {
        return false;
    }
    struct words directories = linked_directories(workshop, &job->filled);
    char *rest = rule.data;
    for (char *name; (name = take_name(&rest));) {
        if (strchr(name, '/')) { /* which leaves out the rule's target and our own unit */
            json_object_set_new_nocheck(job->files, name,
                                        json_string(file_hash(locate_among(&directories, name))));
        }
    }
    free(rule.data);
    return true;
}
