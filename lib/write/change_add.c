/* Puts a kernel into a change. All is checked before anything is stored. */
#include <stdlib.h>
#include <time.h>

#include "abi/abi.h"
#include "base/json.h"
#include "base/sized.h"
#include "base/utf8.h"
#include "model/grid.h"
#include "sources/implications.h"
#include "sources/producers/producer.h"
#include "sources/store/objects.h"
#include "sources/store/root.h"
#include "write/change.h"

struct entry_files {
    struct bytes binary;
    struct bytes source; /* its data is NULL if there is none */
};

static tc_status store_artifact(struct proposal *proposal, const struct bytes *bytes,
                                struct arena *arena, struct artifact *artifact)
{
    char path[PATH_MAX];
    *artifact = (struct artifact){.size = bytes->size};
    TRY(object_write(proposal->root, &proposal->pins, bytes->data, bytes->size, &artifact->hash));
    TRY(object_path(proposal->root, &artifact->hash, path));
    artifact->path = arena_string(arena, path);
    return TC_OK;
}

/* Takes the entry over if it succeeds. */
static tc_status store(tc_change *change, tc_entry *entry, const struct entry_files *files,
                       char id[TC_ID_SIZE])
{
    const char *root = change->proposal.root;
    tc_status status = change->has_cache ? TC_OK : root_create(root);
    change->has_cache = status == TC_OK;
    if (status == TC_OK) {
        status = store_artifact(&change->proposal, &files->binary, &entry->arena, &entry->binary);
    }
    if (status == TC_OK && files->source.data) {
        status = store_artifact(&change->proposal, &files->source, &entry->arena, &entry->source);
    }
    if (status == TC_OK) {
        status = entry_seal(entry);
    }
    struct proposed *item;
    if (status == TC_OK) {
        status = proposal_item(&change->proposal, &entry->id, &item);
    }
    if (status != TC_OK) {
        return status;
    }
    entry_free(item->added);
    item->added = entry;
    item->is_removed = false;
    if (id) {
        hash_format(&entry->id, id);
    }
    return TC_OK;
}

static tc_status check_launchable(tc_entry *entry, const struct entry_files *files)
{
    TRY(implications_find(entry, &files->binary, files->source.data));
    return entry->obstacle ? fail(TC_ERROR_ARGUMENT, "it could never launch: %s", entry->obstacle)
                           : TC_OK;
}

static tc_status finish(tc_status status, tc_change *change, tc_entry *entry,
                        struct entry_files *files, char id[TC_ID_SIZE])
{
    if (status == TC_OK) {
        status = check_launchable(entry, files);
    }
    if (status == TC_OK) {
        status = store(change, entry, files, id);
    }
    if (status != TC_OK) {
        entry_free(entry);
    }
    free(files->binary.data);
    free(files->source.data);
    return status;
}

/* The binary has the last word on its target, but must not contradict the caller. */
static tc_status check_target(tc_entry *entry, const struct target *told, const char *text)
{
    bool agrees = target_is_host(told) == target_is_host(&entry->target);
    for (size_t i = 0; agrees && i < told->image_count; i++) {
        agrees = target_affinity(&entry->target, told->images[i].arch) > 0;
    }
    if (agrees) {
        return TC_OK;
    }
    const char *actual = target_print(&entry->target, &entry->arena);
    if (!actual) {
        return fail_no_memory();
    }
    return fail(TC_ERROR_ARGUMENT, "its device code is for %s, not %s; leave the target out",
                actual, text);
}

static tc_status describe_binary(const tc_kernel_file *file, tc_entry *entry,
                                 struct entry_files *files)
{
    struct target told = {0};
    TRY(file->target ? target_parse(file->target, &told) : TC_OK);
    TRY(os_read_file(file->path, MAX_BINARY_SIZE, &files->binary));
    entry->target = told;
    tc_status status = abi_describe(entry, &files->binary, file->launch);
    if (status == TC_OK && file->target) {
        status = check_target(entry, &told, file->target);
    }
    return status == TC_OK ? TC_OK : fail_within(status, "%s", file->path);
}

