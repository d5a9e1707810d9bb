/* BitBLAS's operator database: mapping.json names a config, and the wrapper exports call(). */
#include <stdlib.h>

#include "abi/abi.h"
#include "sources/bitblas/matmul.h"
#include "sources/producers/producer.h"

#define MAPPING "mapping.json"
#define WRAPPER "wrapper_compiled.so"
#define WRAPPER_SOURCE "wrapper_source.cu"

struct bitblas_files {
    const char *operator_type;
    const char *config_file;
    json_t *config;
    struct bytes source;
    struct bytes binary;
};

/* The mapping's name alone is too common to go by. */
static bool recognises(const struct folder *folder)
{
    for (size_t i = 0; i < folder->files.count; i++) {
        const char *file = folder->files.names[i];
        if (starts_with(file, "MatmulConfig") && ends_with(file, ".json")) {
            return true;
        }
    }
    return folder_has(folder, MAPPING) && folder_has(folder, "source.cu");
}

static tc_status read_config(const struct folder *folder, struct bitblas_files *files)
{
    json_t *mapping;
    TRY(folder_read_json(folder, MAPPING, &mapping));
    const char *operator_type = json_get_string(mapping, "operator_type");
    const char *config = json_get_string(mapping, "config_type");
    tc_status status = TC_OK;
    if (operator_type && config) {
        files->operator_type = word_from(operator_type, folder->arena);
        config = word_from(config, folder->arena);
        files->config_file = config ? arena_format(folder->arena, "%s.json", config) : NULL;
        status = arena_status(folder->arena);
    } else {
        status = fail(TC_ERROR_CORRUPT, MAPPING " lacks \"operator_type\" or \"config_type\"");
    }
    json_decref(mapping);
    return status == TC_OK ? folder_read_json(folder, files->config_file, &files->config) : status;
}

static bool is_matmul(const struct bitblas_files *files)
{
    return same_text(files->operator_type, "Matmul");
}

static tc_status read_name(const struct folder *folder, const char **name)
{
    struct bitblas_files files = {0};
    tc_status status = read_config(folder, &files);
    if (status == TC_OK) {
        *name = is_matmul(&files) ? matmul_name(files.config, folder->arena) : files.operator_type;
        status = *name ? TC_OK : fail_no_memory();
    }
    json_decref(files.config);
    return status;
}

/* With no wrapper, the config stands for the binary: it is all that tells such entries apart. */
static tc_status read_code(const struct folder *folder, struct bitblas_files *files,
                           tc_entry *entry)
{
    bool has_wrapper = folder_has(folder, WRAPPER);
    const char *binary = has_wrapper ? WRAPPER : files->config_file;
    const char *source = has_wrapper ? WRAPPER_SOURCE : "source.cu";
    TRY(folder_read(folder, source, MAX_SOURCE_SIZE, &files->source));
    TRY(folder_set_source(folder, source, &files->source, entry));
    TRY(folder_read(folder, binary, MAX_BINARY_SIZE, &files->binary));
    return folder_set_binary(folder, binary, &files->binary, entry);
}

static tc_status read_prototype(const struct bytes *source, struct prototype *prototype)
{
    const char *text = prototype_find(source->data);
    return text ? prototype_parse(text, prototype)
                : fail(TC_ERROR_CORRUPT, WRAPPER_SOURCE " does not define call()");
}

static tc_status describe_matmul(const struct folder *folder, const struct bitblas_files *files,
                                 tc_entry *entry)
{
    bool has_wrapper = folder_has(folder, WRAPPER);
    struct prototype prototype;
    const char *signature = NULL;
    TRY(has_wrapper ? read_prototype(&files->source, &prototype) : TC_OK);
    TRY(matmul_signature(files->config, has_wrapper ? &prototype : NULL, folder->arena,
                         &signature));
    entry->info.assumed = "that B has been through this operator's transform_weight; other "
                          "weights give wrong results, and no error";
    TRY(entry_set_signature(entry, signature, NULL));
    if (!has_wrapper) {
        return fail(TC_ERROR_UNSUPPORTED,
                    "it has no " WRAPPER ", so BitBLAS is writing it or failed to build it; as "
                    "BitBLAS never mends an entry, delete its directory and save it again");
    }
    const char *launch = prototype_print(&prototype, folder->arena);
    return launch ? abi_describe(entry, &files->binary, launch) : fail_no_memory();
}

static tc_status describe_operator(const struct folder *folder, const struct bitblas_files *files,
                                   tc_entry *entry)
{
    if (same_text(files->operator_type, "MatmulWithSplitK")) {
        return fail(TC_ERROR_UNSUPPORTED, "its partial products must be summed by a kernel that it "
                                          "does not contain; use Matmul");
    }
    if (!is_matmul(files)) {
        return fail(TC_ERROR_UNSUPPORTED,
                    "of BitBLAS's operators libtilecache describes only Matmul, not %s; give its "
                    "library a signature with `tilecache add`",
                    files->operator_type);
    }
    TRY(describe_matmul(folder, files, entry));
    if (matmul_permutes_input(files->config)) {
        return fail(TC_ERROR_UNSUPPORTED,
                    "A must first be permuted by a kernel that it does not contain; build it with "
                    "propagate_a=False, or with a list for M");
    }
    return TC_OK;
}

/* Fills in what listing needs, and describing did not get to. */
static tc_status refuse(tc_entry *entry)
{
    entry->info.refusal = arena_string(&entry->arena, tc_last_error());
    if (!entry->info.launch) {
        entry->info.abi = call_abi.name;
        entry->info.launch = "";
        entry->info.target = "unknown";
    }
    return entry->signature ? arena_status(&entry->arena) : entry_set_signature(entry, "", NULL);
}

static tc_status describe(const struct folder *folder, tc_entry *entry)
{
    struct bitblas_files files = {0};
    tc_status status = read_config(folder, &files);
    if (status == TC_OK) {
        status = read_code(folder, &files, entry);
    }
    if (status == TC_OK) {
        entry->info.config = json_to_text(files.config, &entry->arena);
        status = describe_operator(folder, &files, entry);
        status = status == TC_ERROR_UNSUPPORTED ? refuse(entry) : status;
    }
    json_decref(files.config);
    free(files.source.data);
    free(files.binary.data);
    return status;
}

const struct producer bitblas_producer = {
    .name = "bitblas",
    .recognises = recognises,
    .read_name = read_name,
    .describe = describe,
};
