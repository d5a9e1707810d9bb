#include "robustness/faults/operations/attempts.h"

#include <stdio.h>
#include <stdlib.h>

#include "robustness/faults/operations/operations.h"

enum { MAX_LISTED = 16 };

/* Callbacks run among the faults, so they cannot allocate. */
struct listing {
    const tc_entry *entries[MAX_LISTED];
    size_t count;
};

struct launches {
    int count;
    char last[2 * FAKE_NAME_SIZE];
};

tc_cache *attempt_open(const char *path, uint32_t flags)
{
    tc_options options = TC_OPTIONS_INIT;
    options.flags = flags;
    tc_cache *cache;
    attempt(tc_open_cache(path, &options, &cache));
    return cache;
}

const tc_entry *attempt_lookup(tc_cache *cache, const char *name, const char *args)
{
    const tc_entry *entry;
    attempt(lookup(cache, name, args, &entry));
    assert_as_rehearsed(outline_entry(entry));
    return entry;
}

static void note_launch(const struct fake_launch *launch, void *context)
{
    struct launches *launches = context;
    launches->count++;
    snprintf(launches->last, sizeof launches->last, "%s<<<%u, %u, %u>>> in %p on %p", launch->name,
             launch->grid[0], launch->block[0], launch->shared_bytes, (void *)launch->context,
             (void *)launch->stream);
}

static void watch_launches(struct launches *launches)
{
    *launches = (struct launches){0};
    probe.calls = 0;
    fake_watch_launches(note_launch, launches);
}

static void assert_ran_once(const struct launches *launches)
{
    fake_watch_launches(NULL, NULL);
    assert_int_equal(probe.calls + launches->count, 1);
    assert_as_rehearsed(probe.calls ? format("probe %d in %p", probe.tag, (void *)probe.context)
                                    : launches->last);
}

void attempt_launch(tc_kernel *kernel, const char *args, tc_stream stream)
{
    struct launches launches;
    struct call call = call_of(args);
    watch_launches(&launches);
    attempt(tc_launch(kernel, call.args, call.count, stream));
    assert_ran_once(&launches);
}

void attempt_dispatch(tc_cache *cache, const char *name, const char *args)
{
    struct launches launches;
    watch_launches(&launches);
    attempt(dispatch(cache, name, args));
    assert_ran_once(&launches);
}

static tc_status note_entry(const tc_entry *entry, void *context)
{
    struct listing *listing = context;
    assert_true(listing->count < MAX_LISTED);
    listing->entries[listing->count++] = entry;
    return TC_OK;
}

static tc_status list(tc_cache *cache, struct listing *listing)
{
    listing->count = 0;
    return tc_list(cache, NULL, note_entry, listing);
}

void attempt_listing(tc_cache *cache)
{
    struct listing listing;
    attempt(list(cache, &listing));
    assert_true(listing.count > 0);
    assert_as_rehearsed(format("%zu entries", listing.count));
    for (size_t i = 0; i < listing.count; i++) {
        const tc_entry *entry = listing.entries[i];
        assert_as_rehearsed(outline_entry(entry));
        if (tc_entry_describe(entry)->has_source) {
            char *source;
            attempt(tc_entry_source(entry, &source));
            assert_as_rehearsed(source);
            free(source);
        }
    }
}
