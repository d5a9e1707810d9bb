/* TileLang's entries. Releases and backends are told apart by their files, never by a version. */
#include <stdlib.h>

#include "abi/binary.h"
#include "sources/producers/producer.h"
#include "sources/tilelang/backend.h"
#include "sources/tilelang/kernel_name.h"
#include "sources/tilelang/manifest.h"

static const char *const params_files[] = {"params.json", "params.pkl", NULL};
static const char *const device_sources[] = {"device_kernel.cu", "kernel.cu", NULL};
static const char *const host_sources[] = {"host_kernel.cu", "wrapped_kernel.cu",
                                           "warpped_kernel.cu", NULL};

static const struct backend {
    const char *binary;
    tc_status (*describe)(struct tilelang_files *files, tc_entry *entry);
} backends[] = {
    {"kernel_lib.so", describe_cython_entry},
};

static const struct backend *backend_of(const struct folder *folder)
{
    for (size_t i = 0; i < sizeof backends / sizeof backends[0]; i++) {
        if (folder_has(folder, backends[i].binary)) {
            return &backends[i];
        }
    }
    return NULL;
}

/* If none is there, the newest name serves for the complaint. */
static const char *pick_file(const struct folder *folder, const char *const *files)
{
    const char *file = folder_first_of(folder, files);
    return file ? file : files[0];
}

static bool recognises(const struct folder *folder)
{
    bool has_params = folder_first_of(folder, params_files) != NULL;
    bool has_source = folder_first_of(folder, device_sources) != NULL;
    return backend_of(folder) || folder_first_of(folder, host_sources) ||
           (has_params && has_source) || folder_has(folder, device_sources[0]);
}

static tc_status read_name(const struct folder *folder, const char **name)
{
    struct bytes source;
    tc_status status =
        folder_read(folder, pick_file(folder, device_sources), MAX_SOURCE_SIZE, &source);
    if (status == TC_OK) {
        status = kernel_name_of(source.data, folder->arena, name);
    }
    free(source.data);
    return status;
}

static tc_status read_params(const struct folder *folder, const json_t *manifest,
                             struct kernel_params *params)
{
    const char *file = pick_file(folder, params_files);
    struct bytes bytes;
    tc_status status = manifest_read_file(manifest, folder, file, MAX_METADATA_SIZE, &bytes);
    if (status != TC_OK) {
        return status;
    }
    status = ends_with(file, ".json") ? params_from_json(&bytes, folder->arena, params)
                                      : params_from_pickle(&bytes, folder->arena, params);
    free(bytes.data);
    return status == TC_OK ? TC_OK : fail_within(status, "%s", file);
}

/* The binary's digest is left for loading to check: SHA-256 would make listing ten times slower. */
static tc_status read_binary(const struct folder *folder, const json_t *manifest, const char *file,
                             struct bytes *bytes, tc_entry *entry)
{
    entry->binary.sha256 = arena_string(&entry->arena, manifest_digest(manifest, file));
    tc_status status = folder_read(folder, file, MAX_BINARY_SIZE, bytes);
    return status == TC_OK ? folder_set_binary(folder, file, bytes, entry) : status;
}

static tc_status read_files(const struct folder *folder, const struct backend *backend,
                            struct tilelang_files *files, tc_entry *entry)
{
    const char *host_source = pick_file(folder, host_sources);
    json_t *manifest;
    tc_status status = manifest_read(folder, &manifest);
    if (status == TC_OK) {
        status = read_params(folder, manifest, &files->params);
    }
    if (status == TC_OK) {
        status =
            manifest_read_file(manifest, folder, host_source, MAX_SOURCE_SIZE, &files->host_source);
    }
    if (status == TC_OK) {
        status = folder_set_source(folder, host_source, &files->host_source, entry);
    }
    if (status == TC_OK) {
        status = read_binary(folder, manifest, backend->binary, &files->binary, entry);
    }
    json_decref(manifest);
    return status;
}

static tc_status describe(const struct folder *folder, tc_entry *entry)
{
    const struct backend *backend = backend_of(folder);
    if (!backend) {
        return fail(TC_ERROR_NO_MATCH, "it has no kernel_lib.so, so it is half-written, or not "
                                       "compiled with execution_backend=\"cython\"");
    }
    struct tilelang_files files = {.arena = folder->arena};
    tc_status status = read_files(folder, backend, &files, entry);
    if (status == TC_OK) {
        status = backend->describe(&files, entry);
    }
    free(files.binary.data);
    free(files.host_source.data);
    return status;
}

const struct producer tilelang_producer = {
    .name = "tilelang",
    .recognises = recognises,
    .read_name = read_name,
    .describe = describe,
};
