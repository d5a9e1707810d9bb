#include "kernel/entry_binary.h"

#include "base/aside.h"
#include "base/permissions.h"
#include "state/cache.h"

static tc_status check_place(const char *path, void *context)
{
    (void)context;
    return permissions_check_place(path, "/");
}

static tc_status check_permissions(const tc_entry *entry, const struct entry_binary *found)
{
    struct source *source = found->source;
    const char *given = entry->layer->path;
    TRY(permissions_check_mode(found->artifact.path, &found->binary.file));
    if (found->binary.is_part_of_file) {
        /* A bundle stays open, though its link may dangle, or lead to an equal copy by now. */
        tc_status status = permissions_check_place(given, "/");
        return os_is_absence(status) ? permissions_check_place(source->path, "/") : status;
    }
    TRY(aside_follow(found->artifact.path, check_place, NULL));
    /* Whoever can change a link on the way decides what the next refresh finds. */
    if (!source || !same_text(given, source->path)) {
        tc_status status = permissions_check_place(given, "/");
        TRY(os_is_absence(status) ? TC_OK : status);
    }
    return source && source->type->check_permissions
               ? source->type->check_permissions(source, entry->info.name, &entry->record)
               : TC_OK;
}

static tc_status open_artifact(const tc_entry *entry, struct entry_binary *found)
{
    tc_status status = binary_open(&found->artifact, &found->binary);
    if (status == TC_OK && !(entry->cache->flags & TC_OPEN_TRUST_WORLD_WRITABLE)) {
        status = check_permissions(entry, found);
    }
    return found->source ? source_note_outcome(found->source, status) : status;
}

static void start(const tc_entry *entry, struct entry_binary *found)
{
    found->binary = (struct binary){.fd = -1};
    found->artifact = entry->binary;
    found->source = NULL;
}

tc_status entry_binary_open_own(const tc_entry *entry, struct entry_binary *found)
{
    start(entry, found);
    found->source = entry->info.is_filed ? source_hold(entry->origin) : NULL;
    return open_artifact(entry, found);
}

tc_status entry_binary_open_any(const tc_entry *entry, struct entry_binary *found)
{
    if (!entry->info.is_filed) {
        return entry_binary_open_own(entry, found);
    }
    start(entry, found);
    struct kept_error failure = {0};
    while ((found->source = layer_next_source(entry->layer, found->source))) {
        const struct source_type *type = found->source->type;
        if (!type->locate) {
            continue; /* it stood there before the layer became a cache of ours */
        }
        tc_status status = type->locate(found->source, &found->artifact, found->path);
        if (status == TC_OK) {
            status = open_artifact(entry, found);
        }
        if (status == TC_OK || error_is_transient(status)) {
            return status;
        }
        /* That a source lacks the binary says less than why another's copy was refused. */
        if (failure.status == TC_OK || found->binary.fd >= 0) {
            error_keep(&failure, status);
        }
        binary_close(&found->binary);
    }
    return error_restore(&failure);
}

void entry_binary_close(struct entry_binary *found)
{
    binary_close(&found->binary);
    source_release(found->source);
}
