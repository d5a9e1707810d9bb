/* The cython and ctypes backends: a library with call(), whose prototype ends the host source. */
#include <string.h>

#include "abi/abi.h"
#include "abi/call/prototype.h"
#include "sources/tilelang/backend.h"

static tc_status take_names(const struct prototype *prototype, struct tilelang_files *files)
{
    struct kernel_params *params = &files->params;
    if (prototype->count < params->count) {
        return fail(TC_ERROR_CORRUPT, "call() takes %zu arguments, but %zu parameters are recorded",
                    prototype->count, params->count);
    }
    for (size_t i = 0; i < prototype->count; i++) {
        const struct c_argument *argument = &prototype->arguments[i];
        const char *name =
            arena_substring(files->arena, argument->name.text, (size_t)argument->name.length);
        if (!name) {
            return fail_no_memory();
        }
        if (i < params->count) {
            params->items[i].name = name;
            params->items[i].is_memory = argument->kind == C_POINTER;
        } else if (argument->kind == C_INTEGER) {
            /* Older releases pass an int whatever the variable's own type. */
            TRY(variables_set(&params->variables, name, dtype_name(argument->dtype).text,
                              files->arena));
        }
    }
    return TC_OK;
}

/* Up to 0.1.4, an init() with nothing to do lacks its return statement, and so yields garbage. */
static bool init_forgets_to_return(const char *source, const char *call)
{
    const char *init = strstr(source, "int init()");
    return init && init < call && !memmem(init, (size_t)(call - init), "return", strlen("return"));
}

tc_status describe_cython_entry(struct tilelang_files *files, tc_entry *entry)
{
    const char *text = prototype_find(files->host_source.data);
    if (!text) {
        return fail(TC_ERROR_CORRUPT, "the host source does not define call()");
    }
    struct prototype prototype;
    tc_status status = prototype_parse(text, &prototype);
    if (status == TC_OK) {
        status = take_names(&prototype, files);
    }
    if (status == TC_OK) {
        status = params_to_signature(&files->params, entry);
    }
    entry->info.assumed = COMPACT_STRIDES_ASSUMED;
    if (status != TC_OK) {
        return status;
    }
    prototype.init_returns_void |= init_forgets_to_return(files->host_source.data, text);
    const char *launch = prototype_print(&prototype, files->arena);
    return launch ? abi_describe(entry, &files->binary, launch) : fail_no_memory();
}
