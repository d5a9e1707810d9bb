/* Triton's entries: the IR, NAME.cubin, NAME.json and __grp__NAME.json, written in that order. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "abi/abi.h"
#include "base/code_object.h"
#include "sources/implications.h"
#include "sources/triton/autotune.h"
#include "sources/triton/convention.h"
#include "sources/triton/offsets.h"
#include "sources/triton/refinement.h"

#define ASSUMED                                                                                    \
    "that integers are signed and descriptors pad with zeros; any argument that was constexpr, "   \
    "None or 1 is built in, with that value"

#define GROUP_PREFIX "__grp__"
#define GROUP_SUFFIX ".json"

/* Triton cuts a kernel's name to this in the names of its files. */
enum { MAX_STEM_LENGTH = 150 };

struct triton_files {
    const struct folder *folder;
    const char *stem;
    json_t *metadata;
    struct bytes ir;
    struct bytes binary;
};

static bool is_group_file(const char *file)
{
    return starts_with(file, GROUP_PREFIX) && ends_with(file, GROUP_SUFFIX);
}

/* The length of NAME, if the file is NAME.cubin or NAME.hsaco and has NAME.json beside it. */
static size_t stem_of_binary(const struct folder *folder, const char *file)
{
    char metadata[NAME_MAX + 1];
    if (!ends_with(file, ".cubin") && !ends_with(file, ".hsaco")) {
        return 0;
    }
    size_t length = strlen(file) - strlen(".cubin");
    snprintf(metadata, sizeof metadata, "%.*s.json", (int)length, file);
    return folder_has(folder, metadata) ? length : 0;
}

static bool recognises(const struct folder *folder)
{
    for (size_t i = 0; i < folder->files.count; i++) {
        const char *file = folder->files.names[i];
        if (is_group_file(file) || ends_with(file, ".ttir") || ends_with(file, ".ttgir") ||
            ends_with(file, AUTOTUNE_SUFFIX) ||
            (looks_like_key(folder->key) && stem_of_binary(folder, file) > 0)) {
            return true;
        }
    }
    return false;
}

/*
 * The group file holds absolute paths, which are wrong once the cache has moved. So it is not read,
 * and an entry is whole without it.
 */
static tc_status read_stem(const struct folder *folder, const char **stem)
{
    for (size_t i = 0; i < folder->files.count; i++) {
        const char *file = folder->files.names[i];
        size_t length = stem_of_binary(folder, file);
        if (is_group_file(file)) {
            file += strlen(GROUP_PREFIX);
            length = strlen(file) - strlen(GROUP_SUFFIX);
        }
        if (length > 0) {
            *stem = arena_substring(folder->arena, file, length);
            return *stem ? TC_OK : fail_no_memory();
        }
    }
    return fail(TC_ERROR_NO_MATCH, "it has no NAME.cubin with its NAME.json; copy both, unless "
                                   "Triton is compiling it or failed to");
}

static tc_status read_name(const struct folder *folder, const char **name)
{
    const char *stem;
    TRY(read_stem(folder, &stem));
    json_t *metadata = NULL;
    if (strlen(stem) == MAX_STEM_LENGTH) {
        const char *file = arena_format(folder->arena, "%s.json", stem);
        TRY(file ? folder_read_json(folder, file, &metadata) : fail_no_memory());
    }
    const char *whole = json_get_string(metadata, "name");
    *name = word_from(whole && starts_with(whole, stem) ? whole : stem, folder->arena);
    json_decref(metadata);
    return *name ? TC_OK : fail_no_memory();
}

/* The first of these files that is there, else the first; NULL if memory runs out. */
static const char *pick_file(const struct triton_files *files, const char *const *extensions)
{
    struct arena *arena = files->folder->arena;
    for (size_t i = 0; extensions[i]; i++) {
        const char *file = arena_format(arena, "%s.%s", files->stem, extensions[i]);
        if (!file || folder_has(files->folder, file)) {
            return file;
        }
    }
    return arena_format(arena, "%s.%s", files->stem, extensions[0]);
}

static tc_status read_files(struct triton_files *files, tc_entry *entry)
{
    /* Gluon kernels have no .ttir, and nor has any under TRITON_STORE_BINARY_ONLY. */
    const char *ir = pick_file(files, (const char *const[]){"ttir", "source", "ttgir", NULL});
    const char *binary = pick_file(files, (const char *const[]){"cubin", "hsaco", NULL});
    const char *metadata = pick_file(files, (const char *const[]){"json", NULL});
    if (!ir || !binary || !metadata) {
        return fail_no_memory();
    }
    const struct folder *folder = files->folder;
    TRY(folder_read_json(folder, metadata, &files->metadata));
    TRY(folder_read(folder, ir, MAX_SOURCE_SIZE, &files->ir));
    TRY(folder_set_source(folder, ir, &files->ir, entry));
    TRY(folder_read(folder, binary, MAX_BINARY_SIZE, &files->binary));
    return folder_set_binary(folder, binary, &files->binary, entry);
}

