/* TileLang's entries. Releases and backends are told apart by their files, never by a version. */
#include <stdlib.h>
#include <string.h>

#include "abi/binary.h"
#include "sources/implications.h"
#include "sources/producers/producer.h"
#include "sources/tilelang/backend.h"
#include "sources/tilelang/imply.h"
#include "sources/tilelang/kernel_name.h"
#include "sources/tilelang/manifest.h"
#include "sources/tilelang/tuning.h"

static const char *const params_files[] = {"params.json", "params.pkl", NULL};
static const char *const device_sources[] = {"device_kernel.cu", "device_kernel.py", "kernel.cu",
                                             NULL};
static const char *const host_sources[] = {"host_kernel.cu", "wrapped_kernel.cu",
                                           "warpped_kernel.cu", NULL};
static const char *const ascend_sources[] = {"device_kernel.asc", "device_kernel.ptodsl.py", NULL};

/* The host code of nvrtc and cutedsl. Any other host source of theirs is a copy of something. */
#define PYTHON_LAUNCHER "kernel.py"

/* The first whose binary is there: a cutedsl entry may have a kernel.cubin too. */
static const struct backend {
    const char *binary;
    tc_status (*describe)(struct tilelang_files *files, tc_entry *entry);
} backends[] = {
    {"kernel_lib.so", describe_cython_entry},
    {"executable.so", describe_tvm_ffi_entry},
    {"launcher_lib.so", describe_cutedsl_entry},
    {"kernel.cubin", describe_nvrtc_entry},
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

static const char *pick_host_source(const struct folder *folder)
{
    bool needs_python = folder_has(folder, PYTHON_LAUNCHER) || folder_has(folder, "kernel.cubin") ||
                        folder_has(folder, "launcher_lib.so");
    return needs_python ? PYTHON_LAUNCHER : pick_file(folder, host_sources);
}

/* Other producers and people also call files kernel.cu, kernel.cubin or params.json. */
static bool recognises(const struct folder *folder)
{
    const char *device_source = folder_first_of(folder, device_sources);
    if (same_text(device_source, "kernel.cu") && !folder_first_of(folder, params_files)) {
        device_source = NULL;
    }
    bool has_code =
        folder_first_of(folder, params_files) && backend_of(folder) && looks_like_key(folder->key);
    return device_source || has_code || folder_first_of(folder, host_sources) ||
           folder_first_of(folder, ascend_sources) || folder_has(folder, "kernel_lib.so");
}

/* Leaves `name` as it is if the source names no function. */
static tc_status find_name_in(const struct folder *folder, const char *file, const char **name)
{
    struct bytes source;
    TRY(folder_read(folder, file, MAX_SOURCE_SIZE, &source));
    struct token found = kernel_name_of(source.data);
    if (found.length > 0) {
        *name = arena_substring(folder->arena, found.text, (size_t)found.length);
    }
    free(source.data);
    return arena_status(folder->arena);
}

/* An entry must keep its name when one source is damaged, or a rival would have it to itself. */
static tc_status read_name(const struct folder *folder, const char **name)
{
    if (folder_first_of(folder, ascend_sources)) {
        return fail(TC_ERROR_UNSUPPORTED,
                    "it is built for an Ascend NPU, and libtilecache launches "
                    "only through CUDA and HIP");
    }
    *name = NULL;
    tc_status status = find_name_in(folder, pick_file(folder, device_sources), name);
    if (!*name && !error_is_transient(status)) {
        status = find_name_in(folder, pick_host_source(folder), name);
    }
    if (!*name && status == TC_OK) {
        *name = "unnamed";
    }
    return status;
}

static tc_status read_params(const struct folder *folder, const json_t *manifest,
                             struct kernel_params *params)
{
    const char *file = pick_file(folder, params_files);
    struct bytes bytes;
    TRY(manifest_read_file(manifest, folder, file, MAX_METADATA_SIZE, &bytes));
    tc_status status = ends_with(file, ".json") ? params_from_json(&bytes, folder->arena, params)
                                                : params_from_pickle(&bytes, folder->arena, params);
    free(bytes.data);
    return status == TC_OK ? TC_OK : fail_within(status, "%s", file);
}

/* The binary's digest is left for loading to check: SHA-256 would make listing ten times slower. */
static tc_status read_binary(const struct folder *folder, const json_t *manifest, const char *file,
                             struct bytes *bytes, tc_entry *entry)
{
    entry->binary.sha256 = arena_string(&entry->arena, manifest_digest(manifest, file));
    TRY(folder_read(folder, file, MAX_BINARY_SIZE, bytes));
    return folder_set_binary(folder, file, bytes, entry);
}

static tc_status read_sources(const struct folder *folder, const json_t *manifest,
                              struct tilelang_files *files, tc_entry *entry)
{
    const char *device_file = pick_file(folder, device_sources);
    const char *host_file = pick_host_source(folder);
    struct bytes *device = &files->device_source;
    struct bytes *host = &files->host_source;
    /* Only a launcher in Python leaves it to the device source to say how to call. */
    if (folder_has(folder, device_file) || same_text(host_file, PYTHON_LAUNCHER)) {
        TRY(manifest_read_file(manifest, folder, device_file, MAX_SOURCE_SIZE, device));
    } else {
        device->data = strdup("");
        TRY(device->data ? TC_OK : fail_no_memory());
    }
    TRY(manifest_read_file(manifest, folder, host_file, MAX_SOURCE_SIZE, host));
    /* The cython backend's host source starts with the device source. */
    if ((device->size > host->size || memcmp(host->data, device->data, device->size) != 0)) {
        TRY(folder_set_source(folder, device_file, device, entry));
    }
    return folder_set_source(folder, host_file, host, entry);
}

static tc_status read_files(const struct folder *folder, const struct backend *backend,
                            struct tilelang_files *files, tc_entry *entry)
{
    json_t *manifest;
    tc_status status = manifest_read(folder, &manifest);
    if (status == TC_OK) {
        status = read_params(folder, manifest, &files->params);
    }
    if (status == TC_OK) {
        status = read_sources(folder, manifest, files, entry);
    }
    if (status == TC_OK) {
        status = read_binary(folder, manifest, backend->binary, &files->binary, entry);
    }
    json_decref(manifest);
    return status;
}

static tc_status find_implications(const struct tilelang_files *files, tc_entry *entry)
{
    const char *device = entry->source_sequel.path ? files->device_source.data : "";
    const char *source = arena_format(files->arena, "%s\n%s", device, files->host_source.data);
    return source ? implications_find(entry, &files->binary, source) : fail_no_memory();
}

static tc_status describe(const struct folder *folder, tc_entry *entry)
{
    const struct backend *backend = backend_of(folder);
    if (!backend) {
        return folder_fail_missing("library or cubin");
    }
    struct tilelang_files files = {.arena = folder->arena,
                                   .is_read_as_formerly = folder->is_read_as_formerly};
    tc_status status = read_files(folder, backend, &files, entry);
    if (status == TC_OK) {
        status = backend->describe(&files, entry);
    }
    if (status == TC_OK && !folder->is_read_as_formerly) {
        status = find_implications(&files, entry);
    }
    free(files.binary.data);
    free(files.device_source.data);
    free(files.host_source.data);
    return status;
}

const struct producer tilelang_producer = {
    .name = "tilelang",
    .recognises = recognises,
    .read_name = read_name,
    .describe = describe,
    .annotate = tuning_annotate,
    .imply = tilelang_imply,
};