static tc_status describe_file(const tc_kernel_file *file, tc_entry *entry,
                               struct entry_files *files)
{
    if (!file->path || !file->signature) {
        return fail(TC_ERROR_ARGUMENT, "a kernel file needs a %s",
                    file->path ? "signature" : "path");
    }
    entry->info.created = time(NULL);
    tc_status status = json_tidy_object(file->config, &entry->arena, &entry->info.config);
    if (status != TC_OK) {
        return fail_within(status, "config");
    }
    status = entry_set_signature(entry, file->signature, NULL);
    if (status == TC_OK) {
        status = describe_binary(file, entry, files);
    }
    if (status == TC_OK && file->source_path) {
        status = os_read_file(file->source_path, MAX_SOURCE_SIZE, &files->source);
    }
    if (status == TC_OK && has_utf16_mark(files->source.data, files->source.size)) {
        return fail(TC_ERROR_ARGUMENT, "%s is in UTF-16; save it as UTF-8", file->source_path);
    }
    return status;
}

tc_status tc_change_add_file(tc_change *change, const tc_kernel_file *file, char id[TC_ID_SIZE])
{
    if (!change || !file) {
        return fail(TC_ERROR_ARGUMENT, "tc_change_add_file: the change or the file is NULL");
    }
    tc_kernel_file copy;
    TRY(sized_copy(&copy, sizeof copy, file, "tc_kernel_file"));
    struct entry_files files = {0};
    tc_entry *entry = entry_new();
    tc_status status = entry ? describe_file(&copy, entry, &files) : fail_no_memory();
    return finish(status, change, entry, &files, id);
}

/* An entry that is only copied stays as it was accepted. */
static tc_status check_refinement(tc_change *change, const tc_refinement *refinement,
                                  struct import import)
{
    const struct producer *producer = producer_named(import.entry->info.producer);
    if (!producer || !producer->check_import || !import.source ||
        (!refinement->signature && !refinement->grid)) {
        return TC_OK;
    }
    change->imports = change->imports ? change->imports : json_object();
    import.earlier = change->imports;
    return import.earlier ? producer->check_import(&import) : fail_no_memory();
}

static tc_status describe_copy(tc_change *change, const tc_entry *original,
                               const tc_refinement *refinement, tc_entry *entry,
                               struct entry_files *files)
{
    const tc_entry_info *info = &original->info;
    if (info->refusal) {
        return fail(TC_ERROR_UNSUPPORTED, "'%s' @%.12s could never be loaded: %s", info->name,
                    info->id, info->refusal);
    }
    entry->target = original->target;
    entry->info.created = info->created;
    entry->info.producer = arena_string(&entry->arena, info->producer);
    entry->info.key = arena_string(&entry->arena, info->key);
    entry->info.config = arena_string(&entry->arena, info->config);
    entry->info.assumed = arena_string(&entry->arena, info->assumed);
    const char *launch = info->launch;
    TRY(entry_set_signature(entry, info->signature, refinement->signature));
    if (refinement->config) {
        TRY(json_tidy_object(refinement->config, &entry->arena, &entry->info.config));
    }
    struct import import = {entry, .grid = refinement->grid};
    if (refinement->grid) {
        TRY(grid_substitute(entry, refinement->grid, &launch, &import.grid_axis_count));
    }
    TRY(entry_copy_measurements(entry, original));
    TRY(artifact_read(&original->binary, &files->binary));
    if (original->source.path) {
        TRY(entry_read_source(original, &files->source));
    }
    if (!hash_is_zero(&original->record) && !refinement->signature && !refinement->grid) {
        return abi_describe_copy(entry, original, &files->binary);
    }
    TRY(abi_describe(entry, &files->binary, launch));
    import.source = files->source.data;
    return check_refinement(change, refinement, import);
}

tc_status tc_change_add_entry(tc_change *change, const tc_entry *entry,
                              const tc_refinement *refinement, char id[TC_ID_SIZE])
{
    if (!change || !entry) {
        return fail(TC_ERROR_ARGUMENT, "tc_change_add_entry: the change or the entry is NULL");
    }
    tc_refinement given = TC_REFINEMENT_INIT;
    TRY(refinement ? sized_copy(&given, sizeof given, refinement, "tc_refinement") : TC_OK);
    struct entry_files files = {0};
    tc_entry *copy = entry_new();
    tc_status status = copy ? describe_copy(change, entry, &given, copy, &files) : fail_no_memory();
    return finish(status, change, copy, &files, id);
}