static tc_status keep_config(const json_t *metadata, tc_entry *entry)
{
    static const char *const keys[] = {"num_warps", "num_ctas", "num_stages", "maxnreg"};
    json_t *config = json_object();
    bool is_whole = config != NULL;
    for (size_t i = 0; is_whole && i < sizeof keys / sizeof keys[0]; i++) {
        json_t *value = json_object_get(metadata, keys[i]);
        is_whole = !json_is_integer(value) || json_object_set(config, keys[i], value) == 0;
    }
    entry->info.config = is_whole ? json_to_text(config, &entry->arena) : NULL;
    json_decref(config);
    return entry->info.config ? TC_OK : fail_no_memory();
}

static tc_status refuse(const json_t *metadata, const char *abi, const char *reason,
                        tc_entry *entry)
{
    const json_t *arch = json_object_get(json_object_get(metadata, "target"), "arch");
    struct arena *arena = &entry->arena;
    entry->info.refusal = arena_string(arena, reason);
    entry->info.abi = abi;
    entry->info.launch = "";
    if (json_is_string(arch)) {
        entry->info.target = word_from(json_string_value(arch), arena);
    } else {
        entry->info.target =
            arena_format(arena, "sm_%" JSON_INTEGER_FORMAT, json_integer_value(arch));
    }
    return arena_status(arena);
}

static tc_status describe_launch(const struct triton_kernel *kernel, const struct bytes *binary,
                                 tc_entry *entry)
{
    const char *launch = NULL;
    tc_status status = triton_launch(kernel, &launch);
    if (status == TC_OK) {
        status = abi_describe(entry, binary, launch);
    }
    if (status == TC_ERROR_ARGUMENT) {
        status = fail_within(TC_ERROR_UNSUPPORTED,
                             "its code is not called as in the Triton releases that we know");
    }
    if (status == TC_ERROR_UNSUPPORTED) {
        return refuse(kernel->metadata, cubin_abi.name, tc_last_error(), entry);
    }
    return status;
}

/* 0 if it cannot be told. Describing the launch then says why. */
static size_t count_hip_params(const struct triton_files *files)
{
    const char *name = json_get_string(files->metadata, "name");
    struct elf elf;
    struct cubin_kernel facts;
    bool is_known = name && elf_parse(&files->binary, &elf) == TC_OK && is_code_object(&elf) &&
                    code_object_read_kernel(&elf, name, &facts) == TC_OK;
    return is_known ? facts.param_count : 0;
}

static const char *assumptions_of(const struct ir_function *function)
{
    for (size_t i = 0; i < function->count; i++) {
        if (function->arguments[i].is_small) {
            return ASSUMED "; a raw pointer is to less than 2 GiB";
        }
    }
    return ASSUMED;
}

static tc_status describe_kernel(const struct triton_files *files, tc_entry *entry)
{
    struct triton_kernel kernel = {.metadata = files->metadata, .arena = files->folder->arena};
    tc_status status = ir_read_function(files->ir.data, kernel.arena, &kernel.function);
    if (status != TC_OK) {
        return fail_within(status, "%s", basename(entry->source.path));
    }
    kernel.hip_param_count = count_hip_params(files);
    entry->info.assumed = assumptions_of(&kernel.function);
    const char *signature = triton_signature(&kernel);
    status = signature ? entry_set_signature(entry, signature, NULL) : fail_no_memory();
    if (status == TC_OK) {
        status = keep_config(files->metadata, entry);
    }
    return status == TC_OK ? describe_launch(&kernel, &files->binary, entry) : status;
}

static tc_status describe(const struct folder *folder, tc_entry *entry)
{
    struct triton_files files = {.folder = folder};
    tc_status status = read_stem(folder, &files.stem);
    if (status == TC_OK) {
        status = read_files(&files, entry);
    }
    if (status == TC_OK) {
        status = describe_kernel(&files, entry);
    }
    if (status == TC_OK) {
        status = implications_find(entry, &files.binary, files.ir.data);
    }
    json_decref(files.metadata);
    free(files.ir.data);
    free(files.binary.data);
    return status;
}

/* Triton's launcher passes the upper half of a float for a bf16. */
static tc_status imply(const struct bytes *binary, const char *source, struct findings *findings)
{
    (void)binary;
    const struct signature *signature = findings->entry->signature;
    for (size_t i = 0; i < signature->param_count; i++) {
        const struct param *param = &signature->params[i];
        if (param->info.kind == TC_PARAM_FLOAT && dtype_equal(param->info.dtype, TC_BF16)) {
            findings_note(findings, IMPLIED_TRUNCATED, param, json_true());
        }
    }
    return target_is_amd(&findings->entry->target) ? triton_imply_offsets(source, findings) : TC_OK;
}

const struct producer triton_producer = {
    .name = "triton",
    .recognises = recognises,
    .read_name = read_name,
    .describe = describe,
    .imply = imply,
    .check_import = triton_check_import,
    .read_note = autotune_read,
    .take_notes = autotune_take,
};
