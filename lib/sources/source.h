/* Where entries come from: one layer of a cache. Threads may share a source once it is open. */
#ifndef TC_SOURCES_SOURCE_H
#define TC_SOURCES_SOURCE_H

#include <stdatomic.h>

#include "base/log.h"
#include "base/minisign.h"
#include "sources/search.h"

struct source_type {
    bool is_ours; /* so that damage to it is our failure, and not just a producer's leftovers */
    tc_status (*search)(const struct source *source, struct search *search);

    /* NULL if the type's variant sets come with all their entries. */
    tc_status (*read_entry)(const struct source *source, const struct variant_ref *ref,
                            tc_entry **entry);

    /* NULL if there is nothing to release. */
    void (*close)(struct source *source);
};

struct source {
    const struct source_type *type;
    const char *path; /* absolute */
    const struct logger *logger;
    tc_cache *cache;
    struct bundle *bundle;  /* if it is one */
    atomic_bool was_vacant; /* when opened, and no cache of ours has been seen there since */
};

extern const struct source_type store_source;
extern const struct source_type producer_source;

/*
 * Given a source with its path, finds out its type. With any trusted keys, it must be a bundle
 * that one of them signed. Close it whatever the result.
 */
tc_status source_open(struct source *source, const struct keyring *trusted);

/* Accepts a source that is all zero. */
void source_close(struct source *source);

/* Before names are read again: fails if what is now at the path could not be served. */
tc_status source_renew(struct source *source);

#endif
