#include "sources/store/seen_revisions.h"

#include <inttypes.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "sources/store/revision.h"
#include "sources/store/root.h"

struct item {
    struct hash directory; /* first, so that an item can be compared as its hash */
    struct seen_revision revision;
};

static int compare_items(const void *a, const void *b)
{
    return hash_compare(a, b);
}

void seen_revisions_free(struct seen_revisions *seen)
{
    tdestroy(seen->tree, free);
    pthread_mutex_destroy(&seen->lock);
}

struct seen_revision seen_revision_of(struct seen_revisions *seen, const char *directory)
{
    const struct hash key = hash_of(directory, strlen(directory));
    pthread_mutex_lock(&seen->lock);
    struct item **found = tfind(&key, &seen->tree, compare_items);
    struct seen_revision revision = found ? (*found)->revision : (struct seen_revision){0};
    pthread_mutex_unlock(&seen->lock);
    return revision;
}

static tc_status keep(struct seen_revisions *seen, const char *directory, int64_t previous,
                      struct seen_revision revision)
{
    struct item *item = malloc(sizeof *item);
    if (!item) {
        return fail_no_memory();
    }
    *item = (struct item){hash_of(directory, strlen(directory)), revision};
    pthread_mutex_lock(&seen->lock);
    struct item **found = tsearch(item, &seen->tree, compare_items);
    struct item *kept = found ? *found : NULL;
    if (kept && (kept->revision.number == previous || kept->revision.number < revision.number)) {
        kept->revision = revision;
    }
    pthread_mutex_unlock(&seen->lock);
    if (kept != item) {
        free(item);
    }
    return kept ? TC_OK : fail_no_memory();
}

tc_status seen_revisions_note(struct seen_revisions *seen, const char *directory,
                              struct seen_revision before, int64_t number)
{
    if (number == before.number) {
        return TC_OK;
    }
    struct seen_revision found = {.number = number};
    TRY(number == 0 ? TC_OK : revision_written_ns(directory, number, &found.written_ns));
    /* A lower number that was written later is the work of someone who has added the name anew. */
    if (number < before.number && (number == 0 || found.written_ns <= before.written_ns)) {
        return fail(TC_ERROR_CORRUPT,
                    "revision %" PRId64 " in %s has gone since it was read; restore it, add the "
                    "name's entries again, or touch the cache's " MARKER " to accept the loss",
                    before.number, directory);
    }
    return keep(seen, directory, before.number, found);
}
