/* The entries that bear one name in one source, as they stood when it was read. */
#ifndef TC_SOURCES_FAMILY_H
#define TC_SOURCES_FAMILY_H

#include "sources/roster.h"
#include "sources/shelf.h"

struct source;

struct family {
    struct arena arena;
    const char *name;
    const struct source *source;
    struct roster roster;
    _Atomic(tc_entry *) *entries; /* one per member, NULL until it is read */
    bool is_filed;                /* a person chose the name, so the entries are variants */
    const char *unreadable;       /* why another entry of this name could not be read, or NULL */
    int64_t revision;             /* of the name; 0 if the source has none */
    struct shelf *shelf;          /* once a cache serves the family */
    atomic_size_t holder_count;   /* at first 1 */
};

/* Takes the roster over, whatever the result. */
tc_status family_new(const struct source *source, const char *name, struct roster *roster,
                     struct family **family);

/* Frees its entries too, but for those on its shelf. Accepts NULL. */
void family_free(struct family *family);

/* For a family that threads share: the last to release it frees it. Both accept NULL. */
struct family *family_hold(struct family *family);
void family_release(struct family *family);

/* Whether the two would give the same answers. Either may be NULL. */
bool family_equal(const struct family *a, const struct family *b);

/* Reads the member's entry unless that has been done. Thread-safe. */
tc_status family_entry(struct family *family, size_t index, tc_entry **entry);

/* Drops the members whose id and key do not start with `prefix`. Not thread-safe. */
tc_status family_narrow(struct family *family, const char *prefix);

/* Whether `prefix` starts the entry's id or its producer's key. */
bool entry_answers_to(const tc_entry *entry, const char *prefix);

/* A producer's name does not show that its entries compute the same. */
static inline bool family_is_ambiguous(const struct family *family)
{
    return !family->is_filed && (family->roster.count > 1 || family->unreadable);
}

#endif
