/* What an entry says of itself. */
#include <string.h>

#include "abi/binary.h"

const tc_entry_info *tc_entry_describe(const tc_entry *entry)
{
    return entry ? &entry->info : NULL;
}

tc_status tc_entry_source(const tc_entry *entry, char **source)
{
    if (!entry || !source) {
        return fail(TC_ERROR_ARGUMENT, "tc_entry_source: the entry or the result is NULL");
    }
    *source = NULL;
    if (!entry->source.path) {
        return fail(TC_ERROR_NO_MATCH, "no source was kept with '%s' @%.12s", entry->info.name,
                    entry->info.id);
    }
    struct bytes bytes;
    tc_status status = entry_read_source(entry, &bytes);
    *source = bytes.data;
    return status;
}

const tc_param_info *tc_entry_param(const tc_entry *entry, size_t index)
{
    if (!entry || index >= entry->signature->positional_count) {
        return NULL;
    }
    return &entry->signature->positional[index]->info;
}

const tc_symbol_info *tc_entry_symbol(const tc_entry *entry, size_t index)
{
    if (!entry || index >= entry->signature->symbol_count) {
        return NULL;
    }
    return &entry->signature->symbols[index]->info;
}

const tc_measurement_info *tc_entry_measurement(const tc_entry *entry, size_t index)
{
    return entry && index < entry->measurement_count ? &entry->measurements[index].info : NULL;
}

void tc_dtype_name(tc_dtype dtype, char name[TC_DTYPE_NAME_SIZE])
{
    memcpy(name, dtype_name(dtype).text, TC_DTYPE_NAME_SIZE);
}

tc_status tc_dtype_from_name(const char *name, tc_dtype *dtype)
{
    if (!name || !dtype) {
        return fail(TC_ERROR_ARGUMENT, "tc_dtype_from_name: the name or the result is NULL");
    }
    return dtype_parse(name, strlen(name), dtype)
               ? TC_OK
               : fail(TC_ERROR_ARGUMENT, "'%s' is no dtype that a signature can have", name);
}
