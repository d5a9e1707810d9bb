#include "entries.h"

#include <string.h>

#include "../cli/memory.h"
#include "base/arch.h"

enum { MAX_SHOWN = 12, SIGNATURE_WIDTH = 160 };

void entries_add(struct entries *entries, const tc_entry *entry)
{
    entries->items = grow(entries->items, entries->count, sizeof(const tc_entry *));
    entries->items[entries->count++] = entry;
}

static tc_status collect(const tc_entry *entry, void *entries)
{
    entries_add(entries, entry);
    return TC_OK;
}

tc_status entries_list(tc_cache *cache, const char *name, struct entries *entries)
{
    *entries = (struct entries){0};
    return tc_list(cache, name, collect, entries);
}

tc_status entries_find_one(tc_cache *cache, const char *name, const tc_entry **entry)
{
    struct entries found;
    TRY(entries_list(cache, name, &found));
    *entry = found.items[0];
    for (size_t i = 1; i < found.count; i++) {
        if (!same_text(tc_entry_describe(found.items[i])->id, tc_entry_describe(*entry)->id)) {
            return fail(TC_ERROR_AMBIGUOUS, "'%s' has %zu entries; give the @ID of one%s", name,
                        found.count, entries_text(&found));
        }
    }
    return TC_OK;
}

tc_status entries_check_variants(tc_cache *cache, const char *name)
{
    /* Such a name is ambiguous whatever the arguments. A host tensor keeps the driver out of it. */
    tc_tensor tensor = tc_host_tensor(NULL, TC_U8, 0, NULL);
    tc_arg arg = tc_arg_tensor(&tensor);
    const tc_entry *entry;
    tc_status status = tc_lookup(cache, name, &arg, 1, &entry);
    return status == TC_ERROR_AMBIGUOUS ? status : TC_OK;
}

const char *entries_text(const struct entries *entries)
{
    struct text text = {0};
    for (size_t i = 0; i < entries->count && i < MAX_SHOWN; i++) {
        const tc_entry_info *info = tc_entry_describe(entries->items[i]);
        text_add(&text, "\n  @%.12s %s, %s (%.*s%s)", info->id, info->name, info->target,
                 SIGNATURE_WIDTH, info->signature,
                 strlen(info->signature) > SIGNATURE_WIDTH ? "..." : "");
    }
    if (entries->count > MAX_SHOWN) {
        text_add(&text, "\n  and %zu more", entries->count - MAX_SHOWN);
    }
    return finish(&text);
}

const char *entry_label(const tc_entry *entry)
{
    const tc_entry_info *info = tc_entry_describe(entry);
    return format("@%.12s%s%s", info->id, info->config ? " " : "",
                  info->config ? info->config : "");
}

tc_status entry_read_binary(const tc_entry_info *info, struct bytes *binary)
{
    int fd;
    struct stat file;
    tc_status status = os_open(info->binary_path, &fd, &file);
    if (status == TC_OK) {
        status =
            os_read_part(fd, info->binary_path, info->binary_offset, info->binary_size, binary);
    }
    os_close(fd);
    return status;
}

bool entry_is_for_amd(const tc_entry *entry)
{
    const char *target = tc_entry_describe(entry)->target;
    return arch_from_amd_name(target, strcspn(target, ",")) != 0;
}

tc_status entries_keep_runnable(struct entries *entries, const char *name)
{
    size_t count = 0;
    for (size_t i = 0; i < entries->count; i++) {
        if (!entry_is_for_amd(entries->items[i])) {
            entries->items[count++] = entries->items[i];
        }
    }
    if (count == 0 && entries->count > 0) {
        return fail(TC_ERROR_UNSUPPORTED,
                    "'%s' is built for AMD GPUs, and this tool runs kernels only on the host and "
                    "with CUDA; launch it from a program, through the library",
                    name);
    }
    entries->count = count;
    return TC_OK;
}
