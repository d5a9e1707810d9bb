/* Entries that we list but cannot launch, since they need Python. */
#include <string.h>

#include "base/cubin.h"
#include "model/entry.h"
#include "model/lexer.h"
#include "sources/tilelang/backend.h"

#define RECOMPILE "compile it again with execution_backend=\"tvm_ffi\""

/* The first word in the file that follows `marker` and starts with `start`, or "unknown". */
static const char *find_target(const struct bytes *file, const char *marker, const char *start,
                               struct arena *arena)
{
    enum { MAX_TARGET_LENGTH = 16 };
    const char *wanted = arena_format(arena, "%s%s", marker, start);
    const char *found = wanted ? memmem(file->data, file->size, wanted, strlen(wanted)) : NULL;
    if (!found) {
        return "unknown";
    }
    const char *word = found + strlen(marker);
    size_t length = 0;
    while (length < MAX_TARGET_LENGTH && is_word_character(word[length])) {
        length++;
    }
    return arena_substring(arena, word, length);
}

/* `opening` stands before the first parameter. Newer releases only number them, and so do we. */
static tc_status name_params(struct tilelang_files *files, const char *opening)
{
    const char *declaration = strstr(files->host_source.data, opening);
    if (!declaration) {
        return fail(TC_ERROR_CORRUPT, "kernel.py does not define call()");
    }
    struct lexer lexer = lexer_start("call", declaration + strlen(opening));
    for (size_t i = 0; i < files->params.count; i++) {
        struct kernel_param *param = &files->params.items[i];
        struct token name = lexer_take(&lexer);
        lexer_accept(&lexer, ",");
        bool is_named = name.kind == TOKEN_WORD && !starts_with(name.text, "_tl_arg_");
        param->name = is_named ? arena_substring(files->arena, name.text, (size_t)name.length)
                               : arena_format(files->arena, "arg%zu", i);
        param->is_memory = param->ndim > 0;
    }
    return arena_status(files->arena);
}

static tc_status describe_params(struct tilelang_files *files, const char *opening, tc_entry *entry)
{
    /* kernel.py alone knows the grid, and so must tell entries apart. */
    char digits[HASH_TEXT_SIZE];
    struct hash launcher = hash_of(files->host_source.data, files->host_source.size);
    hash_format(&launcher, digits);
    entry->info.launch = arena_format(&entry->arena, "as in kernel.py, %s", digits);
    entry->info.assumed = COMPACT_STRIDES_ASSUMED;
    TRY(name_params(files, opening));
    return params_to_signature(&files->params, entry);
}

tc_status refuse_nvrtc_entry(struct tilelang_files *files, const char *reason, tc_entry *entry)
{
    entry->info.refusal = arena_format(
        &entry->arena, "its launcher, kernel.py, cannot be followed: %s; " RECOMPILE, reason);
    struct elf elf;
    TRY(elf_parse(&files->binary, &elf));
    TRY(is_cubin(&elf) ? target_add_image(cubin_image(&elf), &entry->target)
                       : fail(TC_ERROR_CORRUPT, "kernel.cubin is not a cubin"));
    entry->info.abi = "nvrtc";
    return describe_params(files, "def call(kernels,", entry);
}

tc_status describe_cutedsl_entry(struct tilelang_files *files, tc_entry *entry)
{
    entry->info.abi = "cutedsl";
    entry->info.refusal = "TileLang's cutedsl backend compiles and launches it from "
                          "Python; " RECOMPILE ", and the target \"cuda\"";
    const char *target = find_target(&files->host_source, "--gpu-arch=", "sm_", files->arena);
    if (!target || target_parse(target, &entry->target) != TC_OK) {
        entry->info.target = "unknown";
    }
    return describe_params(files, "def call(", entry);
}
