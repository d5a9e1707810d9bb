#include "spec_files.h"

#include <stdlib.h>
#include <string.h>

#include "../cli/files.h"
#include "base/utf8.h"
#include "compile.h"

static tc_status check_path(struct node node, bool is_directory)
{
    const char *path = path_from(node.document->directory, json_string_value(node.value));
    struct stat info;
    if (os_stat(path, &info) != TC_OK) {
        return fail_at(node, "%s", tc_last_error());
    }
    if (is_directory ? !S_ISDIR(info.st_mode) : !S_ISREG(info.st_mode)) {
        return fail_at(node, "%s is not a %s", path, is_directory ? "directory" : "file");
    }
    return TC_OK;
}

static tc_status check_paths(struct node node, bool are_directories)
{
    for (size_t i = 0; node.value && i < node_choice_count(node); i++) {
        TRY(check_path(node_choice(node, i), are_directories));
    }
    return TC_OK;
}

/* `name` may be NULL, or a template, which only a config makes into a name. */
static tc_status check_program(struct node node, const char *name)
{
    if (name && !strchr(name, '{') && !program_find(node.document->directory, name)) {
        return fail_at(node, "there is no program %s that can be run", name);
    }
    return TC_OK;
}

/* A compiler would only complain of stray characters. */
static tc_status check_encoding(struct node source)
{
    const char *path = path_from(source.document->directory, json_string_value(source.value));
    struct bytes file;
    bool is_utf16 =
        os_read_file(path, SIZE_MAX, &file) == TC_OK && has_utf16_mark(file.data, file.size);
    free(file.data);
    return is_utf16 ? fail_at(source, "%s is in UTF-16; save it as UTF-8", path) : TC_OK;
}

static tc_status check_build_spec(const struct build_spec *build_spec)
{
    struct node node = build_spec->node;
    TRY(check_paths(node_member(node, "source"), false));
    if (build_spec->source) {
        TRY(check_encoding(node_member(node, "source")));
    }
    TRY(check_paths(node_member(node, "include"), true));
    TRY(check_paths(node_member(node, "depends"), false));
    TRY(check_program(node_member(node, "command"), build_spec->command[0]));
    TRY(check_program(node_member(node, "version"), build_spec->version[0]));
    if (build_spec->source) {
        const char *compiler = compile_version_command(build_spec)[0];
        TRY(check_program(node_member(node, "compiler"), compiler));
    }
    return TC_OK;
}

tc_status spec_files_check_for_building(const struct spec *spec)
{
    tc_status status = check_build_spec(&spec->build_spec);
    return status == TC_OK && spec->reference_config ? check_build_spec(&spec->reference) : status;
}

tc_status spec_files_check_for_measuring(const struct spec *spec)
{
    const char *const *checker = spec->checker.argv;
    return checker ? check_program(node_member(spec->build_spec.node, "checker"), checker[0])
                   : TC_OK;
}
